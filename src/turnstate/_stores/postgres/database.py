"""A store in one Postgres schema.

Nothing here outlasts a transaction: no search path, no prepared statement, no session's lock. So
it works behind a pooler, and leaves the application's connection as it found it.
"""

import hashlib
import itertools
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.rows import tuple_row

from ..._base.errors import InvalidInput, StoreError
from ..database import FORKED, Words, require_known
from . import address
from .connections import (
    Connection,
    ConnectionSource,
    FromConnection,
    FromPool,
    FromUrl,
    autocommitting,
    is_idle,
)
from .schema import MIGRATIONS, TABLES
from .vacuuming import vacuum
from .words import PostgresWords

_ADVICE = {
    "25006": "the database is read-only",
    "25P02": "the application's transaction has failed, and must be rolled back first",
    "40P01": "two transactions waited for each other, and this one gave way; try it again",
    "42501": "the role lacks a privilege",
    "53100": "the server's disk is full",
    "55P03": "another connection has held its lock for too long",
    "XX001": "the database is damaged",
    "XX002": "an index is damaged",
}
_TABLE = re.compile(rf"\b(FROM|INTO|JOIN|UPDATE) ({'|'.join(TABLES)})\b")
_FAILED = psycopg.pq.TransactionStatus.INERROR
_UNDO = "ROLLBACK TO turnstate; RELEASE turnstate"


class _Thread(threading.local):
    """What one thread is in the middle of."""

    cursor: psycopg.RawCursor[Any] | None = None
    pid = 0
    """The process that took the cursor."""
    depth = 0
    alone = False
    """It has excluded every other writer."""
    writes = 0


