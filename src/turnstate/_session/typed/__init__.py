"""The application's own record, a pydantic model, kept as events."""
