"""turnstate."""
