"""Summaries, facts and search, and the model calls that keep them up to date."""
