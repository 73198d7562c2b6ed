"""From a state to a request: fitting, laying out, and accounting. Nothing here does I/O."""
