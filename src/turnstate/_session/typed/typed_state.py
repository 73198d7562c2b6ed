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
    """One change to a `chat.state` record, as listed by `TypedState.history`."""

    session: str
    """The id of the session in which the change was made."""
    seq: int
    """The number of the change's event in that session."""
    time: datetime
    """When the change was made, in UTC."""
    by: str
    """Who made it: "application", "model" or "migration"."""
    why: str | None
    """The reason that was given, if any."""
    fields: Mapping[str, Any]
    """The new value of each field that changed."""
    evidence: Mapping[str, tuple[int, str | None]]
    """For each field that has a source, the number of that message and the words quoted from it."""
    rejected: tuple[str, ...]
    """If a model proposed this change and it was refused, the reasons. Otherwise it is empty."""


class TypedState(Generic[Model]):
    """Reads and changes a pydantic record that is kept in the log. `chat.state` returns it."""

    name: str
    """The name under which the record is stored."""

    def __init__(self, journal: Journal, name: str, schema: Schema) -> None:
        self._journal, self._schema = journal, schema
        self.name = name

    def get(self) -> Model:
        """Returns the current value, as a new instance of your model.

        Changing that instance stores nothing; use `set`. Raises `NotFound` if a required field has
        not been set yet.
        """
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
        """A number that identifies the latest change, to pass to `set` as `if_seq`.

        Read it before you call `get`. It is the number of the change's event, 0 if there has been
        no change, and negative if another of the subject's sessions made it.
        """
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
        """Changes the record, and returns the logged event.

        `fields` is a dict of the fields to change, or a whole instance of your model. If the result
        does not validate, `InvalidInput` is raised. With `if_seq`, `Conflict` is raised if the
        record has changed since you read that value from `seq`.

        `why` is a reason for the history. `source` is the message that the values came from, and
        `quote` its exact words; if that message is excluded, the fields go back to their earlier
        values. With `default=True`, only fields that have never been set are changed.

        If nothing changes, nothing is written, and the result is this session's latest change to
        the record, or None.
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
            raise Conflict(
                f"the state {self.name!r} has changed since if_seq={seen}; read it again"
            )

    def history(self) -> list[StateChange]:
        """Lists the changes to the record, oldest first.

        It includes changes that a model proposed and that were refused, but none that were rewound.
        """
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
            raise InvalidInput("quote= needs source=, the message that it is from")
        return None, None
    source, message = in_force(journal, source)
    words = None if quote is None else locate(message, quote)
    if quote is not None and words is None:
        raise InvalidInput(f"the quote {quote!r:.80} is not in event {source}")
    return source, words
