"""What a session remembered at any of its events, and how much of it a request held."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._base.data import loads
from .._base.errors import Erased
from .._events.kinds import Declared, Line, Summarised
from .._session.memory.facts import Fact, facts_in_force, value_in
from .._session.requests.request import Request
from .._session.subjects import subject_shares
from .._state.items import SUMMARY, Item, Key
from .._state.state import HeldChange, State
from .._state.summary import written
from .after_expiry import UnexpiredSession

_EMPTY: tuple[object, ...] = (None, "", [], {})
"""Values that a request leaves out."""


def memory_at(unexpired: UnexpiredSession, seq: int) -> State:
    """The state after event `seq`."""
    if seq < unexpired.standing.expired:
        raise Erased(f"the working state at event {seq} has expired", "expired")
    return unexpired.journal.load(unexpired.head._replace(seq=seq))


class FieldRow(NamedTuple):
    name: str
    value: Any
    session: str
    held: HeldChange | None
    """None for the default, and for a value that is known only from `given`."""
    given: int | None = None
    """The event in which this session took the value from another."""
    sent: bool = False


class FactRow(NamedTuple):
    name: str
    text: str
    source: Fact | None
    """None for a value that is known only from `given`."""
    given: int | None
    sent: bool


class LineRow(NamedTuple):
    line: Line
    event: int
    sent: bool


class Memory:
    """What a subject's other sessions share can be read only as it is now. For the past, it is
    taken from the copy that this session logged for its requests."""

    def __init__(self, unexpired: UnexpiredSession, seq: int, request: Request | None) -> None:
        """`request` is the latest one up to event `seq`."""
        self._journal, self._request = unexpired.journal, request
        self.state = memory_at(unexpired, seq)
        self.past = seq < unexpired.head.seq or (request is not None and request.id == seq)

    def sent(self, item: Item | None) -> bool:
        return bool(item and self._request and self._request.explain(item.seq).sent)

    def lines(self) -> list[LineRow]:
        item = self.state.work.get(SUMMARY)
        rows = {(h.event, h.index): LineRow(h.line, h.event, False) for h in self.state.lines}
        # Until the next rebuild, requests may keep lines that a shorter summary has replaced.
        for seq in (*item.also, item.seq) if item and self.sent(item) else ():
            if item and isinstance(event := self._journal.fetch(seq).payload, Summarised):
                for index, line in enumerate(event.lines):
                    if written(line) in item.text:
                        rows[seq, index] = LineRow(line, seq, True)
        return sorted(rows.values(), key=lambda row: row.line.cites)

    def facts(self) -> list[FactRow]:
        state, alone = self.state, self.state.clone()
        alone.subject = None
        now = {fact.name: fact for fact in facts_in_force(self._journal, state)}
        known = {f.name: f for f in facts_in_force(self._journal, alone)} if self.past else now
        rows = {name: FactRow(name, fact.text, fact, None, False) for name, fact in known.items()}
        for item in (item for item in state.work.values() if item.sort == "fact"):
            name, text = item.name, value_in(item.text)
            same = (f for f in (known.get(name), now.get(name)) if f and f.text == text)
            source = next(same, None)
            replaced = name in state.facts and state.facts[name].event > item.seq
            # An item with sources is this session's own, and goes when its evidence is corrected.
            if (source and source is known.get(name)) or (
                self.past and not (replaced or item.sources)
            ):
                rows[name] = FactRow(name, text, source, item.seq, self.sent(item))
        return list(rows.values())

    def typed_states(self) -> list[tuple[Declared, list[FieldRow]]]:
        return [(each, list(self._fields(each))) for each in self.state.declared.values()]

    def _fields(self, declared: Declared) -> Iterator[FieldRow]:
        shared = declared.scope == "subject" and self.state.subject is not None
        now = self._latest(declared, shared)
        known = self._latest(declared, False) if self.past else now
        item = self.state.work.get(Key("state", declared.name))
        lines = item.text.split("\n")[1:] if item else []
        given = {name: loads(value) for name, _, value in (line.partition(": ") for line in lines)}
        for name, row in known.items():
            if item and shared and self.past and name not in declared.hidden:
                value = given.get(name)
                differs = value != row.value if name in given else row.value not in _EMPTY
                if differs and not (row.held and row.held.event > item.seq):
                    copy = FieldRow(name, value, row.session, None, item.seq)
                    row = now[name] if now[name].value == value else copy
            yield row._replace(sent=name in given and given[name] == row.value and self.sent(item))

    def _latest(self, declared: Declared, shared: bool) -> dict[str, FieldRow]:
        """Each field's latest value in this session or, if `shared`, in any of its subject's."""
        own, name, subject = self._journal.name, declared.name, self.state.subject
        others = subject_shares(self._journal, subject) if shared and subject else []
        sessions = [*((s, shares.values) for s, shares in others), (own, self.state.values)]
        changes = (
            (held[-1], field, session)
            for session, values in sessions
            if name in values and values[name].version == declared.version
            for field, held in values[name].fields.items()
        )
        fields = {f: FieldRow(f, declared.defaults.get(f), own, None) for f in declared.fields}
        for held, field, session in sorted(changes, key=lambda change: change[0].stamp):
            fields[field] = FieldRow(field, held.change.value, session, held)
        return fields
