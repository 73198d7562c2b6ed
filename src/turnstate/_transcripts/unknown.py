"""What to say about a file that no reader takes."""

from typing import Any

from .._base.errors import InvalidInput
from .documents import Node

_LOOKS = {
    ("instruction", "output"): "an Alpaca data set",
    ("prompt", "completion"): "a data set of prompts and completions",
    ("input", "output"): "a data set of inputs and outputs",
    ("seq", "kind", "data"): "the output of `turnstate export --events`",
    ("custom_id",): "a provider's batch file",
    ("choices",): "a model's response without its request",
    ("cells", "nbformat"): "a Jupyter notebook",
    ("type", "data"): "a list of events, or LangChain's messages",
    ("kind", "parts"): "pydantic-ai's messages",
}


class NotATranscript(InvalidInput):
    """The reason ends with what the file looks like. What is accepted is added to it later."""


def unknown(node: Node, value: Any, expected: str) -> NotATranscript:
    looks = f"the value {value!r:.60}"
    if isinstance(value, dict):
        named = (name for keys, name in _LOOKS.items() if all(key in value for key in keys))
        looks = next(named, f"objects with the keys {list(value)[:6]!r:.120}")
    return NotATranscript(f"{node.place}: expected {expected}, but this looks like {looks}")
