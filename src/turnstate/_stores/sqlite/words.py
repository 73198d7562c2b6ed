"""The words index in SQLite, on FTS5."""

from collections.abc import Sequence

from ..._base.data import loads
from ..database import SPAN, Database


class SQLiteWords:
    """Every term is stored behind its session's id.

    Sessions then share no list of postings, so the size of one does not slow another.
    """

    def __init__(self, database: Database, session: int) -> None:
        self._run = database.run
        self._prefix = f"{session}x"
        self._base = session * SPAN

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

    def _any_of(self, terms: Sequence[str]) -> str:
        return " OR ".join(f'"{self._prefix}{term}"' for term in terms)

    def frequency(self, term: str, most: int) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM search_words(?) LIMIT ?)"
        count: int = self._run(sql, (self._any_of([term]), most))[0][0]
        return count

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        return self._newest(self._any_of(terms), self._base, most)

    def across(self, sessions: Sequence[int], terms: Sequence[str], most: int) -> list[int]:
        return self._newest(" OR ".join(f'"{n}x{t}"' for n in sessions for t in terms), 0, most)

    def _newest(self, match: str, base: int, most: int) -> list[int]:
        # One row of JSON crosses into Python much faster than a row for each place.
        rows = "SELECT rowid - ? AS place FROM search_words(?) ORDER BY rowid DESC LIMIT ?"
        sql = f"SELECT json_group_array(place) FROM ({rows})"
        places: list[int] = loads(self._run(sql, (base, match, most))[0][0])
        return places
