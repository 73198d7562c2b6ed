"""One session's search index: a cache of its log. It fetches, and never ranks."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .._memory.ranking import IndexEntry
from .._memory.terms import SCHEME
from .database import Database, marks
from .log import Head

_PAGE = 2_000
_ENTRY = ", ".join(IndexEntry._fields)
_REPLACED = ", ".join(f"{name} = excluded.{name}" for name in (*IndexEntry._fields[1:], "mark"))


class Indexed(NamedTuple):
    """A message as it goes into the index."""

    entry: IndexEntry
    terms: Collection[str]
    mark: int
    """A checksum of its text."""


class SearchIndex:
    """Writers are inside `database.writing`."""

    def __init__(self, database: Database, session: int) -> None:
        self._run = database.run
        self._session = session
        self._words = database.words(session)

    def watermark(self, scheme: int = SCHEME) -> Head:
        """How much of the log is indexed: none, if rows have been deleted from under it."""
        sql = "SELECT head, tip, epoch, total FROM search_marks WHERE session = ? AND scheme = ?"
        for seq, tip, epoch, total in self._run(sql, (self._session, scheme)):
            if total == self.total() and (not total or self._words.has(total)):
                return Head(self._session, seq, tip, epoch)
        return Head()

    def advance(self, seq: int, epoch: int) -> None:
        self._run("DELETE FROM search_marks WHERE session = ?", (self._session,))
        self._run(
            "INSERT INTO search_marks SELECT session, seq, checksum, ?, ?, ? "
            "FROM events WHERE session = ? AND seq = ?",
            (epoch, self.total(), SCHEME, self._session, seq),
        )

    def put(self, message: Indexed) -> None:
        """Adds or replaces a message."""
        entry, _, mark = message
        self._run(
            "DELETE FROM search_vectors WHERE session = ? AND place = ? AND NOT EXISTS "
            "(SELECT 1 FROM search_entries WHERE session = ? AND place = ? AND mark = ?)",
            (self._session, entry.place, self._session, entry.place, mark),
        )
        self.add(message)

    def add(self, message: Indexed) -> None:
        """For a place that has no vector."""
        entry, terms, mark = message
        self._run(
            "INSERT INTO search_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
            f"ON CONFLICT (session, place) DO UPDATE SET {_REPLACED}",
            (self._session, *entry, mark),
        )
        self._words.put(entry.place, list(terms))

    def drop(self, first: int = 0) -> None:
        """Forgets the messages from a place on, or all of them."""
        self._words.drop(first)
        for table in ("search_entries", "search_vectors"):
            sql = f"DELETE FROM {table} WHERE session = ? AND place >= ?"
            self._run(sql, (self._session, first))
        self._run("DELETE FROM search_marks WHERE session = ?", (self._session,))

    def between(self, first: int, last: int) -> dict[int, int]:
        """The place of each message in a run of events."""
        sql = "SELECT seq, place FROM search_entries WHERE session = ? AND seq BETWEEN ? AND ?"
        return dict(self._run(sql, (self._session, first, last)))

    def newest(self, first: int, last: int) -> int | None:
        """The last event of a run that has a place."""
        sql = "SELECT max(seq) FROM search_entries WHERE session = ? AND seq BETWEEN ? AND ?"
        seq: int | None = self._run(sql, (self._session, first, last))[0][0]
        return seq

    def backwards(self) -> Iterator[IndexEntry]:
        for last in range(self.total(), 0, -64):
            yield from reversed(self.entries(range(max(last - 63, 1), last + 1)))

    def mark(self, place: int) -> int:
        sql = "SELECT mark FROM search_entries WHERE session = ? AND place = ?"
        mark: int = self._run(sql, (self._session, place))[0][0]
        return mark

    def total(self) -> int:
        sql = "SELECT max(place) FROM search_entries WHERE session = ?"
        return self._run(sql, (self._session,))[0][0] or 0

    def frequency(self, term: str, most: int) -> int:
        return self._words.frequency(term, most)

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        return self._words.holding(terms, most)

    def entries(self, places: Collection[int]) -> list[IndexEntry]:
        wanted, rows = sorted(set(places)), []
        sql = f"SELECT {_ENTRY} FROM search_entries WHERE session = ? AND place IN"
        for start in range(0, len(wanted), _PAGE):
            page = wanted[start : start + _PAGE]
            rows += self._run(f"{sql} ({marks(page)}) ORDER BY place", (self._session, *page))
        return list(map(IndexEntry._make, rows))

    def sample(self, model: str) -> bytes | None:
        """The vector by which `model` is recognised. It lies at place 0, which no message has."""
        sql = "SELECT vector FROM search_vectors WHERE session = ? AND place = 0 AND model = ?"
        return next((vector for (vector,) in self._run(sql, (self._session, model))), None)

    def start_vectors(self, model: str, sample: bytes) -> None:
        """Forgets any that were stored under this name."""
        key = (self._session, model)
        self._run("DELETE FROM search_vectors WHERE session = ? AND model = ?", key)
        self._run("INSERT INTO search_vectors VALUES (?, 0, ?, ?)", (*key, sample))

    def unembedded(self, model: str) -> list[tuple[int, int]]:
        """The place and event of each message that has no vector from `model`."""
        return self._run(
            "SELECT place, seq FROM search_entries e WHERE session = ? AND size > 0 "
            "AND NOT EXISTS (SELECT 1 FROM search_vectors v "
            "WHERE v.session = e.session AND v.place = e.place AND model = ?) ORDER BY place",
            (self._session, model),
        )

    def put_vector(self, model: str, place: int, mark: int, vector: bytes) -> None:
        """Does nothing if the message has changed while its vector was being made."""
        self._run(
            "INSERT INTO search_vectors SELECT session, place, ?, ? "
            "FROM search_entries WHERE session = ? AND place = ? AND mark = ? "
            "ON CONFLICT (session, place, model) DO UPDATE SET vector = excluded.vector",
            (model, vector, self._session, place, mark),
        )

    def vectors(self, model: str) -> Iterator[list[tuple[int, bytes]]]:
        """Places and their vectors, a page at a time."""
        sql = (
            "SELECT place, vector FROM search_vectors "
            "WHERE session = ? AND place > ? AND model = ? ORDER BY place LIMIT ?"
        )
        last = 0
        while page := self._run(sql, (self._session, last, model, _PAGE)):
            yield page
            last = page[-1][0]
