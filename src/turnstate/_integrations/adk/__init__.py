"""The parts of the adapter for Google's Agent Development Kit."""
