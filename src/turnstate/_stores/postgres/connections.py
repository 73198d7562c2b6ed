"""Where a connection comes from: a URL, the application's pool, or its one connection."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Protocol

import psycopg
from psycopg.pq import TransactionStatus

Connection = psycopg.Connection[Any]

_MOST_CONNECTIONS = 10


class ConnectionSource(Protocol):
    def lend(self) -> AbstractContextManager[Connection]:
        """A connection that no other thread is using."""

    def close(self) -> None:
        """Closes only what was opened here."""


def is_idle(connection: Connection) -> bool:
    return connection.pgconn.transaction_status == TransactionStatus.IDLE


def _is_alive(connection: Connection) -> bool:
    """Notices, without a round trip, that the server has hung up."""
    try:
        connection.pgconn.consume_input()  # Its farewell,
        connection.pgconn.consume_input()  # and then the end of the stream.
    except psycopg.OperationalError:
        return False
    return not connection.closed


@contextmanager
def autocommitting(connection: Connection) -> Iterator[None]:
    """Keeps psycopg from beginning a transaction of its own on an idle connection."""
    if connection.autocommit or not is_idle(connection):
        yield
        return
    connection.autocommit = True
    try:
        yield
    finally:
        with suppress(psycopg.Error):  # It is broken, and the error on its way says so.
            connection.autocommit = False


class FromUrl:
    """Connects when it has to, in the caller's thread.

    psycopg's pool connects in the background, so a wrong password or a stopped server would show
    only as a timeout, and its threads would not survive a fork.
    """

    def __init__(self, settings: dict[str, Any], timeout: float) -> None:
        defaults = {"fallback_application_name": "turnstate", "connect_timeout": int(timeout) + 2}
        self._settings: dict[str, Any] = defaults | settings | {"client_encoding": "UTF8"}
        self._timeout = timeout
        self._closed = False
        self._pid = 0
        self._adopt()

    def _adopt(self) -> None:
        """Leaves a parent process its sockets, which psycopg does not close from a child."""
        if self._pid != os.getpid():
            self._idle: list[Connection] = []
            self._places = threading.Semaphore(_MOST_CONNECTIONS)
            self._pid = os.getpid()

    @contextmanager
    def lend(self) -> Iterator[Connection]:
        self._adopt()
        if not self._places.acquire(timeout=self._timeout):
            raise psycopg.OperationalError(
                f"all {_MOST_CONNECTIONS} connections have been in use for too long; "
                "open the store with a larger pool"
            )
        try:
            connection = self._take()
            try:
                yield connection
            finally:
                if is_idle(connection) and not self._closed:
                    self._idle.append(connection)
                elif self._pid == os.getpid():
                    connection.close()
        finally:
            self._places.release()

    def _take(self) -> Connection:
        with suppress(IndexError):
            while not _is_alive(connection := self._idle.pop()):
                connection.close()
            return connection
        return psycopg.connect(autocommit=True, **self._settings)

    def close(self) -> None:
        self._adopt()
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


class FromPool:
    def __init__(self, pool: Any, timeout: float) -> None:
        self._pool = pool
        # With no time at all, the pool refuses even a connection that is free.
        self._timeout = max(timeout, 0.01)

    @contextmanager
    def lend(self) -> Iterator[Connection]:
        while not _is_alive(connection := self._pool.getconn(self._timeout)):
            self._pool.putconn(connection)  # The pool replaces it.
        try:
            with autocommitting(connection):
                yield connection
        finally:
            self._pool.putconn(connection)

    def close(self) -> None:
        pass


class FromConnection:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()

    @contextmanager
    def lend(self) -> Iterator[Connection]:
        with self._lock:
            yield self._connection

    def close(self) -> None:
        pass
