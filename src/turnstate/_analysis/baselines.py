"""The simple ways to keep a request short, with which turnstate is compared."""

from itertools import takewhile
from typing import NamedTuple

from .pricing import Priced, size

_RESULTS_KEPT = 3
_LEFT_AFTER_CLEARING = 0.6


class Limits(NamedTuple):
    """They mean what they do in a recipe. At least one is set."""

    budget: int | None
    history: int | None

    def room(self, request: list[Priced], share: float = 1) -> int:
        """The most tokens that this request may have, if it is to use `share` of each limit."""
        given = size(takewhile(lambda piece: piece.role == "system", request))
        limits = ((0, self.budget), (given, self.history))
        return min(free + int(share * limit) for free, limit in limits if limit)

    def __str__(self) -> str:
        named = (f"{name} {limit:,}" for name, limit in self._asdict().items() if limit)
        return f"{' and '.join(named)} tokens"


def window(said: list[Priced], room: int) -> list[Priced]:
    """All up to the first user message, and the newest whole steps that fit; at least one."""
    first = next((i for i, piece in enumerate(said) if piece.role == "user"), -1) + 1
    room -= size(said[:first])
    start = None
    for index in reversed(range(first, len(said))):
        room -= said[index].tokens
        if room < 0 and start is not None:
            return said[:first] + said[start:]
        if said[index].role == "assistant":
            start = index
    return said


def clear(said: list[Priced], limits: Limits) -> list[Priced]:
    """Leaves what fits alone. Otherwise it blanks old results, and then drops the oldest steps.

    It is given what it sent last and what was said since. It cuts deep, so that it cuts seldom.
    """
    if size(said) <= limits.room(said):
        return said
    blanked = list(said)
    blanks = [(index, piece.blank) for index, piece in enumerate(said) if piece.blank]
    for index, blank in blanks[:-_RESULTS_KEPT]:
        blanked[index] = blank
    return window(blanked, limits.room(said, _LEFT_AFTER_CLEARING))
