"""What later events have done to earlier ones, whether or not those are still in a request."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from copy import copy

from .._base.caching import read_once
from .._base.ranges import Range, within
from .._events.kinds import (
    AssistantSaid,
    Corrected,
    Excluded,
    Expired,
    Failed,
    Record,
    Revised,
    Rewound,
    Said,
    Scrubbed,
    Struck,
    ThreadClosed,
    ToolSaid,
)
from .._formats import read
from .._formats.parts import Message
from .lines import Lines
from .outdated_words import strike

_PASSING = ("replaced", "dropped")
"""Reasons for an exclusion that say nothing against the message's words."""


class Standing:
    """Made from the session's events that have a target, in order. It is never changed."""

    def __init__(self, amendments: Sequence[Record] = (), lines: Lines | None = None) -> None:
        self._amendments = list(amendments)
        self.lines = lines or Lines().then(amendments)
        self.exclusions: dict[int, Record] = {}
        self.corrections: dict[int, Record] = {}
        self.revisions: dict[int, Record] = {}
        self.strikes: dict[int, tuple[str, ...]] = {}
        self._abandoned: tuple[Range, ...] = ()
        self.expired = 0
        self.concluded: tuple[Range, ...] = ()
        self._note(self.live(r for r in amendments if not isinstance(r.payload, Rewound)))

    def then(self, amendments: Sequence[Record]) -> "Standing":
        """The standing after some more."""
        if not amendments:
            return self
        if any(isinstance(record.payload, Rewound) for record in amendments):
            return Standing([*self._amendments, *amendments], self.lines.then(amendments))
        later = copy(self)
        vars(later).pop("every_revision", None)
        later._amendments = [*self._amendments, *amendments]
        later.exclusions, later.corrections = dict(self.exclusions), dict(self.corrections)
        later.strikes, later.revisions = dict(self.strikes), dict(self.revisions)
        later._note(amendments)
        return later

    def at_tip(self, tip: int) -> "Standing":
        """The standing on a line that was left, with any expiry since."""
        back = Rewound(before=tip + 1, resumes=True)
        return self.then([Record(self._amendments[-1].seq + 1, 0, back)])

    def _note(self, amendments: Iterable[Record]) -> None:
        for record in amendments:
            match event := record.payload:
                case Excluded():
                    self.exclusions[event.event] = record
                case Revised():
                    self.revisions[event.event] = record
                case Corrected():
                    self.corrections[event.event] = record
                case Expired():
                    self.expired = record.seq
                case Struck():
                    self.strikes[event.event] = (*self.strikes.get(event.event, ()), event.quote)
                case ThreadClosed(outcome="abandoned"):
                    self._abandoned += ((event.opened, event.last),)
                case ThreadClosed():
                    self.concluded += ((event.opened, event.last),)

    @read_once
    def every_revision(self) -> dict[int, list[Record]]:
        """For each message, all the wordings that callers have given it, on whatever line."""
        found: dict[int, list[Record]] = {}
        for record in self._amendments:
            if isinstance(record.payload, Revised):
                found.setdefault(record.payload.event, []).append(record)
        return found

    def is_rewound(self, seq: int) -> bool:
        return self.lines.current.gap_at(seq) is not None

    def live(self, records: Iterable[Record]) -> Iterator[Record]:
        """Without what was rewound. Expiries stay, and so do rewinds, as the reason for a gap."""
        for record in records:
            gap, event = self.lines.current.gap_at(record.seq), record.payload
            within_gap = gap and isinstance(event, Rewound) and event.before >= gap[0]
            if not gap or within_gap or isinstance(event, Expired | Scrubbed):
                yield record

    def in_gaps(self, after: int) -> list[Record]:
        """The events that `live` lets through though they were rewound, but for erasures."""
        later = self._amendments[bisect_right(self._amendments, after, key=lambda r: r.seq) :]
        return [record for record in self.live(later) if self.is_rewound(record.seq)]

    def amendment(self, seq: int) -> Record | None:
        index = bisect_right(self._amendments, seq, key=lambda record: record.seq)
        return (
            self._amendments[index - 1]
            if index and self._amendments[index - 1].seq == seq
            else None
        )

    def removals(self) -> list[Record]:
        """Every exclusion and correction, on whatever line, that was not taken back by a rewind."""
        found: dict[tuple[str, int], Record] = {}
        for record in self._amendments:
            event = record.payload
            if type(event) is Corrected or (
                type(event) is Excluded and event.reason not in _PASSING
            ):
                found[event.kind, event.event] = record
            elif isinstance(event, Rewound) and not event.branch:
                found = {key: kept for key, kept in found.items() if kept.seq != event.before}
        return sorted(found.values(), key=lambda record: record.seq)

    def status(self, record: Record) -> str | None:
        """Why an event no longer stands as it was written, if it does not."""
        if self.is_rewound(record.seq):
            return "rewound"
        if isinstance(record.payload, AssistantSaid) and record.payload.withheld is not None:
            return "withheld"
        if exclusion := self.exclusions.get(record.seq):
            assert isinstance(exclusion.payload, Excluded)
            return exclusion.payload.reason
        if record.seq < self.expired and isinstance(record.payload, Said):
            return "expired"
        said = isinstance(record.payload, Said) and record.payload.role != "system"
        if said and within(record.seq, self._abandoned):
            return "abandoned"
        return "corrected" if record.seq in self.corrections else None

    def has_left(self, seq: int, role: str) -> bool:
        """Whether a message of this line was excluded, has expired, or was abandoned."""
        return seq in self.exclusions or seq < self.expired or self.is_abandoned(seq, role)

    def is_abandoned(self, seq: int, role: str) -> bool:
        return role != "system" and within(seq, self._abandoned) and not self.is_rewound(seq)

    def wording(self, record: Record) -> Record | None:
        """The event that has a message's present words, if that is another.

        A result that the caller left blank is still what the tool returned.
        """
        revision = None if isinstance(record.payload, ToolSaid) else self.revisions.get(record.seq)
        return self.corrections.get(record.seq) or revision

    def message(self, record: Record) -> Message | None:
        """What a message says after its corrections and strikes."""
        said = (self.wording(record) or record).payload
        if not isinstance(said, Said | Corrected):
            return None
        message = read(said.format, said.role, said.items)
        quotes = self.strikes.get(record.seq)
        return strike(message, quotes) if quotes else message

    def lasting(self, last: int, after: int) -> list[Record]:
        """What was decided after `after` and must hold in a conversation that ends at `last`."""
        found: dict[tuple[str, object], Record] = {}
        for record in self._amendments:
            event = record.payload
            if isinstance(event, Failed) and event.overflow and not self.is_rewound(record.seq):
                found[event.kind, event.overflow.model] = record
            elif isinstance(event, Excluded | Corrected) and event.event <= last:
                # One that was rewound along with its message was never taken back in itself.
                taken_back = self.is_rewound(record.seq) and not self.is_rewound(event.event)
                elsewhere = self.is_rewound(event.event) and self.lines.tip_of(event.event)
                if not taken_back and not elsewhere:
                    found[event.kind, event.event] = record
        return sorted((r for r in found.values() if r.seq > after), key=lambda r: r.seq)
