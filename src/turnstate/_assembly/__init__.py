"""From a state to a request: counting, fitting, laying out, and accounting. All pure."""
