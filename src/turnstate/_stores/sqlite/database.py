"""A store in one SQLite file."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from ..._base.errors import StoreError
from ..database import Words, require_known
from .connection import Link, result_code
from .schema import APPLICATION_ID, MIGRATIONS
from .words import SQLiteWords

_MOMENT = 0.1
"""Seconds that are enough for another connection's ordinary read or write."""
_ADVICE = {
    "SQLITE_BUSY": "another connection has held its lock for too long",
    "SQLITE_CANTOPEN": "the file cannot be opened; check its folder and permissions",
    "SQLITE_CORRUPT": "the file is damaged; `turnstate verify` locates the damage",
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "the disk cannot be read or written, and may be full",
    "SQLITE_NOTADB": "it is not a turnstate store",
    "SQLITE_READONLY": "the file or its folder is read-only",
}


class SQLite:
    """One connection, which threads take in turn; SQLite has one writer in any case."""

    embedded = True

    def __init__(self, path: str, *, create: bool, timeout: float) -> None:
        self.name = path
        self.outdated = False
        if not create and not os.path.exists(path):
            raise StoreError(f"{path}: there is no such store")
        if path != ":memory:" and os.path.isdir(path):
            raise StoreError(f"{path}: it is a folder; give the path of a file")
        self._link = Link(path, timeout)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _prepare(self, create: bool) -> None:
        # Look before changing anything: someone else's database must be left as it was.
        with self.reading():
            version = self._version()
        if version == 0 and not create:
            raise StoreError(f"{self.name}: it is not a turnstate store")
        try:
            with self._link.lock:
                self._link.use_wal()
        except sqlite3.Error as error:
            raise self._translate(error) from error
        if version < len(MIGRATIONS):
            try:
                self._migrate()
            except StoreError as error:
                # Reading needs only the first format's tables, so a read-only file still opens.
                cause = error.__cause__
                code = result_code(cause) if isinstance(cause, sqlite3.Error) else None
                if not version or code != "SQLITE_READONLY":
                    raise
                self.outdated = True

    def _migrate(self) -> None:
        with self.writing(None):
            for step in MIGRATIONS[self._version() :]:
                for statement in step:
                    self.run(statement)
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        ours = self.run("PRAGMA application_id")[0][0] == APPLICATION_ID
        version: int = self.run("PRAGMA user_version")[0][0]
        if not ours and (version or self.run("SELECT 1 FROM sqlite_master LIMIT 1")):
            raise StoreError(f"{self.name}: it is a SQLite database, but not a turnstate store")
        require_known(self.name, version, len(MIGRATIONS))
        return version

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN")

    def writing(self, session: str | None) -> AbstractContextManager[None]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._link.lock:
            nested = self._link.in_transaction
            try:
                self.run("SAVEPOINT nested" if nested else begin)
                yield
                self.run("RELEASE nested" if nested else "COMMIT")
            except BaseException:
                # After some faults, such as a full disk, SQLite has already rolled back.
                if self._link.in_transaction:
                    self.run("ROLLBACK TO nested" if nested else "ROLLBACK")
                    if nested:
                        self.run("RELEASE nested")
                raise

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._link.lock:
            try:
                return self._link.connection().execute(sql, values).fetchall()
            except sqlite3.Error as error:
                raise self._translate(error) from error
            except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes.
                raise StoreError(f"{self.name}: the file's schema is damaged") from error

    def stream(self, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        """Every row, without holding them all. The caller is inside a transaction."""
        try:
            yield from self._link.connection().execute(f"SELECT {columns} FROM {table}")
        except sqlite3.Error as error:
            raise self._translate(error) from error

    def _translate(self, error: sqlite3.Error) -> StoreError:
        advice = _ADVICE.get(result_code(error))
        return StoreError(f"{self.name}: {advice} ({error})" if advice else f"{self.name}: {error}")

    def words(self, session: int) -> Words:
        return SQLiteWords(self, session)

    def damage(self) -> list[str]:
        return [line for (line,) in self.run("PRAGMA integrity_check") if line != "ok"]

    def purge(self, then: Callable[[], None], *, wait: bool) -> bool:
        link = self._link
        try:
            with link.lock, nullcontext() if wait else link.waiting(_MOMENT):
                # While a reader is there, a rewrite would only add a copy of the file to the WAL.
                if link.in_transaction or not (wait or link.empty_wal()):
                    return False
                # The index keeps deleted words until it is rebuilt, and a page keeps old bytes in
                # its unused space until the file is written afresh.
                self.run("INSERT INTO search_words (search_words) VALUES ('rebuild')")
                self.run("VACUUM")
                if not link.empty_wal():
                    raise StoreError(
                        f"{self.name}: the data is erased, but a reader is keeping old pages in "
                        "the write-ahead log; once it has finished, they go at the next expire or "
                        "erase, or when the store is opened or closed"
                    )
                then()
                return True
        except sqlite3.Error as error:
            raise self._translate(error) from error

    def close(self) -> None:
        with self._link.lock:
            self._link.close()
