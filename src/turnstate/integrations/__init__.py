"""A module for each framework. Each needs the extra of its name."""
