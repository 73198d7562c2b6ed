"""Work on a whole store: erasing, exporting, verifying, unmasking and moving it."""
