"""The list of conversations that an application shows, with their titles."""

from typing import NamedTuple

from .._events.kinds import Described, Record
from .database import FIRST_ROWS
from .log import Log

NOT_FOR_FACTS = (
    "(subject IS NULL OR NOT (name IN ('subject:' || subject, 'subject-facts:' || subject) "
    "OR length(subject) > 498 "
    "AND substr(name, 1, abs(length(name) - 16)) IN ('subject:', 'subject-facts:')))"
)
"""Leaves out the sessions that `fact_sessions` names. A long subject is there as a short hash."""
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


def conversations(
    log: Log,
    subject: str | None,
    *,
    limit: int | None,
    latest_first: bool = False,
    after: tuple[int, int] | None = None,
) -> list[Conversation]:
    """In the order of their creation or their last use. `after` is one's `updated` and id."""
    where, values = [NOT_FOR_FACTS], list[object]()
    if subject is not None:
        where.append("subject = ?")
        values.append(subject)
    if after:
        where.append("(updated, id) < (?, ?)" if latest_first else "id > ?")
        values += after if latest_first else after[1:]
    sql = (
        f"SELECT id, name, subject, head, created, updated, {_LATEST} FROM sessions s "
        f"WHERE {' AND '.join(where)} ORDER BY {'updated DESC, id DESC' if latest_first else 'id'} "
        + FIRST_ROWS
    )
    return list(map(Conversation._make, log.database.run(sql, (*values, limit or 2**62))))


def latest_description(log: Log, session: int) -> Record | None:
    rows = log.database.run(f"SELECT {_LATEST} FROM sessions s WHERE id = ?", (session,))
    seq = rows[0][0] if rows else None
    return log.pick(session, [seq])[seq] if seq else None


def description_in(record: Record | None) -> Described:
    return record.payload if record and isinstance(record.payload, Described) else Described()
