"""Counting the tokens in text, media and messages."""
