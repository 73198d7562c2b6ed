"""Which of a proxy's callers a session or a subject belongs to. A caller is a keyed hash."""

from .log import Log

_OWNED = "SELECT caller FROM sessions JOIN callers ON session = id"


def owner_of_session(log: Log, name: str) -> str | None:
    rows = log.database.run(f"{_OWNED} WHERE name = ?", (name,))
    return rows[0][0] if rows else None


def owner_of_subject(log: Log, subject: str) -> str | None:
    rows = log.database.run(f"{_OWNED} WHERE subject = ? LIMIT 1", (subject,))
    return rows[0][0] if rows else None


def subject_of(log: Log, name: str) -> str | None:
    rows = log.database.run("SELECT subject FROM sessions WHERE name = ?", (name,))
    return rows[0][0] if rows else None


def set_owner(log: Log, name: str, caller: str) -> None:
    """The session exists, and this runs inside `database.writing`."""
    sql = "INSERT INTO callers VALUES (?, ?) ON CONFLICT DO NOTHING"
    log.database.run(sql, (log.head(name).id, caller))
