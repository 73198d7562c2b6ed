"""Which events count, when a log has gone back to earlier points.

The log is one sequence, but the conversation in it is a tree. Each rewind ends a *line* and starts
another from an earlier point. A line that a caller's list left can be taken up again: the rewind
that does so points just past the line's *tip*, its last event.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from .._base.ranges import Range
from .._events.kinds import Record, Rewound


class _Gap(NamedTuple):
    """Events that do not count. Lines share their earlier gaps."""

    first: int
    last: int
    earlier: "_Gap | None"


class Line:
    """The events that count, seen from one tip."""

    def __init__(self, last_gap: _Gap | None) -> None:
        self._last_gap = last_gap

    @cached_property
    def gaps(self) -> list[Range]:
        found, gap = [], self._last_gap
        while gap:
            found.append((gap.first, gap.last))
            gap = gap.earlier
        return found[::-1]

    def gap_at(self, seq: int) -> Range | None:
        index = bisect_right(self.gaps, seq, key=lambda gap: gap[0])
        return self.gaps[index - 1] if index and seq <= self.gaps[index - 1][1] else None

    def stretches(self, first: int, last: int) -> Iterator[Range]:
        """The runs of events from `first` to `last` that count."""
        for start, end in self.gaps:
            if start > last:
                break
            yield from [(first, start - 1)] if first < start else []
            first = max(first, end + 1)
        yield from [(first, last)] if first <= last else []


class Lines:
    """Made from a log's rewinds. It is never changed."""

    def __init__(self) -> None:
        self._seqs: list[int] = []
        self._turns: list[tuple[Rewound, _Gap]] = []
        self._resumed: dict[int, int] = {}
        """For a rewind that left a line, the one that came back to it."""
        self.current = Line(None)

    def then(self, records: Sequence[Record]) -> "Lines":
        later = copy(self)
        later._seqs, later._turns = list(self._seqs), list(self._turns)
        later._resumed = dict(self._resumed)
        for record in records:
            if isinstance(event := record.payload, Rewound):
                later._turn(record.seq, event)
        later.current = later.ending_at(None)
        return later

    def _turn(self, seq: int, event: Rewound) -> None:
        first = event.before
        gap = self._last_gap(first - 1 if event.resumes else None)
        while gap and gap.last >= first:
            first, gap = min(first, gap.first), gap.earlier
        if event.resumes:
            self._resumed[event.before] = seq
        self._seqs.append(seq)
        self._turns.append((event, _Gap(first, seq - 1, gap)))

    def _last_gap(self, tip: int | None) -> _Gap | None:
        count = len(self._seqs) if tip is None else bisect_right(self._seqs, tip)
        return self._turns[count - 1][1] if count else None

    def ending_at(self, tip: int | None) -> Line:
        return Line(self._last_gap(tip))

    @property
    def branched(self) -> bool:
        """Whether there is any line that a caller could come back to."""
        return any(event.branch for event, _ in reversed(self._turns))

    def tip_of(self, seq: int) -> int | None:
        """The tip of the line on which an event was written, if it was left and can resume."""
        index = bisect_right(self._seqs, seq)
        while index < len(self._seqs):
            left = self._seqs[index]
            if left not in self._resumed:
                return left - 1 if self._turns[index][0].branch else None
            index = bisect_left(self._seqs, self._resumed[left]) + 1
        return None

    def opened_by(self, seq: int) -> Rewound | None:
        """The last rewind at or before an event."""
        count = bisect_right(self._seqs, seq)
        return self._turns[count - 1][0] if count else None

    def is_side(self, seq: int) -> bool:
        """Whether an event belongs to a call beside the conversation."""
        return (opener := self.opened_by(seq)) is not None and opener.side
