"""Where a stream's event holds a piece of a longer text."""

from collections.abc import Hashable
from typing import NamedTuple

from ..parts import Path
from .reading import Json


class Piece(NamedTuple):
    text: tuple[Hashable, ...]
    """Names the text that it is a piece of, such as the arguments of one call."""
    at: Path
    alone: tuple[Json, Path]
    """An event that adds to this text and does nothing else, and the piece's place in that."""
    json: bool = False
