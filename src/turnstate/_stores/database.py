"""What the log needs from a database."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from .._base.errors import StoreError

SPAN = 1 << 32
"""More than a session has events, so that one number can name a session and a place in it."""
FORKED = "this process was forked in the middle of a transaction on the store"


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

    def across(self, sessions: Sequence[int], terms: Sequence[str], most: int) -> list[int]:
        """Like `holding`, for these sessions in place of its own, as `session * SPAN + place`."""


class Database(Protocol):
    """A connection that any thread may use. Driver errors come out as `StoreError`."""

    name: str
    """How to call it in a message; never a password."""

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

    def purge(self) -> None:
        """Removes what has been deleted from the database's files. No transaction is open."""

    def close(self) -> None: ...


def require_known(name: str, version: int, newest: int) -> None:
    if version > newest:
        raise StoreError(
            f"{name}: its format is version {version}, and this release of turnstate "
            f"reads up to {newest}; upgrade turnstate"
        )


def marks(values: Sequence[object]) -> str:
    """A placeholder for each value."""
    return ", ".join("?" * len(values))
