"""Calls to models that run beside the library."""