class Postgres:
    embedded = False

    def __init__(self, where: object, schema: str | None, *, create: bool, timeout: float) -> None:
        self._thread = _Thread()
        self._closed = False
        self._patience = f"SET LOCAL lock_timeout = {int(min(max(timeout * 1000, 1), 2**31 - 1))}"
        self._source, settings, in_url = _source_of(where, timeout)
        self._schema = address.schema_of(schema, in_url)
        self._quoted = f'"{self._schema}"'
        self.name = address.describe(settings, self._schema)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _prepare(self, create: bool) -> None:
        sql = "SELECT current_setting('server_encoding'), current_setting('client_encoding')"
        if self.run(sql) != [("UTF8", "UTF8")]:
            raise StoreError(f"{self.name}: the database and the connection must both be UTF8")
        version = self._version()
        if version == 0 and not create:
            raise StoreError(f"{self.name}: there is no such store")
        # Reading needs only the first format's tables, so a reader can open an older store.
        self.outdated = 0 < version < len(MIGRATIONS) and self._only_reads()
        if version < len(MIGRATIONS) and not self.outdated:
            with self.writing(None):
                # IF NOT EXISTS would need the right to create schemas even when it does exist.
                if not self.run("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self._schema,)):
                    self._execute(f"CREATE SCHEMA {self._quoted}")
                for done in range(self._version(), len(MIGRATIONS)):
                    self._execute(";".join(MIGRATIONS[done]).replace("{s}", self._quoted))
                    self.run("INSERT INTO turnstate_format VALUES (?)", (done + 1,))

    def _only_reads(self) -> bool:
        sql = (
            "SELECT current_setting('transaction_read_only') = 'on' "
            "OR NOT has_table_privilege(?, 'INSERT')"
        )
        return bool(self.run(sql, (f"{self._quoted}.events",))[0][0])

    def _version(self) -> int:
        sql = (
            "SELECT bool_or(relname = 'turnstate_format') FROM pg_class "
            "WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ?)"
        )
        ours = self.run(sql, (self._schema,))[0][0]
        if ours is None:
            return 0
        if not ours:
            raise StoreError(
                f"{self.name}: the schema has tables, but is not a turnstate store; "
                "give turnstate a schema of its own"
            )
        version: int = self.run("SELECT max(version) FROM turnstate_format")[0][0] or 0
        require_known(self.name, version, len(MIGRATIONS))
        return version

    @contextmanager
    def _holding(self) -> Iterator[Connection]:
        """Keeps one connection for this thread. The driver's errors in lending it become ours."""
        thread = self._thread
        if thread.cursor is not None:
            yield thread.cursor.connection
            return
        if self._closed:
            raise StoreError(f"{self.name}: the store is closed")
        try:
            with self._source.lend() as connection:
                thread.cursor = psycopg.RawCursor(connection, row_factory=tuple_row)
                thread.pid = os.getpid()
                try:
                    yield connection
                finally:
                    thread.cursor = None
        except psycopg.Error as error:
            raise self._translate(error) from error

    def _execute(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        cursor = self._thread.cursor
        assert cursor is not None
        if self._thread.pid != os.getpid():
            raise StoreError(f"{self.name}: {FORKED}")
        if cursor.connection.pgconn.pipeline_status:  # Every query would seem to have no rows.
            raise StoreError(f"{self.name}: the connection is in pipeline mode; end that first")
        try:
            result = cursor.execute(sql, values or None, prepare=False).pgresult
            return cursor.fetchall() if result and result.nfields else []
        except psycopg.Error as error:
            raise self._translate(error, committing=sql == "COMMIT") from error

    def _translate(self, error: psycopg.Error, *, committing: bool = False) -> StoreError:
        cause = " ".join((error.diag.message_primary or str(error)).split())
        advice, cursor = _ADVICE.get(error.sqlstate or ""), self._thread.cursor
        if cursor is not None and cursor.connection.closed:
            advice = "the connection was lost"
            if committing:
                advice += " during a commit, which may have landed; a retry with key= is safe"
        return StoreError(f"{self.name}: {advice} ({cause})" if advice else f"{self.name}: {cause}")

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        sql = _in_dialect(sql, self._quoted)
        if self._thread.depth:
            return self._execute(sql, values)
        with self._holding() as connection, autocommitting(connection):
            return self._execute(sql, values)

    @contextmanager
    def reading(self) -> Iterator[None]:
        thread = self._thread
        with self._holding() as connection:
            if thread.depth:
                yield
            elif is_idle(connection):
                with autocommitting(connection), self._between("REPEATABLE READ"):
                    yield
            else:
                # The application's transaction may have no snapshot. A log that only grows needs
                # none, so it is enough to hold off erasure until the savepoint is undone.
                writes = thread.writes
                with self._savepoint():
                    self._lock_as_guest(self._lock(None, shared=True), writing=False)
                    yield
                    if thread.writes == writes:
                        self._execute("ROLLBACK TO turnstate")

    @contextmanager
    def writing(self, session: str | None) -> Iterator[None]:
        thread = self._thread
        locks = self._lock(None, shared=session is not None)
        locks += "" if session is None else f"; {self._lock(session)}"
        alone = thread.alone
        thread.writes += 1
        with self._holding() as connection:
            idle = is_idle(connection)
            # Like any statement, an event waits for the commit of a connection that lacks
            # autocommit. Work on the whole store does not: it would stop every writer meanwhile.
            own = idle and (connection.autocommit or session is None)
            guest = not own and not thread.depth
            with (
                autocommitting(connection) if own else nullcontext(),
                self._between("READ COMMITTED", locks) if own else self._savepoint(begins=idle),
            ):
                if guest:
                    self._lock_as_guest(locks, writing=True)
                elif not own and not alone:  # An import would fill the server's table of locks.
                    self._lock_as_guest(locks, writing=False)
                thread.alone = alone or session is None
                try:
                    yield
                finally:
                    thread.alone = alone

    def _lock(self, session: str | None, *, shared: bool = False) -> str:
        """The statement that locks a session, or the store. Every writer shares the latter."""
        name = f"turnstate {self._schema}" + ("" if session is None else f" {session}")
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) >> 1
        return f"SELECT pg_advisory_xact_lock{'_shared' * shared}({key})"

    def _lock_as_guest(self, locks: str, *, writing: bool) -> None:
        """Takes locks in a transaction that is under way, and puts its settings back."""
        ((isolation, patience),) = self._execute(
            "SELECT current_setting('transaction_isolation'), "
            "quote_literal(current_setting('lock_timeout'))"
        )
        # An older snapshot would hide what was written or erased while we waited for the lock.
        if writing and isolation not in ("read committed", "read uncommitted"):
            raise StoreError(
                f"{self.name}: a write can join only a READ COMMITTED transaction, "
                f"and this one is {isolation.upper()}"
            )
        self._execute(f"{self._patience}; {locks}; SET LOCAL lock_timeout = {patience}")

    def _between(self, isolation: str, locks: str = "") -> AbstractContextManager[None]:
        begin = f"BEGIN ISOLATION LEVEL {isolation}; {self._patience}; {locks}"
        return self._bracket(begin, "COMMIT", "ROLLBACK")

    def _savepoint(self, *, begins: bool = False) -> AbstractContextManager[None]:
        """`begins` says that psycopg will begin the application's transaction for it."""
        undo = "ROLLBACK" if begins else _UNDO
        return self._bracket("SAVEPOINT turnstate", "RELEASE turnstate", undo)

    @contextmanager
    def _bracket(self, begin: str, end: str, undo: str) -> Iterator[None]:
        thread, begun = self._thread, False
        thread.depth += 1
        try:
            self._execute(begin)
            begun = True
            yield
            # Postgres answers the COMMIT of a failed transaction by quietly rolling it back.
            assert thread.cursor is not None
            if thread.cursor.connection.pgconn.transaction_status == _FAILED:
                raise StoreError(f"{self.name}: a statement failed, and nothing was written")
            self._execute(end)
        except BaseException:
            if begun or undo != _UNDO:  # Otherwise it would undo an outer savepoint.
                with suppress(StoreError):  # A lost connection has rolled back by itself.
                    self._execute(undo)
            raise
        finally:
            thread.depth -= 1

    def words(self, session: int) -> Words:
        return PostgresWords(self, session)

    def load(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
        """Adds many rows quickly. The caller is inside `writing`."""
        with self._copy(f"COPY {self._quoted}.{table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def stream(self, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        """Every row, without holding them all. The caller is inside a transaction."""
        self.run(f"SELECT {columns} FROM {table} LIMIT 0")
        assert self._thread.cursor is not None
        types = [column.type_code for column in self._thread.cursor.description or ()]
        with self._copy(f"COPY {self._quoted}.{table} ({columns}) TO STDOUT") as copy:
            copy.set_types(types)
            yield from copy.rows()

    @contextmanager
    def _copy(self, sql: str) -> Iterator[psycopg.Copy]:
        assert self._thread.cursor is not None
        try:
            with self._thread.cursor.copy(sql) as copy:
                yield copy
        except psycopg.Error as error:
            raise self._translate(error) from error

    def number_sessions_after(self, last: int) -> None:
        sequence = "pg_get_serial_sequence(?, 'id')"
        self.run(f"SELECT setval({sequence}, ?, false)", (f"{self._quoted}.sessions", last + 1))

    def damage(self) -> list[str]:
        return []  # Only the server's own tools can check its files.

    def purge(self, then: Callable[[], None], *, wait: bool) -> bool:
        with self._holding() as connection:
            # VACUUM cannot run in the application's transaction.
            if not is_idle(connection) or self._only_reads():
                return False
            tables = [f"{self._quoted}.{table}" for table in TABLES]
            if done := vacuum(self.run, tables, wait=wait):
                then()
            return done

    def close(self) -> None:
        self._closed = True
        self._source.close()


def _source_of(
    where: object, timeout: float
) -> tuple[ConnectionSource, dict[str, Any], str | None]:
    """With the settings that name it, and the schema that a URL asks for."""
    if isinstance(where, str):
        settings, schema = address.parse(where)
        return FromUrl(settings, timeout), settings, schema
    if isinstance(where, psycopg.Connection):
        if where.closed:
            raise StoreError("the Postgres connection is closed")
        return FromConnection(where), where.info.get_parameters(), None
    pools = sys.modules.get("psycopg_pool")
    if pools and isinstance(where, pools.ConnectionPool):
        settings = address.parse(where.conninfo)[0] if isinstance(where.conninfo, str) else {}
        return FromPool(where, timeout), settings, None
    raise InvalidInput(
        f"a store takes psycopg's Connection or ConnectionPool, not {type(where).__name__}"
    )


@lru_cache(maxsize=2048)
def _in_dialect(sql: str, schema: str) -> str:
    """The shared SQL with its tables in our schema, and its placeholders numbered."""
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", _TABLE.sub(rf"\1 {schema}.\2", sql))
