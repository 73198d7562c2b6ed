"""One session's log with its folded state: how every call reads and writes.

A state that others can see is never changed. A write folds into a copy, and the copy takes over
only once the transaction has committed; so threads need no lock, and a failure leaves no trace.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, takewhile
from typing import Any, NamedTuple

from .._base.data import dumps
from .._base.errors import Conflict, InvalidInput, NotFound, erased
from .._curator.interface import Curator
from .._curator.standard import StandardCurator
from .._events.delta import Base
from .._events.fingerprints import Intent, message_intent, write_key
from .._events.kinds import (
    Configured,
    Excluded,
    Expired,
    Forked,
    Payload,
    Provided,
    Record,
    Rewound,
    Said,
    Scrubbed,
    ToolSaid,
    UserSaid,
)
from .._formats import read
from .._privacy.masking import NO_MASK, Masker, P
from .._privacy.model_detector import ModelDetector
from .._settings.recipe import Recipe, chosen, needs
from .._state import snapshot
from .._state.fold import apply
from .._state.lifetime import is_due, next_deadline
from .._state.shares import shares, stamps
from .._state.standing import Standing
from .._state.state import State
from .._stores import share_index
from .._stores.codec import microseconds
from .._stores.erasure import erasure_of
from .._stores.log import Head, Log
from .._stores.vault import Vault, keep_values
from .inputs import Time, moment, name_of
from .weighing import Held, Weight


class StateAtHead(NamedTuple):
    """Where a log ended, and the state that its events up to there fold into."""

    head: Head
    state: State


_MOST_LEFT = 16


class _Left(NamedTuple):
    session: tuple[int, int]
    rewind: Record
    state: State
    base: tuple[Record, Base] | None


def _number(record: Record) -> int:
    return record.seq


class Batch:
    """The events of one write. They land together or not at all."""

    def __init__(self, journal: "Journal", start: StateAtHead, at: float) -> None:
        self.journal = journal
        self.start = start
        self.state = start.state.clone()
        self.at = at
        self.records: list[Record] = []
        self.masker = journal.masker(self.state)
        self._standing: tuple[int, Standing] | None = None

    def masked(self, payload: P) -> P:
        """As it would be logged, for comparing with what is."""
        return self.masker.payload(payload)

    @property
    def standing(self) -> Standing:
        """With what this batch has done so far."""
        new = [record for record in self.records if record.payload.target]
        if self._standing is None or self._standing[0] != len(new):
            self._standing = len(new), self.journal.standing(self.start.head).then(new)
        return self._standing[1]

    def fetch(self, seq: int) -> Record:
        """An event of the session, which may be one of this batch and not yet in the log."""
        pending = seq - self.start.head.seq
        return self.records[pending - 1] if pending > 0 else self.journal.fetch(seq)

    def add(self, payload: Payload, *, masked: bool = False) -> Record:
        """Everything that is logged passes through here, and so through the mask."""
        record = Record(self.state.seq + 1, self.at, payload if masked else self.masked(payload))
        if isinstance(payload, Rewound):
            if payload.branch:
                self.journal.leave(self.start.head, self.state, record)
            self.state = self.journal.load(self.start.head, [*self.records, record])
        else:
            apply(self.state, record)
        self.records.append(record)
        if "Recipe.screen" in self.state.needs and (text := _from_outside(record.payload)):
            self.journal.require("Recipe.screen", self.state)
            if (screen := self.journal.code.screen) and (why := screen(text)):
                reason = why if isinstance(why, str) else None
                self.add(Excluded(event=record.seq, reason="flagged", why=reason))
        return record


def _from_outside(event: Payload) -> str | None:
    """The text of an event that could carry an injected instruction."""
    if isinstance(event, Provided):
        return event.text if event.sort == "retrieved" else None
    if isinstance(event, UserSaid) or (isinstance(event, ToolSaid) and not event.repair):
        return read(event.format, event.role, event.items).text
    return None


class Journal:
    def __init__(
        self, log: Log, name: str, clock: Callable[[], float], vault: Vault | None = None
    ) -> None:
        self.vault = vault
        self.opened: Configured | None = None
        """What this process opened the session with, in case it is erased under us."""
        self.log = log
        self.name = name
        self.clock = clock
        self.code = Recipe()
        """The last recipe given in this process, for the functions in it, which no log holds."""
        self.curator: Curator = StandardCurator()
        self.models: dict[str, Any] = {}
        """The typed states that this process has opened, by name, with their classes."""
        self.changed: Callable[[Journal], None] = lambda journal: None
        """Called when what it holds in memory has changed."""
        self.weight = Weight()
        self._base: tuple[Record, Base] | None = None
        self._latest = StateAtHead(Head(), State())
        self._standing = Head(), Standing()
        self._snapped = 0, 0
        self._left: dict[int, _Left] = {}
        self.lists: Any = None
        """What following a caller's list has worked out before. Only `messages.sync` reads it."""
        self.searched: dict[str, Any] = {}
        """What searching has worked out before. Only `memory.held_index` reads it."""

    @property
    def base(self) -> tuple[Record, Base] | None:
        """The last request written from here, which saves reading it back for the next."""
        return self._base

    @base.setter
    def base(self, base: tuple[Record, Base] | None) -> None:
        self._base = base
        self.changed(self)

    def weigh(self) -> None:
        """Brings `weight` up to date."""
        base, lists = self._base, self.lists
        left = [Held(x.state, x.base[1] if x.base else None) for x in list(self._left.values())]
        more = lists.size if lists else 0, sum(kept.size for kept in [*self.searched.values()])
        held = Held(self._latest.state, base[1] if base else None, left, *more)
        self.weight = self.weight.then(held)

    def current(self, now: float | None = None) -> StateAtHead:
        """The state now. If its time has run out, that is logged first, whatever the call."""
        latest = self.refresh()
        if latest.state.recipe.retention and is_due(
            latest.state, self.clock() if now is None else now
        ):
            self.write(lambda batch: [], time=now)
            return self.refresh()
        return latest

    def masker(self, state: State) -> Masker:
        mask, own = chosen(state.recipe.mask), chosen(self.code.mask)
        if mask is None:
            return NO_MASK

        def absent(text: str) -> list[tuple[int, int, str]]:
            self.require("Mask.detector", state)
            return []

        missing = absent if "Mask.detector" in state.needs else None
        detector = own.detector if own and own.detector else missing
        return Masker(mask, state.salt or "", detector, state.known)

    def read_ahead(self, read: Callable[[Masker, State], object]) -> None:
        """Lets a detector's model see what is about to be written, while no lock is held."""
        if (own := chosen(self.code.mask)) and isinstance(own.detector, ModelDetector):
            state = self.refresh().state
            read(self.masker(state), state)

    def require(self, function: str, state: State | None = None) -> None:
        """Refuses to go on without a function that the session's recipe had."""
        if function in (state or self.current().state).needs and function not in needs(self.code):
            raise InvalidInput(
                f"session {self.name!r} was set up with {function}, and functions are not "
                "stored: pass the recipe to store.session in this process too"
            )

    def inherit(self, parent: "Journal") -> None:
        """Takes what this process knows of another session that no log holds."""
        self.code, self.models, self.opened = parent.code, dict(parent.models), parent.opened
        self.curator = parent.curator

    def forget(self) -> None:
        """Drops what is held in memory."""
        self._left, self.lists, self.searched, self.weight = {}, None, {}, Weight()
        self._latest, self._standing, self._base = (
            StateAtHead(Head(), State()),
            (Head(), Standing()),
            None,
        )

    def refresh(self) -> StateAtHead:
        """The state with whatever other writers have added."""
        latest = self._latest
        if self.log.head(self.name) == latest.head:
            return latest
        with self.log.database.reading():
            head = self.log.head(self.name)
            self._latest = latest = StateAtHead(head, self._catch_up(latest, head))
        self.changed(self)
        return latest

    def _catch_up(self, known: StateAtHead, head: Head) -> State:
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
        state = self._resumed(head, standing, pending) or self._snapshot(head, standing) or State()
        after, log = state.seq, self.log
        stretches = standing.lines.current.stretches(after + 1, head.seq)
        records = chain.from_iterable(log.read(head.id, *stretch) for stretch in stretches)
        in_gaps = [record for record in standing.in_gaps(after) if record.seq <= head.seq]
        if head.epoch or standing.expired:
            erasures = takewhile(
                lambda r: r.seq > after, log.backwards(head.id, [Scrubbed.kind], head.seq)
            )
            in_gaps += [record for record in erasures if standing.is_rewound(record.seq)]
        in_gaps.sort(key=_number)
        later = standing.live(record for record in pending if record.seq > after)
        for record in chain(heapq.merge(records, in_gaps, key=_number), later):
            apply(state, record)
        return state

    def leave(self, head: Head, state: State, rewind: Record) -> None:
        """Remembers the state of a line that a caller may soon come back to."""
        self._left.pop(rewind.seq, None)
        self._left[rewind.seq] = _Left((head.id, head.epoch), rewind, state, self.base)
        if len(self._left) > _MOST_LEFT:
            del self._left[next(iter(self._left))]

    def _resumed(self, head: Head, standing: Standing, pending: Sequence[Record]) -> State | None:
        back = pending[-1].payload if pending else None
        left = (
            self._left.pop(back.before, None)
            if isinstance(back, Rewound) and back.resumes
            else None
        )
        if not left or left.session != (head.id, head.epoch):
            return None
        if standing.amendment(left.rewind.seq) != left.rewind:
            return None  # The write that left it was rolled back.
        self.base = left.base
        return left.state.clone()

    def _snapshot(self, head: Head, standing: Standing) -> State | None:
        for seq, data in self.log.snapshots(head.id):
            usable = seq <= head.seq and not standing.is_rewound(seq)
            taken = snapshot.read(data) if usable else None
            if taken and self.log.continues(head._replace(seq=seq, tip=taken.tip), head):
                self._snapped = seq, len(data)
                return taken.state
        self._snapped = 0, 0
        return None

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
            if reason := erasure_of(self.log, self.name):
                raise erased(f"session {self.name!r}", reason, f", and has no event {seq}")
            raise NotFound(f"session {self.name!r} has no event {seq}; its last is {head.seq}")
        return self.log.pick(head.id, [seq])[seq]

    def write(
        self,
        build: Callable[[Batch], Sequence[Record]],
        *,
        key: str | None = None,
        intent: Intent | None = None,
        former: Callable[[Record], Iterable[Intent]] | None = None,
        time: Time | None = None,
    ) -> Sequence[Record]:
        """Runs `build` as the session's only writer, and returns the events that it names.

        With a `key` that was used before, nothing runs and the same events are returned.
        `intent` is the call's own input, which tells a retry from a mistake. Where an earlier
        release may have put it differently, `former` gives those forms from the event it wrote.
        """
        at = None if time is None else moment(time)
        log = self.log
        if intent is not None:
            self.read_ahead(lambda masker, _: masker.value(intent, built=True))
        with log.database.writing(self.name):
            head, state = start = self.refresh()
            now = self.clock()
            batch = Batch(self, start, microseconds(now if at is None else at) / 1e6)
            # Without this, a session erased under a running process would start again unmasked.
            if not head.id and self.opened:
                batch.add(self.opened)
                batch.masker = self.masker(batch.state)
            unasked = len(batch.records)
            mark = ""
            if key is not None:
                mark = self._mark(batch.state, intent)
                if used := log.keyed(head.id, name_of("key", key)):
                    events = [self.fetch(seq) for seq in used[1]]
                    olds = former(events[0]) if former and events and used[0] != mark else ()
                    marks = self._marks(batch.state, chain([intent], olds))
                    if used[0] not in (mark, "") and used[0] not in marks:
                        raise Conflict(f"the key {key!r} was already used with different content")
                    return events
            if is_due(state, batch.at):
                batch.add(Expired())
            result = build(batch)
            if len(batch.records) > unasked:
                head = self._commit(batch, now)
            if key is not None and head.id:
                log.keep_key(head.id, key, mark, (record.seq for record in result))
        if head != start.head:
            self._latest = StateAtHead(head, batch.state)
            self.changed(self)
            if log.watcher:
                log.watcher(self, batch.records)
        return result

    def _mark(self, state: State, intent: Intent | None) -> str:
        return write_key(self.masker(state).value(intent, built=True))

    def _marks(self, state: State, intents: Iterable[Intent | None]) -> Iterator[str]:
        """Every mark that these may have been given, also when less was masked."""
        for intent in intents:
            yield self._mark(state, intent)
            masking = partial(Masker.value, value=intent, built=True)
            yield from map(write_key, self.masker(state).earlier(masking))

    def _commit(self, batch: Batch, now: float) -> Head:
        log, (head, before), state = self.log, batch.start, batch.state
        head = head if head.id else log.create(self.name, now)
        events = [record.payload for record in batch.records]
        used = any(isinstance(event, Said) and event.role != "system" for event in events)
        head = log.append(head, batch.records, now if used else None, next_deadline(state))
        if state.subject:
            if not before.subject:
                log.set_subject(head.id, state.subject)
            # Copying a log, or erasing from it, leaves it without a record of what it shares.
            anew = not before.subject or any(isinstance(e, Forked | Scrubbed) for e in events)
            if anew or shares(state) != shares(before):
                self.share(head, state)
        if snapshot.is_due(state, *self._snapped):
            data = snapshot.write(state, head.tip)
            log.keep_snapshot(head.id, head.seq, data)
            self._snapped = head.seq, len(data)
        if batch.masker.values:
            keep_values(log, self.vault, head.id, batch.masker.values)
        return head

    def share(self, head: Head, state: State) -> None:
        """Records what the subject's other sessions may read. The caller is the only writer."""
        if subject := state.subject:
            shared = shares(state)
            newness = stamps(shared, self.name, subject)
            share_index.keep(
                self.log.database, subject, head.id, dumps(shared), newness, shared.until
            )

    def append(self, payload: Payload, *, key: str | None, time: Time | None) -> Record:
        intent = message_intent(payload) if isinstance(payload, Said) else None
        return self.write(lambda batch: [batch.add(payload)], key=key, intent=intent, time=time)[0]
