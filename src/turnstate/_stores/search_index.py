"""One session's search index in SQLite: a cache of its log. It fetches, and never ranks."""

from collections.abc import Collection, Iterator, Sequence

from .._events.data import dumps, loads
from .._memory.ranking import Entry
from .._memory.terms import SCHEME
from .database import Database
from .log import Head

_PLACES = 1 << 32
_PAGE = 2_000
_ENTRY = ", ".join(Entry._fields)


class SearchIndex:
    """Writers are inside `database.writing`.

    Every term is stored behind its session's id. Sessions then share no list of postings, so the
    size of one changes neither the speed nor the scores of another.
    """

    def __init__(self, database: Database, session: int) -> None:
        self._run = database.run
        self._session = session
        self._prefix = f"{session}x"
        self._base = session * _PLACES

    def watermark(self) -> Head:
        """How much of the log is indexed: none, if rows have been deleted from under it."""
        sql = "SELECT head, tip, epoch, total FROM search_marks WHERE session = ? AND scheme = ?"
        for seq, tip, epoch, total in self._run(sql, (self._session, SCHEME)):
            last = self._run("SELECT 1 FROM search_words WHERE rowid = ?", (self._base + total,))
            if total == self.total() and (last or not total):
                return Head(self._session, seq, tip, epoch)
        return Head()

    def advance(self, seq: int, epoch: int) -> None:
        self._run(
            "INSERT OR REPLACE INTO search_marks SELECT session, seq, checksum, ?, ?, ? "
            "FROM events WHERE session = ? AND seq = ?",
            (epoch, self.total(), SCHEME, self._session, seq),
        )

    def put(self, entry: Entry, terms: Sequence[str], mark: int) -> None:
        """Adds or replaces a message. `mark` is a checksum of its text."""
        key = (self._session, entry.place)
        self._run("DELETE FROM search_vectors WHERE session = ? AND place = ?", key)
        self._run(
            "INSERT OR REPLACE INTO search_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (self._session, *entry, mark),
        )
        self._run(
            "INSERT OR REPLACE INTO search_words (rowid, terms) VALUES (?, ?)",
            (self._base + entry.place, " ".join(self._prefix + term for term in terms)),
        )

    def drop(self, first: int = 0) -> None:
        """Forgets the messages from a place on, or all of them."""
        rows = (self._base + first, self._base + _PLACES - 1)
        self._run("DELETE FROM search_words WHERE rowid BETWEEN ? AND ?", rows)
        for table in ("search_entries", "search_vectors"):
            sql = f"DELETE FROM {table} WHERE session = ? AND place >= ?"
            self._run(sql, (self._session, first))
        self._run("DELETE FROM search_marks WHERE session = ?", (self._session,))

    def between(self, first: int, last: int) -> dict[int, int]:
        """The place of each message in a run of events."""
        sql = "SELECT seq, place FROM search_entries WHERE session = ? AND seq BETWEEN ? AND ?"
        return dict(self._run(sql, (self._session, first, last)))

    def total(self) -> int:
        sql = "SELECT max(place) FROM search_entries WHERE session = ?"
        return self._run(sql, (self._session,))[0][0] or 0

    def _any_of(self, terms: Sequence[str]) -> str:
        return " OR ".join(f'"{self._prefix}{term}"' for term in terms)

    def frequency(self, term: str, most: int) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM search_words(?) LIMIT ?)"
        count: int = self._run(sql, (self._any_of([term]), most))[0][0]
        return count

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        # One row of JSON crosses into Python much faster than a row for each place.
        rows = "SELECT rowid - ? AS place FROM search_words(?) ORDER BY rowid DESC LIMIT ?"
        sql = f"SELECT json_group_array(place) FROM ({rows})"
        places: list[int] = loads(self._run(sql, (self._base, self._any_of(terms), most))[0][0])
        return places

    def entries(self, places: Collection[int]) -> list[Entry]:
        among = "place IN (SELECT value FROM json_each(?))"
        sql = f"SELECT {_ENTRY} FROM search_entries WHERE session = ? AND {among}"
        return list(map(Entry._make, self._run(sql, (self._session, dumps([*places]).decode()))))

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
            "WHERE v.session = e.session AND v.place = e.place AND model = ?)",
            (self._session, model),
        )

    def put_vector(self, model: str, place: int, mark: int, vector: bytes) -> None:
        """Does nothing if the message has changed while its vector was being made."""
        self._run(
            "INSERT OR REPLACE INTO search_vectors SELECT session, place, ?, ? "
            "FROM search_entries WHERE session = ? AND place = ? AND mark = ?",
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
