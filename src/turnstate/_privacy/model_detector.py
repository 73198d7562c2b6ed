"""The mark of a detector that runs a model, which masking treats in two ways of its own."""

MOST_PASSES = 8


class ModelDetector:
    """It is slow and remembers its answers, so a write shows it the text before taking a lock.

    It also judges a word by those around it, so masking one value can bring another to light. Text
    is therefore masked until it stays the same, or masking it again later would look like an edit.
    """
