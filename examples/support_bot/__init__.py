"""A support bot: a stateless web handler with masking, a checked summary and expiry."""
