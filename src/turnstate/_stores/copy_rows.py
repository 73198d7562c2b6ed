"""Copying every row of a SQLite store into Postgres, and checking that each arrived."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .._base.errors import Conflict, StoreError
from .share_index import list_all
from .sqlite.database import SQLite

if TYPE_CHECKING:
    from .postgres.database import Postgres

# All but the search index, which the first search of each session builds again.
MOVED = (
    "sessions",
    "events",
    "blobs",
    "blob_uses",
    "write_keys",
    "shares",
    "share_index",
    "snapshots",
    "settings",
    "vault",
    "erasures",
    "callers",
    "clues",
)


def copy_rows(source: SQLite, target: "Postgres") -> None:
    """The caller is reading `source`, and is the only writer of `target`."""
    if any(target.run(f"SELECT 1 FROM {table} LIMIT 1") for table in MOVED):
        raise Conflict(f"{target.name}: the store is already in use; move into a new schema")
    for table in MOVED:
        columns = ", ".join(row[1] for row in source.run(f"PRAGMA table_info({table})"))
        if not columns:  # A read-only file stays in its older format.
            continue
        target.load(table, columns, source.stream(table, columns))
        if _digest(source.stream(table, columns)) != _digest(target.stream(table, columns)):
            raise StoreError(f"{target.name}: its copy of {table} differs; nothing was moved")
    if source.outdated:
        list_all(target)
    for (last,) in source.run("SELECT seq FROM sqlite_sequence WHERE name = 'sessions'"):
        target.number_sessions_after(last)


def _digest(rows: Iterable[Sequence[Any]]) -> int:
    """The same for the same rows in any order."""
    return sum(int.from_bytes(hashlib.sha256(repr(row).encode()).digest()) for row in rows)
