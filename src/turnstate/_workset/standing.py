"""What later events have done to earlier ones, whether or not those are still in a request."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from .._events.kinds import AssistantSaid, Corrected, Excluded, Range, Record, Rewound


class Standing:
    def __init__(self, amendments: Iterable[Record]) -> None:
        """`amendments` are the session's events that have a target, in order."""
        records = list(amendments)
        self._rewound: list[Range] = []
        for record in records:
            if isinstance(record.payload, Rewound):
                first = record.payload.before
                while self._rewound and self._rewound[-1][1] >= first:
                    first = min(first, self._rewound.pop()[0])
                self._rewound.append((first, record.seq - 1))
        self.exclusions: dict[int, Record] = {}
        self.corrections: dict[int, Record] = {}
        for record in records:
            if self.is_rewound(record.seq):
                continue
            if isinstance(record.payload, Excluded):
                self.exclusions[record.payload.event] = record
            elif isinstance(record.payload, Corrected):
                self.corrections[record.payload.event] = record

    def is_rewound(self, seq: int) -> bool:
        index = bisect_right(self._rewound, seq, key=lambda run: run[0])
        return index > 0 and seq <= self._rewound[index - 1][1]

    def live(self, records: Iterable[Record]) -> Iterator[Record]:
        """Without what was rewound. Every rewind stays, as the reason for the gap."""
        return (r for r in records if not self.is_rewound(r.seq) or isinstance(r.payload, Rewound))

    def status(self, record: Record) -> str | None:
        """Why an event no longer stands as it was written, if it does not."""
        if self.is_rewound(record.seq):
            return "rewound"
        if isinstance(record.payload, AssistantSaid) and record.payload.withheld is not None:
            return "withheld"
        if record.seq in self.exclusions:
            return "excluded"
        return "corrected" if record.seq in self.corrections else None

    def about(self, last: int, *, after: int) -> list[Record]:
        """The exclusions and corrections made after `after`, of events up to `last`."""
        made = [*self.exclusions.items(), *self.corrections.items()]
        found = [record for event, record in made if event <= last and record.seq > after]
        return sorted(found, key=lambda record: record.seq)
