"""The connection to a SQLite file: setting it up, and letting go of it when that is not safe."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from ..database import FORKED

MEMORY = ":memory:"


def result_code(error: sqlite3.Error) -> str:
    """The primary result code: SQLITE_BUSY for SQLITE_BUSY_RECOVERY."""
    return "_".join((getattr(error, "sqlite_errorname", None) or "").split("_")[:2])


class Link:
    """Callers hold `lock`."""

    def __init__(self, path: str, timeout: float) -> None:
        self.lock = threading.RLock()
        self._path = path if path == MEMORY else os.path.abspath(path)
        self._timeout = timeout
        self._connection: sqlite3.Connection | None = None
        self._mode = "rwc"
        self._frozen: object = None
        """How the file looked, if it was opened as one that cannot change."""
        self._refusal: str | None = None
        if path != MEMORY:
            with _forking:
                _files.add(self)

    @property
    def in_transaction(self) -> bool:
        return self._connection is not None and self._connection.in_transaction

    def connection(self) -> sqlite3.Connection:
        if self._frozen and not self.in_transaction and self._frozen != self._look():
            self._disconnect()
        if self._connection is None:
            if self._refusal:
                raise sqlite3.ProgrammingError(self._refusal)
            self._connection = self._connect()
            self._mode = "rw"  # A file that has since been removed must not start again, empty.
        return self._connection

    def _connect(self) -> sqlite3.Connection:
        self._frozen = None
        try:
            return self._open(f"mode={self._mode}")
        except sqlite3.Error as error:
            # A reader needs to make files beside the database, which a read-only folder forbids.
            # While there is no write-ahead log, the file is whole and can be read by itself.
            look = self._look()
            if result_code(error) not in ("SQLITE_READONLY", "SQLITE_CANTOPEN") or not look:
                raise
            self._frozen = look
            return self._open("mode=ro&immutable=1")

    def _look(self) -> tuple[int, int] | None:
        with suppress(OSError):
            if not os.path.exists(f"{os.path.realpath(self._path)}-wal"):
                status = os.stat(self._path)
                return status.st_mtime_ns, status.st_size
        return None

    def _open(self, options: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            MEMORY if self._path == MEMORY else f"{Path(self._path).as_uri()}?{options}",
            uri=True,
            timeout=self._timeout,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA synchronous = FULL")
            # Freed pages are zeroed from the first day, or erasure could not vouch for the file.
            connection.execute("PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def use_wal(self) -> None:
        # This pragma does not wait for a lock, and workers often open a new file all at once.
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                self.connection().execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.Error as error:
                if result_code(error) == "SQLITE_READONLY":  # A copy in another mode is readable.
                    return
                if result_code(error) != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """Inside it, nothing waits longer than this for another connection."""
        usual, connection = self._timeout, self.connection()
        ((milliseconds,),) = connection.execute("PRAGMA busy_timeout").fetchall()
        self._timeout = min(seconds, usual)
        try:
            connection.execute(
                f"PRAGMA busy_timeout = {min(self._timeout * 1000, milliseconds):.0f}"
            )
            yield
        finally:
            self._timeout = usual
            self.connection().execute(f"PRAGMA busy_timeout = {milliseconds}")

    def empty_wal(self) -> bool:
        """False if another connection still needs what is in the write-ahead log."""
        # This pragma waits for readers and writers, but not for another checkpoint.
        deadline = time.monotonic() + self._timeout
        while self.connection().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        return True

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def close(self) -> None:
        self._refusal = "the store is closed"
        self._disconnect()

    def pause(self) -> bool:
        """Disconnects until the next use. If it returns True, the caller must release `lock`."""
        if not self.lock.acquire(timeout=self._timeout):
            return False
        if not self.in_transaction:
            self._disconnect()
        return True

    def disown(self) -> None:
        """In a child process. Even closing the parent's connection could undo its transaction."""
        self.lock = threading.RLock()
        if self._connection is not None:
            _inherited.append(self._connection)
            self._connection = None
            self._refusal = FORKED


# A child inherits SQLite's record of its locks, but not the locks, and would corrupt the file even
# through a new connection. So no connection is open at a fork; each side reconnects when it needs.
_files: WeakSet[Link] = WeakSet()
_forking = threading.Lock()
_paused: list[Link] = []
_inherited: list[sqlite3.Connection] = []


def _before_fork() -> None:
    _forking.acquire()
    _paused.extend(link for link in list(_files) if link.pause())


def _in_parent() -> None:
    while _paused:
        _paused.pop().lock.release()
    _forking.release()


def _in_child() -> None:
    _paused.clear()
    for link in _files:
        link.disown()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
