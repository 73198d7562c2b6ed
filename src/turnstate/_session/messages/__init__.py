"""Taking messages into the log, changing them afterwards, and reading them back."""
