"""Recipes: the settings with which an application opens a session."""
