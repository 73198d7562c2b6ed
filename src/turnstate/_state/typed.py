"""Folding typed state, as JSON. Only the shell knows the application's classes."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._base.data import dumps
from .._events.kinds import Change, Changed, Declared, Record
from .state import HeldChange, State, Values

_DEPTH = 8


def declared(state: State, record: Record, event: Declared) -> None:
    state.declared[event.name] = event


def changed(state: State, record: Record, event: Changed) -> None:
    if not event.changes:
        return
    old = state.values.get(event.name)
    fields = dict(old.fields) if old and old.version == event.version else {}
    for name, change in event.changes.items():
        earlier = fields.get(name, ())[-_DEPTH:] if change.event else ()
        fields[name] = (*earlier, HeldChange(record.seq, event.stamp, change))
    state.values[event.name] = Values(event.version, fields)


def forget(state: State, gone: Callable[[Change], bool]) -> None:
    """A field whose evidence goes returns to the value that it had before."""
    for name, values in list(state.values.items()):
        fields = {
            k: tuple(h for h in held if not gone(h.change)) for k, held in values.fields.items()
        }
        state.values[name] = Values(values.version, {k: held for k, held in fields.items() if held})


class Merged(NamedTuple):
    """A state as one or several sessions have left it."""

    version: int | None
    fields: dict[str, Any]
    stamps: dict[str, int]

    @property
    def stamp(self) -> int:
        return max(self.stamps.values(), default=0)


def merge(sessions: Iterable[Values]) -> Merged:
    """Each field's latest value. A migration restates them all, so older versions do not count."""
    found = [values for values in sessions if values.fields]
    version = max((values.version for values in found), default=None)
    last = [(k, held[-1]) for v in found if v.version == version for k, held in v.fields.items()]
    latest = dict(sorted(last, key=lambda pair: pair[1].stamp))
    return Merged(
        version,
        {name: held.change.value for name, held in latest.items()},
        {name: held.stamp for name, held in latest.items()},
    )


def shown(declared: Declared, value: dict[str, Any]) -> str | None:
    """A line for each field that is declared, not hidden, and not empty."""
    lines = [
        f"{name}: {dumps(value[name]).decode()}"
        for name in declared.fields
        if name not in declared.hidden and value.get(name) not in (None, "", [], {})
    ]
    return "\n".join([declared.name, *lines]) if lines else None
