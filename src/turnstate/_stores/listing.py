"""The list of conversations that an application shows, with their titles."""

from collections.abc import Iterator
from typing import NamedTuple

from .._events.fingerprints import subject_session
from .._events.kinds import Described, Record
from .log import Log

_PAGE = 200
# The kind is spelled out, because a partial index is not used for a parameter.
_LATEST = "(SELECT max(seq) FROM events WHERE session = s.id AND kind = 'description')"


class Conversation(NamedTuple):
    """Times are in microseconds."""

    id: int
    name: str
    subject: str | None
    events: int
    created: int
    updated: int
    described: int | None
    """The number of its latest description."""


def conversations(log: Log, subject: str | None, after: int) -> Iterator[Conversation]:
    """The sessions with an id above `after`, in order, but not those that only hold facts."""
    only, values = ("", ()) if subject is None else ("AND subject = ?", (subject,))
    sql = (
        f"SELECT id, name, subject, head, created, updated, {_LATEST} FROM sessions s "
        f"WHERE id > ? {only} ORDER BY id LIMIT {_PAGE}"
    )
    while rows := log.database.run(sql, (after, *values)):
        for row in map(Conversation._make, rows):
            if row.subject is None or row.name != subject_session(row.subject):
                yield row
        after = rows[-1][0]


def latest_description(log: Log, session: int) -> Record | None:
    rows = log.database.run(f"SELECT {_LATEST} FROM sessions s WHERE id = ?", (session,))
    seq = rows[0][0] if rows else None
    return log.pick(session, [seq])[seq] if seq else None


def description_in(record: Record | None) -> Described:
    return record.payload if record and isinstance(record.payload, Described) else Described()
