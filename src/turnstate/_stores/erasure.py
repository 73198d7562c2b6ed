"""The only statements that take anything out of a log. Callers are inside `database.writing`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from .._base.data import loads
from .._events.fingerprints import erased_text
from .._events.kinds import Record
from . import clues
from .codec import microseconds
from .log import Head, Log
from .search_index import SearchIndex


@contextmanager
def _erasing(log: Log, session: int) -> Iterator[None]:
    """Lets events be deleted, and afterwards clears the caches and the blobs that nothing uses."""
    run = log.database.run
    blobs = run("SELECT DISTINCT hash FROM blob_uses WHERE session = ?", (session,))
    run("INSERT INTO erasing VALUES (?)", (session,))
    yield
    for table in ("erasing", "shares", "share_index", "snapshots"):
        run(f"DELETE FROM {table} WHERE session = ?", (session,))
    SearchIndex(log.database, session).drop()
    subject = "SELECT subject FROM sessions WHERE id = ?"
    run(f"DELETE FROM search_subjects WHERE subject = ({subject})", (session,))
    for (name,) in blobs:
        unused = "NOT EXISTS (SELECT 1 FROM blob_uses WHERE hash = ?)"
        run(f"DELETE FROM blobs WHERE hash = ? AND {unused}", (name, name))


def delete_session(log: Log, name: str, head: Head, reason: str, now: float) -> None:
    run = log.database.run
    with _erasing(log, head.id):
        for table in ("events", "blob_uses", "write_keys", "vault", "callers", "clues"):
            run(f"DELETE FROM {table} WHERE session = ?", (head.id,))
    # Its forks, if they outlive it, still have to be found from its own parent.
    run(
        "UPDATE sessions SET parent = (SELECT parent FROM sessions WHERE id = ?) WHERE parent = ?",
        (head.id, head.id),
    )
    run("DELETE FROM sessions WHERE id = ?", (head.id,))
    row = (log.fingerprint(erased_text(name)), microseconds(now), reason, head.seq)
    run("INSERT INTO erasures VALUES (?, ?, ?, ?)", row)


def replace_events(log: Log, head: Head, records: Sequence[Record]) -> None:
    """Puts other payloads under the same numbers."""
    run, numbers, tip = log.database.run, {record.seq for record in records}, head.tip
    with _erasing(log, head.id):
        for record in records:
            for table in ("events", "blob_uses"):
                run(f"DELETE FROM {table} WHERE session = ? AND seq = ?", (head.id, record.seq))
            checksum = log.insert(head.id, record)
            tip = checksum if record.seq == head.seq else tip
    clues.forget(log, head.id, numbers)
    # A key stays used, so that a retry cannot write the content back; its fingerprint goes.
    for key, events in run("SELECT name, events FROM write_keys WHERE session = ?", (head.id,)):
        if numbers.intersection(loads(events)):
            run("UPDATE write_keys SET intent = '' WHERE session = ? AND name = ?", (head.id, key))
    run("UPDATE sessions SET epoch = epoch + 1, tip = ? WHERE id = ?", (tip, head.id))


def forget_values(log: Log, session: int, placeholders: Iterable[str]) -> None:
    for placeholder in placeholders:
        sql = "DELETE FROM vault WHERE session = ? AND placeholder = ?"
        log.database.run(sql, (session, placeholder))


def erasure_of(log: Log, name: str) -> str | None:
    """Why a session of this name was last erased, if one was."""
    sql = "SELECT reason FROM erasures WHERE name = ? ORDER BY time DESC LIMIT 1"
    rows = log.database.run(sql, (log.fingerprint(erased_text(name), create=False),))
    return rows[0][0] if rows else None


def forks_of(log: Log, name: str) -> list[str]:
    """Its forks, and theirs."""
    sql = (
        "SELECT f.name FROM sessions f JOIN sessions p ON f.parent = p.id "
        "WHERE p.name = ? ORDER BY f.id"
    )
    found, waiting = [], [name]
    while waiting:
        children = [child for (child,) in log.database.run(sql, (waiting.pop(),))]
        found += children
        waiting += children
    return found


def borrowers_of(log: Log, names: Iterable[str]) -> list[str]:
    """The sessions that could have searched one of these: the others of the same subject."""
    sql = (
        "SELECT o.name FROM sessions s JOIN sessions o ON o.subject = s.subject AND o.id <> s.id "
        "WHERE s.name = ? ORDER BY o.id"
    )
    return list(dict.fromkeys(row[0] for name in names for row in log.database.run(sql, (name,))))


def parent_of(log: Log, name: str) -> str | None:
    sql = "SELECT p.name FROM sessions f JOIN sessions p ON f.parent = p.id WHERE f.name = ?"
    return next((parent for (parent,) in log.database.run(sql, (name,))), None)


def origin_of(log: Log, name: str) -> str:
    """The session from which this one was forked, at however many removes; or itself."""
    while (parent := parent_of(log, name)) is not None:
        name = parent
    return name


def due(log: Log, now: float) -> list[str]:
    sql = "SELECT name FROM sessions WHERE due <= ? ORDER BY id"
    return [name for (name,) in log.database.run(sql, (microseconds(now),))]


def is_waiting(log: Log, session: int, now: float) -> bool:
    """Whether expiry has something to do in this session."""
    sql = "SELECT 1 FROM sessions WHERE id = ? AND due <= ?"
    return bool(log.database.run(sql, (session, microseconds(now))))


def keep_only_values(log: Log, session: int, placeholders: Collection[str]) -> None:
    held = log.database.run("SELECT placeholder FROM vault WHERE session = ?", (session,))
    forget_values(log, session, [name for (name,) in held if name not in placeholders])
