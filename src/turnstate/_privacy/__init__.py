"""Finding personal data in text, and keeping it out of the log. No I/O happens here."""
