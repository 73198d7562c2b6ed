"""Chat Completions, and its strict form for local chat templates."""
