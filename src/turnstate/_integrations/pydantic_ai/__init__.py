"""pydantic-ai's messages and models, to the log and back."""
