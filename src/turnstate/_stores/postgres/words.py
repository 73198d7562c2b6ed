"""The words index in Postgres: a row for each term of each message."""

from collections.abc import Sequence

from ..._base.caching import read_once
from ..database import FIRST_ROWS, SPAN, Database, pool_of, session_pool

_EVERY_MESSAGE = ""
"""A term that each message has, so that one without words still has a row."""


class PostgresWords:
    def __init__(self, database: Database, session: int) -> None:
        self._database, self._run = database, database.run
        self._session = session

    @read_once
    def _pool(self) -> int | None:
        return session_pool(self._database, self._session)

    def has(self, place: int) -> bool:
        sql = "SELECT 1 FROM search_words WHERE session = ? AND term = ? AND place = ?"
        return bool(self._run(sql, (self._session, _EVERY_MESSAGE, place)))

    def put(self, place: int, terms: Sequence[str]) -> None:
        key = (self._session, place)
        self._run("DELETE FROM search_words WHERE session = ? AND place = ?", key)
        self._run(
            "INSERT INTO search_words (session, place, pool, term) "
            "SELECT ?, ?, ?::bigint, unnest(?::text[])",
            (*key, self._pool, list({_EVERY_MESSAGE, *terms})),
        )

    def drop(self, first: int) -> None:
        sql = "DELETE FROM search_words WHERE session = ? AND place >= ?"
        self._run(sql, (self._session, first))

    def frequency(self, term: str, most: int) -> int:
        rows = "SELECT 1 FROM search_words WHERE session = ? AND term = ? LIMIT ?"
        sql = f"SELECT count(*) FROM ({rows}) AS found"
        count: int = self._run(sql, (self._session, term, most))[0][0]
        return count

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        # The newest of each term first, so that a common term's older rows are never read.
        newest = "ORDER BY place DESC LIMIT ?"
        each = f"SELECT place FROM search_words WHERE session = ? AND term = wanted {newest}"
        rows = f"SELECT DISTINCT place FROM unnest(?::text[]) AS wanted, LATERAL ({each}) AS found"
        values = (list(terms), self._session, most, most)
        places: list[int] = self._run(f"SELECT ARRAY({rows} {newest})", values)[0][0]
        return places

    def across(self, subject: str, terms: Sequence[str], most: int) -> list[int]:
        each = (
            f"SELECT session * {SPAN} + place AS key FROM search_words "
            f"WHERE pool = ? AND term = wanted ORDER BY session DESC, place DESC {FIRST_ROWS}"
        )
        rows = f"SELECT DISTINCT key FROM unnest(?::text[]) AS wanted, LATERAL ({each}) AS found"
        values = (list(terms), pool_of(subject), most, most)
        places: list[int] = self._run(f"SELECT ARRAY({rows} ORDER BY 1 DESC LIMIT ?)", values)[0][0]
        return places
