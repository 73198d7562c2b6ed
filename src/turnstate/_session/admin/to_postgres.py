"""Moving a store from SQLite to Postgres."""

import time
from contextlib import closing
from typing import NamedTuple

from ..._base.errors import InvalidInput, StoreError
from ..._base.extras import extra
from ..._stores.copy_rows import copy_rows
from ..._stores.log import Log
from ..._stores.opening import is_postgres_url
from ..._stores.sqlite.database import SQLite
from .verify import verify

_TIMEOUT = 30


class Copied(NamedTuple):
    sessions: int
    events: int


def move(path: str, url: str) -> Copied:
    """In one transaction, once every request has replayed. The file stays."""
    if "://" in path or not is_postgres_url(url):
        raise InvalidInput("the source must be a SQLite file, and the target a postgresql:// URL")
    with extra("postgres"):
        from ..._stores.postgres.database import Postgres
    with closing(SQLite(path, create=False, timeout=_TIMEOUT)) as source:
        commits = source.run("PRAGMA data_version")
        # Replaying is far quicker here than over a connection, and the copy is compared by row.
        _require_sound(path, [str(problem) for problem in verify(Log(source), time.time)])
        with (
            closing(Postgres(url, None, create=True, timeout=_TIMEOUT)) as target,
            target.writing(None),
        ):
            with source.reading():
                copy_rows(source, target)
            if source.run("PRAGMA data_version") != commits:
                raise StoreError(f"{path}: it is being written to; stop its writers, and move it")
            lengths = [row[2] for row in Log(target).sessions(None)]
    return Copied(len(lengths), sum(lengths))


def _require_sound(path: str, problems: list[str]) -> None:
    if problems:
        raise StoreError(f"{path}: nothing was moved, because it is damaged: {problems[0]}")
