"""Getting erased data out of the database's files, even if the first attempt is cut short.

Deleting a row leaves its bytes on disk, and a purge, which removes them, cannot be part of a
transaction. So the transaction that erases also adds a row to `settings` that says a purge is owed.
That row is deleted only after a purge that began later has finished.
"""

import secrets
from contextlib import suppress

from .._base.errors import StoreError
from .database import OWED, Database

UNFINISHED = (
    "erased data may still be in its files, because the clean-up after an erasure has not "
    "finished; run expire when no other connection is in the middle of a transaction "
    "(on Postgres, as the role that owns the tables)"
)


def owe(database: Database) -> None:
    """The caller is inside the transaction that erases."""
    database.run("INSERT INTO settings VALUES (?, '')", (f"purge {secrets.token_hex(8)}",))


def owed(database: Database) -> list[str]:
    return [name for (name,) in database.run(f"SELECT name FROM settings WHERE {OWED}")]


def pay(database: Database, *, wait: bool = True) -> bool:
    """Purges if that is owed. Returns whether nothing is owed any more."""
    debts = owed(database)

    def settle() -> None:
        for name in debts:
            database.run("DELETE FROM settings WHERE name = ?", (name,))

    return not debts or database.purge(settle, wait=wait)


def pay_if_free(database: Database) -> bool:
    """Like `pay`, for a caller that must neither wait for other connections nor fail."""
    with suppress(StoreError):
        return pay(database, wait=False)
    return False
