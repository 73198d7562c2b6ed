"""What the log needs from a database."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from .._base.errors import StoreError

SPAN = 1 << 32
"""More than a session has events, so that one number can name a session and a place in it."""
FIRST_ROWS = "LIMIT (SELECT CAST(? AS bigint))"
"""Postgres keeps no statistics on subjects, and takes each to have few sessions. With a plain limit
it would therefore sort them all, rather than read the first from an index."""
FORKED = "this process was forked in the middle of a transaction on the store"
OWED = "name LIKE 'purge %'"
"""Selects the rows of `settings` that say a purge is owed."""


class Words(Protocol):
    """Which of a session's messages have which terms: the one part with no portable SQL."""

    def has(self, place: int) -> bool: ...

    def put(self, place: int, terms: Sequence[str]) -> None:
        """Adds or replaces a message."""

    def drop(self, first: int) -> None:
        """Forgets the messages from a place on."""

    def frequency(self, term: str, most: int) -> int:
        """How many messages have the term, counting no further than `most`."""

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        """The newest places that have any of the terms, newest first."""

    def across(self, subject: str, terms: Sequence[str], most: int) -> list[int]:
        """Like `holding`, for all of a subject's sessions, as `session * SPAN + place`."""


class Database(Protocol):
    """A connection that any thread may use. Driver errors come out as `StoreError`."""

    name: str
    """How to call it in a message; never a password."""
    outdated: bool
    """It can only be read, so it has been left with only the first format's tables."""
    embedded: bool
    """It runs in this process, so a query never waits for a server or for a free connection."""

    def reading(self) -> AbstractContextManager[None]:
        """A transaction in which every read sees the same moment."""

    def writing(self, session: str | None) -> AbstractContextManager[None]:
        """A transaction that is the only writer of `session`. Nested, it is a savepoint.

        With None, it is the only writer of the whole store.
        """

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Runs one statement with `?` placeholders, and returns its rows."""

    def words(self, session: int) -> Words: ...

    def damage(self) -> list[str]:
        """What the database's own check of its files finds."""

    def purge(self, then: Callable[[], None], *, wait: bool) -> bool:
        """Removes what has been deleted from the database's files, and calls `then` if it did.

        Returns whether it did. Unless it may `wait`, it gives way to other connections.
        """

    def close(self) -> None: ...


def require_known(name: str, version: int, newest: int) -> None:
    if version > newest:
        raise StoreError(
            f"{name}: its format is version {version}, and this release of turnstate "
            f"reads up to {newest}; upgrade turnstate"
        )


def pool_of(subject: str) -> int:
    """What a subject's words are filed under. Two may share it, so it decides nothing by itself."""
    return int.from_bytes(hashlib.sha256(subject.encode(errors="replace")).digest()[:5])


def session_pool(database: Database, session: int) -> int | None:
    rows = database.run("SELECT subject FROM sessions WHERE id = ?", (session,))
    return pool_of(rows[0][0]) if rows and rows[0][0] else None


def marks(values: Sequence[object]) -> str:
    """A placeholder for each value."""
    return ", ".join("?" * len(values))
