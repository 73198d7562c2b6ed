"""The append-only log of every session, on any `Database`."""

import hmac
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .._base.data import dumps, loads
from .._base.errors import StoreError
from .._events.kinds import Record
from .codec import Row, blob_hash, from_row, microseconds, to_row
from .database import FIRST_ROWS, Database, marks

_COLUMNS = ", ".join(Row._fields)
_INSERT = f"INSERT INTO events (session, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_PAGE = 500
_RECENT_EVENTS, _RECENT_BLOBS = 500, 32


class Head(NamedTuple):
    """Where a session's log ends. Equal heads mean equal logs."""

    id: int = 0
    """0 until the session has been written to."""
    seq: int = 0
    tip: int = 0
    """The last event's checksum: a number alone could be reused after a rollback."""
    epoch: int = 0
    """Counts erasures, the only thing that changes the past."""


class Damaged(StoreError):
    def __init__(self, place: str, seq: int, cause: str) -> None:
        super().__init__(f"{place}, event {seq}: {cause}")
        self.seq = seq
        self.cause = cause


class Log:
    def __init__(
        self, database: Database, *, view: Callable[[Record], Record] | None = None
    ) -> None:
        """Every event that is read passes through `view`. What is stored does not change."""
        self.database = database
        self._view = view
        self._run = database.run
        self.watcher: Callable[[Any, Sequence[Record]], None] | None = None
        """Called with a session's journal and the events of each write, once that has landed."""

    def head(self, name: str) -> Head:
        rows = self._run("SELECT id, head, tip, epoch FROM sessions WHERE name = ?", (name,))
        return Head(*rows[0]) if rows else Head()

    def continues(self, old: Head, new: Head) -> bool:
        """Whether `new` is `old` with only more events."""
        if (old.id, old.epoch) != (new.id, new.epoch):
            return False
        sql = "SELECT checksum FROM events WHERE session = ? AND seq = ?"
        return self._run(sql, (old.id, old.seq)) == [(old.tip,)]

    def last_stored(self, session: int) -> int:
        return self._run("SELECT max(seq) FROM events WHERE session = ?", (session,))[0][0] or 0

    def create(self, name: str, now: float) -> Head:
        sql = "INSERT INTO sessions (name, created, updated) VALUES (?, ?, ?)"
        self._run(sql, (name, microseconds(now), microseconds(now)))
        return self.head(name)

    def set_subject(self, session: int, subject: str) -> None:
        self._run("UPDATE sessions SET subject = ? WHERE id = ?", (subject, session))
        # Its words are filed by subject, so the next search has to index it again.
        self._run("DELETE FROM search_marks WHERE session = ?", (session,))

    def set_parent(self, session: int, parent: int) -> None:
        self._run("UPDATE sessions SET parent = ? WHERE id = ?", (parent, session))

    def append(
        self, head: Head, records: Sequence[Record], now: float | None, due: float | None
    ) -> Head:
        """Adds events after `head`. The caller is inside `database.writing`.

        `now` becomes the time of the session's last use, unless it is None. `due` is when expiry
        will next have something to do in this session.
        """
        for record in records:
            head = Head(head.id, record.seq, self.insert(head.id, record), head.epoch)
        updated = None if now is None else microseconds(now)
        self._run(
            "UPDATE sessions SET head = ?, tip = ?, updated = coalesce(?, updated), due = ?, "
            "behind = 1 WHERE id = ?",
            (head.seq, head.tip, updated, due and microseconds(due), head.id),
        )
        return head

    def insert(self, session: int, record: Record) -> int:
        """Returns the row's checksum."""
        row, blobs = to_row(record, lambda: self._recent_blobs(session, record))
        self._run(_INSERT, (session, *row))
        for name, data in blobs.items():
            # No erasure can take it away before the commit, since erasure excludes all writers.
            if not self._run("SELECT 1 FROM blobs WHERE hash = ?", (name,)):
                self._run("INSERT INTO blobs (hash, data) VALUES (?, ?)", (name, data))
            self._run("INSERT INTO blob_uses VALUES (?, ?, ?)", (session, row.seq, name))
        return row.checksum

    def _recent_blobs(self, session: int, record: Record) -> list[str]:
        """The texts that the latest events of the same kind keep in blobs."""
        rows = self._run(
            "SELECT data FROM blobs WHERE hash IN (SELECT u.hash FROM blob_uses u "
            "JOIN events e ON e.session = u.session AND e.seq = u.seq "
            "WHERE u.session = ? AND u.seq BETWEEN ? AND ? AND e.kind = ? "
            "ORDER BY u.seq DESC, u.hash LIMIT ?) ORDER BY hash",
            (session, record.seq - _RECENT_EVENTS, record.seq, record.payload.kind, _RECENT_BLOBS),
        )
        # They only suggest where to cut, so a damaged one does no harm.
        return [data.decode(errors="replace") for (data,) in rows if data and type(data) is bytes]

    def setting(self, name: str, first: str | None = None) -> str | None:
        """A value of the whole store. If it has none yet, `first` becomes it."""
        rows = self._run("SELECT value FROM settings WHERE name = ?", (name,))
        if rows or first is None:
            return rows[0][0] if rows else None
        self._run("INSERT INTO settings VALUES (?, ?) ON CONFLICT DO NOTHING", (name, first))
        return self.setting(name)

    def fingerprint(self, text: str, *, create: bool = True) -> str:
        """A hash that means nothing outside this store."""
        secret = self.setting("secret", os.urandom(32).hex() if create else None)
        return hmac.new((secret or "").encode(), text.encode(), "sha256").hexdigest()[:32]

    def copy(self, parent: int, last: int, name: str, now: float) -> None:
        """Starts the session `name` with the first `last` events of another."""
        child = self.create(name, now).id
        for table, columns in (("events", _COLUMNS), ("blob_uses", "seq, hash")):
            self._run(
                f"INSERT INTO {table} (session, {columns}) "
                f"SELECT ?, {columns} FROM {table} WHERE session = ? AND seq <= ?",
                (child, parent, last),
            )
        self._run(
            "INSERT INTO vault SELECT ?, placeholder, sealed FROM vault WHERE session = ?",
            (child, parent),
        )
        sql = "SELECT name, intent, events FROM write_keys WHERE session = ?"
        for key, intent, events in self._run(sql, (parent,)):
            if max(loads(events), default=0) <= last:
                self.keep_key(child, key, intent, loads(events))
        self._run(
            "UPDATE sessions SET parent = ?, forked_at = ?, head = ?, "
            "subject = (SELECT subject FROM sessions WHERE id = ?), "
            "tip = (SELECT checksum FROM events WHERE session = ? AND seq = ?) WHERE id = ?",
            (parent, last, last, parent, child, last, child),
        )

    def read(self, session: int, first: int, last: int) -> Iterator[Record]:
        """The events from `first` to `last`, a page at a time. A gap is an error."""
        for start in range(first, last + 1, _PAGE):
            wanted = range(start, min(start + _PAGE, last + 1))
            page = self._select(session, "seq BETWEEN ? AND ? ORDER BY seq", (start, wanted[-1]))
            self._expect(session, wanted, page)
            yield from page

    def pick(self, session: int, numbers: Collection[int]) -> dict[int, Record]:
        wanted, found = sorted(numbers), []
        for start in range(0, len(wanted), _PAGE):
            page = wanted[start : start + _PAGE]
            found += self._select(session, f"seq IN ({marks(page)})", page)
        self._expect(session, wanted, found)
        return {record.seq: record for record in found}

    def backwards(self, session: int, kinds: Sequence[str], last: int) -> Iterator[Record]:
        """Events of some kinds, newest first, read only as far as they are asked for."""
        where = f"kind IN ({marks(kinds)}) AND seq <= ? ORDER BY seq DESC LIMIT ?"
        size = 16
        while page := self._select(session, where, (*kinds, last, size)):
            yield from page
            last, size = page[-1].seq - 1, 64

    def amendments(self, session: int, last: int, after: int = 0) -> list[Record]:
        """The events up to `last` that change an earlier one's standing, in order."""
        if after:
            where = "seq > ? AND seq <= ? AND target + 0 IS NOT NULL ORDER BY seq"
            return self._select(session, where, (after, last))
        found = self._select(session, "target IS NOT NULL AND target <= ?", (last,))
        return sorted((r for r in found if r.seq <= last), key=lambda record: record.seq)

    def _select(self, session: int, where: str, values: Sequence[Any]) -> list[Record]:
        sql = f"SELECT {_COLUMNS} FROM events WHERE session = ? AND {where}"
        records = []
        for row in map(Row._make, self._run(sql, (session, *values))):
            try:
                records.append(from_row(row, self._blob))
            except ValueError as error:
                raise Damaged(self._place(session), row.seq, str(error)) from error
        return list(map(self._view, records)) if self._view else records

    def _expect(self, session: int, wanted: Sequence[int], found: list[Record]) -> None:
        if len(found) < len(wanted):
            missing = min(set(wanted) - {record.seq for record in found})
            raise Damaged(self._place(session), missing, "it is missing")

    def _place(self, session: int) -> str:
        names = self._run("SELECT name FROM sessions WHERE id = ?", (session,))
        return f"{self.database.name}: session {names[0][0] if names else session!r}"

    def _blob(self, name: str) -> bytes:
        rows = self._run("SELECT data FROM blobs WHERE hash = ?", (name,))
        if not rows or not isinstance(rows[0][0], bytes) or blob_hash(rows[0][0]) != name:
            raise ValueError(f"its content (blob {name[:12]}) is missing or damaged")
        return rows[0][0]

    def keyed(self, session: int, key: str) -> tuple[str, list[int]] | None:
        """The fingerprint and the events of the write that used `key`."""
        sql = "SELECT intent, events FROM write_keys WHERE session = ? AND name = ?"
        rows = self._run(sql, (session, key))
        return (rows[0][0], loads(rows[0][1])) if rows else None

    def keep_key(self, session: int, key: str, intent: str, events: Iterable[int]) -> None:
        values = (session, key, intent, dumps(list(events)).decode())
        self._run("INSERT INTO write_keys VALUES (?, ?, ?, ?)", values)

    def keep_snapshot(self, session: int, seq: int, data: bytes) -> None:
        """Only a session's newest two are kept. The caller is inside `database.writing`."""
        self._run(
            "INSERT INTO snapshots VALUES (?, ?, ?) "
            "ON CONFLICT (session, seq) DO UPDATE SET payload = excluded.payload",
            (session, seq, data),
        )
        second = "SELECT seq FROM snapshots WHERE session = ? ORDER BY seq DESC LIMIT 1 OFFSET 1"
        self._run(f"DELETE FROM snapshots WHERE session = ? AND seq < ({second})", (session,) * 2)

    def snapshots(self, session: int) -> list[tuple[int, bytes]]:
        """Each with the event that it was taken after, newest first."""
        sql = "SELECT seq, payload FROM snapshots WHERE session = ? ORDER BY seq DESC"
        return self._run(sql, (session,))

    def sessions(self, subject: str | None) -> list[tuple[str, str | None, int, int, int]]:
        """The name, subject, length and first and last write of each session, oldest first."""
        where, values = ("", ()) if subject is None else ("WHERE subject = ?", (subject,))
        sql = f"SELECT name, subject, head, created, updated FROM sessions {where} ORDER BY id"
        return self._run(sql, values)

    def newest_sessions(self, subject: str | None) -> Iterator[str]:
        """The names of a subject's sessions, read only as far as they are asked for."""
        order = f"ORDER BY id DESC {FIRST_ROWS}"
        sql = f"SELECT id, name FROM sessions WHERE subject = ? AND id < ? {order}"
        before = 2**63 - 1
        while page := self._run(sql, (subject, before, 8)):
            yield from (name for _, name in page)
            before = page[-1][0]
