"""A module for each page. Its `view` returns the values for the page's template."""
