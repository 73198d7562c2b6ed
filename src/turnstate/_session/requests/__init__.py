"""Making a request, and logging what came of it."""
