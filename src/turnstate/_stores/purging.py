"""Getting erased data out of the database's files, even if the first attempt is cut short.

Deleting a row leaves its bytes on disk, and a purge, which removes them, cannot be part of a
transaction. So the transaction that erases also adds a row to `settings` that says a purge is owed.
That row is deleted only after a purge that began later has finished.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .._base.errors import StoreError
from .database import OWED, Database

UNFINISHED = (
    "erased data may still be in its files, because the clean-up after an erasure has not "
    "finished; run expire when no other connection is in the middle of a transaction "
    "(on Postgres, as the role that owns the tables)"
)


class Purges:
    """What one open store knows of the purges that its database is owed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._under_way: set[str] = set()
        self._paid = False

    @contextmanager
    def erasing(self) -> Iterator[Callable[[], object]]:
        """Goes around an erasure and its `pay`. Its transaction calls what this gives, to owe."""
        name = f"purge {secrets.token_hex(8)}"
        self._under_way.add(name)
        try:
            yield lambda: self._database.run("INSERT INTO settings VALUES (?, '')", (name,))
        finally:
            self._under_way.discard(name)

    def _owed(self) -> set[str]:
        return {name for (name,) in self._database.run(f"SELECT name FROM settings WHERE {OWED}")}

    def is_overdue(self) -> bool:
        """Whether one is owed that no other thread is about to pay."""
        # The second look leaves out any that was paid just after the first.
        return bool((self._owed() - self._under_way) & self._owed())

    def pay(self, *, wait: bool = True) -> None:
        """Purges if that is owed."""
        self._paid = False
        debts = self._owed()

        def settle() -> None:
            for name in debts:
                self._database.run("DELETE FROM settings WHERE name = ?", (name,))

        self._paid = not debts or self._database.purge(settle, wait=wait)

    def pay_if_free(self) -> None:
        """For opening and closing, which must neither wait for other connections nor fail."""
        # Only a known debt is worth a call to a server, which may have gone away.
        if self._database.embedded or not self._paid:
            with suppress(StoreError):
                self.pay(wait=False)
