"""The vocabulary: what a log can hold, as plain data."""
