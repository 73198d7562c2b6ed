"""Which rebuild took a message out of requests, and which one later dropped its excerpt.

A request's own record cannot say: it merges old reasons, and lists only the notes that it has.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .._base.ranges import within
from .._events.kinds import Rebuilt, Record


class Removal(NamedTuple):
    cut: int | None
    """The rebuild that took the message out."""
    note_dropped: int | None
    """The rebuild that dropped the last note of it."""


class Removals:
    """It keeps numbers alone, so it holds no text that could be erased later."""

    def __init__(self, rebuilds: Iterable[Record]) -> None:
        """`rebuilds` are those in force for one request, oldest first."""
        self._cuts: list[tuple[int, list[tuple[int, int]]]] = []
        self._dropped: dict[int, int] = {}
        places: dict[int, int] = {}
        for record in rebuilds:
            event = record.payload
            assert isinstance(event, Rebuilt)
            self._cuts.append((record.seq, event.dropped))
            if event.since is not None:
                for seq in [seq for seq, place in places.items() if place >= event.since]:
                    del places[seq]
                    self._dropped[seq] = record.seq
            for note in event.notes:
                place = note.step if note.section == "story" else event.end or 0
                for seq in () if note.parked else note.events:
                    places[seq] = min(place, places.get(seq, place))
                    self._dropped.pop(seq, None)

    def of(self, seq: int) -> Removal:
        cut = next((by for by, dropped in self._cuts if by > seq and within(seq, dropped)), None)
        return Removal(cut, self._dropped.get(seq))
