"""Gemini's generateContent, in camelCase and in snake_case."""
