"""Choosing the database for what the application names."""

import os
import re
from typing import Any, Protocol

from .._base.errors import InvalidInput
from .._base.extras import extra
from .database import Database
from .sqlite.database import SQLite


class _Connection(Protocol):
    @property
    def pgconn(self) -> Any: ...


class _Pool(Protocol):
    def getconn(self) -> Any: ...


Where = str | os.PathLike[str] | _Connection | _Pool
"""A path, a URL, or psycopg's connection or pool, which cannot be named where it is absent."""


_CONNINFO = re.compile(r"\s*(dbname=|\w+=.*\s(dbname|host|password|port|user)=)")


def is_postgres_url(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))


def without_password(url: str) -> str:
    if not is_postgres_url(url):
        return f"{url.partition('://')[0]}://..."
    with extra("postgres"):
        from .postgres import address
    return address.describe(*address.parse(url))


def open_database(where: Where, schema: str | None, *, create: bool, timeout: float) -> Database:
    text = os.fspath(where) if isinstance(where, str | os.PathLike) else None
    if not hasattr(where, "pgconn") and not hasattr(where, "getconn"):
        if not isinstance(text, str) or not text or "\0" in text:
            # It is not quoted, since it may hold a password.
            raise InvalidInput(
                "a store is a file's path, ':memory:', or a Postgres URL, pool or connection; "
                f"this {type(where).__name__} is none of them"
            )
        if _CONNINFO.match(text):
            # As a path, it would make a SQLite file with the password in its name.
            raise InvalidInput(
                "Postgres takes a URL, postgresql://user:password@host:port/database, "
                "and not libpq's keywords"
            )
        if "://" not in text:
            if schema is not None:
                raise InvalidInput("schema= is for Postgres, and this store is a SQLite file")
            return SQLite(text, create=create, timeout=timeout)
        if not is_postgres_url(text):
            scheme = text.partition("://")[0]
            raise InvalidInput(f"{scheme}:// stores are not supported; use a path or postgresql://")
    with extra("postgres"):
        from .postgres.database import Postgres
    return Postgres(text or where, schema, create=create, timeout=timeout)
