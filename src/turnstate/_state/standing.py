"""What later events have done to earlier ones, whether or not those are still in a request."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from copy import copy

from .._base.ranges import Range, within
from .._events.kinds import (
    AssistantSaid,
    Corrected,
    Excluded,
    Expired,
    Failed,
    Record,
    Rewound,
    Said,
    Scrubbed,
    Struck,
    ThreadClosed,
)
from .._formats import read
from .._formats.parts import Message
from .outdated_words import strike

_LASTING = (Rewound, Expired, Scrubbed)


class Standing:
    """Made from the session's events that have a target, in order. It is never changed."""

    def __init__(self, amendments: Sequence[Record] = ()) -> None:
        self._amendments = list(amendments)
        self._rewound: list[Range] = []
        for record in amendments:
            if isinstance(record.payload, Rewound):
                first = record.payload.before
                while self._rewound and self._rewound[-1][1] >= first:
                    first = min(first, self._rewound.pop()[0])
                self._rewound.append((first, record.seq - 1))
        self.exclusions: dict[int, Record] = {}
        self.corrections: dict[int, Record] = {}
        self.strikes: dict[int, tuple[str, ...]] = {}
        self._abandoned: tuple[Range, ...] = ()
        self.expired = 0
        self.concluded: tuple[Range, ...] = ()
        self._note(self.live(amendments))

    def then(self, amendments: Sequence[Record]) -> "Standing":
        """The standing after some more."""
        if not amendments:
            return self
        if any(isinstance(record.payload, Rewound) for record in amendments):
            return Standing([*self._amendments, *amendments])
        later = copy(self)
        # `later` is an instance of this class.
        later._amendments = [*self._amendments, *amendments]  # noqa: SLF001
        later.exclusions, later.corrections = dict(self.exclusions), dict(self.corrections)
        later.strikes = dict(self.strikes)
        later._note(amendments)  # noqa: SLF001
        return later

    def _note(self, amendments: Iterable[Record]) -> None:
        for record in amendments:
            match event := record.payload:
                case Excluded():
                    self.exclusions[event.event] = record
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

    def is_rewound(self, seq: int) -> bool:
        index = bisect_right(self._rewound, seq, key=lambda run: run[0])
        return index > 0 and seq <= self._rewound[index - 1][1]

    def live(self, records: Iterable[Record]) -> Iterator[Record]:
        """Without what was rewound. Rewinds stay, as the reason for a gap, and so do expiries."""
        return (r for r in records if not self.is_rewound(r.seq) or isinstance(r.payload, _LASTING))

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

    def message(self, record: Record) -> Message | None:
        """What a message says after its corrections and strikes."""
        said = self.corrections.get(record.seq, record).payload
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
                if not taken_back:
                    found[event.kind, event.event] = record
        return sorted((r for r in found.values() if r.seq > after), key=lambda r: r.seq)
