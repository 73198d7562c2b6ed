"""What the log needs from a database."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol


class Database(Protocol):
    """A connection that any thread may use. Driver errors come out as `StoreError`."""

    name: str
    """How to call it in a message; never a password."""

    def reading(self) -> AbstractContextManager[None]:
        """A transaction in which every read sees the same moment."""

    def writing(self, session: str | None) -> AbstractContextManager[None]:
        """A transaction that is the only writer of `session`. Nested, it is a savepoint."""

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Runs one statement with `?` placeholders, and returns its rows."""

    def damage(self) -> list[str]:
        """What the database's own check of its files finds."""

    def purge(self) -> None:
        """Removes what has been deleted from the database's files. No transaction is open."""

    def close(self) -> None: ...
