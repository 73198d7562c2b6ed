"""Pure rules for what is remembered: summaries, facts and search."""
