"""The words index in SQLite, on FTS5."""

from collections.abc import Sequence

from ..._base.caching import read_once
from ..._base.data import loads
from ..database import SPAN, Database, pool_of, session_pool


class SQLiteWords:
    """Every term is stored behind a number for its subject, or if it has none, for its session.

    These then share no list of postings, so the size of one does not slow another.
    """

    def __init__(self, database: Database, session: int) -> None:
        self._database, self._run = database, database.run
        self._session = session
        self._base = session * SPAN
        self._rows = self._base, self._base + SPAN - 1

    @read_once
    def _prefix(self) -> str:
        pool = session_pool(self._database, self._session)
        return f"{self._session}x" if pool is None else _pooled(pool)

    def has(self, place: int) -> bool:
        return bool(self._run("SELECT 1 FROM search_words WHERE rowid = ?", (self._base + place,)))

    def put(self, place: int, terms: Sequence[str]) -> None:
        self._run(
            "INSERT OR REPLACE INTO search_words (rowid, terms) VALUES (?, ?)",
            (self._base + place, " ".join(self._prefix + term for term in terms)),
        )

    def drop(self, first: int) -> None:
        rows = (self._base + first, self._base + SPAN - 1)
        self._run("DELETE FROM search_words WHERE rowid BETWEEN ? AND ?", rows)

    def frequency(self, term: str, most: int) -> int:
        rows = "SELECT 1 FROM search_words(?) WHERE rowid BETWEEN ? AND ? LIMIT ?"
        sql = f"SELECT count(*) FROM ({rows})"
        count: int = self._run(sql, (_any_of(self._prefix, [term]), *self._rows, most))[0][0]
        return count

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        return self._newest(_any_of(self._prefix, terms), *self._rows, most)

    def across(self, subject: str, terms: Sequence[str], most: int) -> list[int]:
        return self._newest(_any_of(_pooled(pool_of(subject)), terms), 0, 2**63 - 1, most)

    def _newest(self, match: str, first: int, last: int, most: int) -> list[int]:
        # One row of JSON crosses into Python much faster than a row for each place.
        sql = (
            "SELECT json_group_array(place) FROM (SELECT rowid - ? AS place FROM search_words(?) "
            "WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)"
        )
        places: list[int] = loads(self._run(sql, (first, match, first, last, most))[0][0])
        return places


def _pooled(pool: int) -> str:
    return f"s{pool:010x}"


def _any_of(prefix: str, terms: Sequence[str]) -> str:
    return " OR ".join(f'"{prefix}{term}"' for term in terms)
