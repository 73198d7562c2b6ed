"""Deciding what leaves a request and what stands for it, with no model."""
