"""`chat.state`: the application's own record, kept as events."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ..._base.data import plain
from ..._base.errors import Conflict, InvalidInput, NotFound
from ..._events.fingerprints import state_intent
from ..._events.kinds import Change, Changed, Record
from ..._state.outdated_words import locate
from ..._state.state import State
from ..events import Event
from ..inputs import EventRef, number_of, optional_text
from ..journal import Batch, Journal
from ..messages.reading import in_force
from .values import Schema, bring_up_to_date, last_change, patched, stored

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


@dataclass(frozen=True, kw_only=True)
class StateChange:
    session: str
    seq: int
    time: datetime
    by: str
    """One of "application", "model" and "migration"."""
    why: str | None
    fields: Mapping[str, Any]
    evidence: Mapping[str, tuple[int, str | None]]
    """For each field that has any, the event and the words in it."""
    rejected: tuple[str, ...]
    """Why a model's patch changed nothing."""


class TypedState(Generic[Model]):
    """The record that `chat.state` opened."""

    name: str

    def __init__(self, journal: Journal, name: str, schema: Schema) -> None:
        self._journal, self._schema = journal, schema
        self.name = name

    def get(self) -> Model:
        """A copy of the record. Changing it changes nothing that is stored."""
        state = self._journal.current().state
        fields = self._schema.migrated(self.name, stored(self._journal, state, self.name))
        required = (k for k, f in self._schema.model.model_fields.items() if f.is_required())
        if missing := [field for field in required if field not in fields]:
            raise NotFound(f"the state {self.name!r} has no value yet for {', '.join(missing)}")
        return cast(Model, self._schema.build(self.name, self._defaults(state) | fields))

    def _defaults(self, state: State) -> dict[str, Any]:
        declared = state.declared[self.name]
        return declared.defaults if declared.version == self._schema.version else {}

    @property
    def seq(self) -> int:
        """For `if_seq`: read it before `get`. It is the event of the latest change, 0 if there is
        none, and negative if another session made it."""
        return self._seq(self._journal.current().state)

    def _seq(self, state: State) -> int:
        stamp, own = stored(self._journal, state, self.name).stamp, state.values.get(self.name)
        held = [versions[-1] for versions in own.fields.values()] if own else []
        return next((h.event for h in held if h.stamp == stamp), -stamp)

    def set(
        self,
        fields: "Mapping[str, Any] | Model",
        *,
        if_seq: EventRef | None = None,
        why: str | None = None,
        source: EventRef | None = None,
        quote: str | None = None,
        default: bool = False,
        key: str | None = None,
    ) -> Event | None:
        """Changes some fields. With `if_seq`, it raises `Conflict` if they have changed since.

        An unchanged value writes nothing, and with `default` neither does a field that has ever
        been set. Then this session's latest change is returned, if there is one.
        """
        journal, name, schema = self._journal, self.name, self._schema
        patch = schema.data(fields) if isinstance(fields, schema.model) else plain(fields, name)
        if not isinstance(patch, dict):
            raise InvalidInput(f"set takes a dict of fields or a {schema.model.__name__}")
        why, quote = optional_text("why", why), optional_text("quote", quote)
        seen, said = (None if ref is None else number_of(ref) for ref in (if_seq, source))

        def build(batch: Batch) -> list[Record]:
            if seen is not None:
                self._require_unchanged(batch, seen)
            old = bring_up_to_date(batch, name, schema)
            masked = batch.masker.value(patch)
            wanted = {k: v for k, v in masked.items() if not (default and k in old.fields)}
            new = patched(name, schema, self._defaults(batch.state) | old.fields, wanted)
            if not new:
                earlier = last_change(journal, batch.state, name)
                return [earlier] if earlier else []
            event, words = _evidence(journal, said, batch.masker.value(quote))
            changes = {k: Change(value=v, event=event, quote=words) for k, v in new.items()}
            stamp, version = old.stamp + 1, schema.version
            return [
                batch.add(
                    Changed(name=name, version=version, stamp=stamp, changes=changes, why=why)
                )
            ]

        records = journal.write(build, key=key, intent=state_intent(name, patch, why, said, quote))
        return Event(records[0]) if records else None

    def _require_unchanged(self, batch: Batch, seen: int) -> None:
        now = self._seq(batch.state)
        later = 0 <= now < seen and not self._journal.standing(batch.start.head).is_rewound(seen)
        if now != seen and not later:
            raise Conflict(f"the state {self.name!r} has changed since {seen}; read it again")

    def history(self) -> list[StateChange]:
        """Every change that was not rewound, and every patch that was refused, oldest first."""
        journal, state = self._journal, self._journal.current().state
        sessions = [journal]
        if state.declared[self.name].scope == "subject" and state.subject:
            names = [
                row[0] for row in journal.log.sessions(state.subject) if row[0] != journal.name
            ]
            others = (Journal(journal.log, name, journal.clock) for name in names)
            sessions += [other for other in others if _shares(other, self.name)]
        found: dict[tuple[int, float, int], StateChange] = {}
        for session in sessions:
            head = session.log.head(session.name)
            records = session.log.backwards(head.id, [Changed.kind], head.seq)
            for record in session.standing(head).live(records):
                event = record.payload
                assert isinstance(event, Changed)
                if event.name == self.name and (event.changes or event.rejected):
                    place = event.stamp, record.at, record.seq  # The same in a fork's copy.
                    found.setdefault(place, _change(session.name, record, event))
        return [found[key] for key in sorted(found)]


def _shares(journal: Journal, name: str) -> bool:
    declared = journal.current().state.declared.get(name)
    return declared is not None and declared.scope == "subject"


def _change(session: str, record: Record, event: Changed) -> StateChange:
    return StateChange(
        session=session,
        seq=record.seq,
        time=datetime.fromtimestamp(record.at, UTC),
        by=event.by,
        why=event.why,
        fields={name: change.value for name, change in event.changes.items()},
        evidence={name: (c.event, c.quote) for name, c in event.changes.items() if c.event},
        rejected=tuple(f"{item.text}: {item.why}" for item in event.rejected),
    )


def _evidence(
    journal: Journal, source: int | None, quote: str | None
) -> tuple[int | None, str | None]:
    if source is None:
        if quote is not None:
            raise InvalidInput("a quote needs the source= that it is from")
        return None, None
    source, message = in_force(journal, source)
    words = None if quote is None else locate(message, quote)
    if quote is not None and words is None:
        raise InvalidInput(f"the quote {quote!r:.80} is not in event {source}")
    return source, words
