"""One session's log with its folded state: how every call reads and writes.

A state that others can see is never changed. A write folds into a copy, and the copy takes over
only once the transaction has committed; so threads need no lock, and a failure leaves no trace.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .._assembly.delta import Base
from .._events.data import digest, dumps
from .._events.errors import Conflict, NotFound
from .._events.kinds import Configured, Payload, Record, Rewound
from .._events.recipe import Recipe
from .._stores.codec import microseconds
from .._stores.log import Head, Log
from .._workset.fold import apply
from .._workset.shares import shares
from .._workset.standing import Standing
from .._workset.state import State
from .inputs import Time, moment, name_of


class Moment(NamedTuple):
    head: Head
    state: State


class Batch:
    """The events of one write. They land together or not at all."""

    def __init__(self, journal: "Journal", start: Moment, at: float) -> None:
        self.journal = journal
        self.start = start
        self.state = start.state.clone()
        self.at = at
        self.records: list[Record] = []

    def add(self, payload: Payload) -> Record:
        record = Record(self.state.seq + 1, self.at, payload)
        if isinstance(payload, Rewound):
            self.state = self.journal.load(self.start.head, [*self.records, record])
        else:
            apply(self.state, record)
        self.records.append(record)
        return record


class Journal:
    def __init__(self, log: Log, name: str, clock: Callable[[], float]) -> None:
        self.log = log
        self.name = name
        self.clock = clock
        self.code = Recipe()
        """The last recipe given in this process, for the functions in it, which no log holds."""
        self.models: dict[str, Any] = {}
        """The typed states that this process has opened, by name, with their classes."""
        self.base: tuple[Record, Base] | None = None
        """The last request written from here, which saves reading it back for the next."""
        self._latest = Moment(Head(), State())
        self._standing = Head(), Standing()

    def current(self) -> Moment:
        """The state now, with whatever other writers have added."""
        latest = self._latest
        if self.log.head(self.name) == latest.head:
            return latest
        with self.log.database.reading():
            head = self.log.head(self.name)
            self._latest = latest = Moment(head, self._catch_up(latest, head))
        return latest

    def _catch_up(self, known: Moment, head: Head) -> State:
        if not self.log.continues(known.head, head):
            return self.load(head)
        state = known.state.clone()
        for record in self.log.read(head.id, known.head.seq + 1, head.seq):
            if isinstance(record.payload, Rewound):
                return self.load(head)
            apply(state, record)
        return state

    def load(self, head: Head, pending: Sequence[Record] = ()) -> State:
        """Folds the log up to `head`, then events that are about to be written."""
        standing = self.standing(head).then([r for r in pending if r.payload.target])
        state = State()
        for records in (self.log.read(head.id, 1, head.seq), pending):
            for record in standing.live(records):
                apply(state, record)
        return state

    def standing(self, head: Head) -> Standing:
        seen, standing = self._standing
        if seen != head:
            if seen.seq > head.seq or not self.log.continues(seen, head):
                seen, standing = Head(), Standing()
            standing = standing.then(self.log.amendments(head.id, head.seq, after=seen.seq))
            self._standing = head, standing
        return standing

    def records(self, first: int = 1) -> Iterator[Record]:
        head = self.log.head(self.name)
        return self.log.read(head.id, first, head.seq)

    def fetch(self, seq: int) -> Record:
        head = self.log.head(self.name)
        if not 1 <= seq <= head.seq:
            raise NotFound(f"session {self.name!r} has no event {seq}; its last is {head.seq}")
        return self.log.pick(head.id, [seq])[seq]

    def write(
        self,
        build: Callable[[Batch], Sequence[Record]],
        *,
        key: str | None = None,
        intent: Any = None,
        time: Time | None = None,
    ) -> Sequence[Record]:
        """Runs `build` as the session's only writer, and returns the events that it names.

        With a `key` that was used before, nothing runs and the same events are returned.
        `intent` is the call's own input, which tells a retry from a mistake.
        """
        at = None if time is None else moment(time)
        mark = digest(dumps(intent)) if key is not None and name_of("key", key) else ""
        log = self.log
        with log.database.writing(self.name):
            head, _ = start = self.current()
            if key is not None and (used := log.keyed(head.id, key)):
                if used[0] != mark:
                    raise Conflict(f"the key {key!r} was already used for other content")
                return [self.fetch(seq) for seq in used[1]]
            now = self.clock()
            batch = Batch(self, start, microseconds(now if at is None else at) / 1e6)
            result = build(batch)
            if batch.records:
                head = log.append(
                    head if head.id else log.create(self.name, now), batch.records, now
                )
            for record in batch.records:
                if isinstance(record.payload, Configured) and record.payload.subject:
                    log.set_subject(head.id, record.payload.subject)
            if batch.records and batch.state.subject:
                shared = shares(batch.state)
                if not start.state.subject or shared != shares(start.state):
                    log.share(head.id, dumps(shared))
            if key is not None and head.id:
                log.keep_key(head.id, key, mark, (record.seq for record in result))
        if batch.records:
            self._latest = Moment(head, batch.state)
        return result

    def append(self, payload: Payload, *, key: str | None, time: Time | None) -> Record:
        intent = (payload.kind, payload)
        return self.write(lambda batch: [batch.add(payload)], key=key, intent=intent, time=time)[0]
