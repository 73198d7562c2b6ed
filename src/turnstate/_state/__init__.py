"""Pure folds: from a log to what is in force now."""
