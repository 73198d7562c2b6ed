"""The search indexes of a subject's sessions, read as one.

A search by words reads only the sessions that have been written to since the last, and those in
which it finds something.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from .._memory.ranking import IndexEntry
from .._memory.terms import SCHEME
from .database import FIRST_ROWS, SPAN, Database, marks
from .listing import NOT_FOR_FACTS
from .log import Head
from .search_index import SearchIndex

_PAGE = 400
_ENTRY = ", ".join(f"e.{name}" for name in IndexEntry._fields)


class Member(NamedTuple):
    """One of a subject's sessions."""

    name: str
    head: Head
    parent: int | None
    forked_at: int | None
    due: int | None
    """When expiry next has something to do in it, in microseconds."""
    total: int
    """How many of its messages are in the subject's total."""
    amended: bool
    """Whether any of its events changes the standing of another."""
    own_from: int
    """Its first event that is not a copy of one that is searched in its parent."""

    @property
    def is_conversation(self) -> bool:
        """A sub-agent's session is not."""
        return self.parent is None or self.forked_at is not None


def _members(database: Database, where: str, values: Sequence[object]) -> list[Member]:
    """`subject || ''` keeps a plan from going through all of a subject's sessions to find one."""
    rows = database.run(
        "SELECT name, id, head, tip, epoch, parent, forked_at, due, counted, "
        "(SELECT min(target) FROM events WHERE session = s.id AND target IS NOT NULL), "
        "(SELECT s.forked_at + 1 FROM sessions p WHERE p.id = s.parent "
        "AND p.subject || '' = s.subject "
        f"AND (p.parent IS NULL OR p.forked_at IS NOT NULL)) FROM sessions s WHERE {where}",
        values,
    )
    return [
        Member(name, Head(id, seq, tip, epoch), parent, at, due, n, amended is not None, own or 0)
        for name, id, seq, tip, epoch, parent, at, due, n, amended, own in rows
    ]


def members(
    database: Database,
    subject: str,
    column: Literal["id", "name", "parent"],
    among: Sequence[object],
) -> list[Member]:
    """The subject's sessions that have one of some values in a column."""
    found = []
    for start in range(0, len(among), _PAGE):
        page = among[start : start + _PAGE]
        where = f"{column} IN ({marks(page)}) AND subject || '' = ?"
        found += _members(database, where, (*page, subject))
    return found


def latest(database: Database, subject: str, most: int) -> list[Member]:
    """The subject's conversations that had a message last, the latest first."""
    where = (
        f"subject = ? AND (parent IS NULL OR forked_at IS NOT NULL) AND {NOT_FOR_FACTS} "
        f"ORDER BY updated DESC, id DESC {FIRST_ROWS}"
    )
    return _members(database, where, (subject, min(most, 2**31)))


def _total(database: Database, subject: str) -> int | None:
    """None until every session has been counted, and again after an erasure."""
    sql = "SELECT total FROM search_subjects WHERE subject = ? AND scheme = ?"
    return next((total for (total,) in database.run(sql, (subject, SCHEME))), None)


def _sum(database: Database, subject: str) -> int:
    sql = "SELECT sum(counted) FROM sessions WHERE subject = ?"
    return int(database.run(sql, (subject,))[0][0] or 0)


def _counting(database: Database, subject: str) -> AbstractContextManager[None]:
    """Guards the total. Nobody who has this lock asks for a session's."""
    return database.writing(f"the search of {subject}")


def behind(database: Database, subject: str) -> tuple[list[str], bool]:
    """The sessions that may have something to index, and whether the total has to be started."""
    if _total(database, subject) is not None:
        sql = "SELECT name FROM sessions WHERE subject = ? AND behind = 1"
        return [name for (name,) in database.run(sql, (subject,))], False
    sql = (
        "SELECT name FROM sessions s WHERE subject = ? AND (behind = 1 OR NOT EXISTS "
        "(SELECT 1 FROM search_marks m WHERE m.session = s.id AND m.scheme = ? "
        "AND m.head = s.head AND m.tip = s.tip AND m.epoch = s.epoch AND m.total = "
        "(SELECT coalesce(max(place), 0) FROM search_entries e WHERE e.session = s.id)))"
    )
    return [name for (name,) in database.run(sql, (subject, SCHEME))], True


def count(database: Database, subject: str, head: Head) -> None:
    """Brings a session's part of the total up to date. The caller is its only writer."""
    index = SearchIndex(database, head.id)
    total, lags = index.total(), int(index.watermark() != head)
    with _counting(database, subject):
        database.run(
            "UPDATE search_subjects SET total = total + ? - "
            "(SELECT counted FROM sessions WHERE id = ?) WHERE subject = ?",
            (total, head.id, subject),
        )
        sql = "UPDATE sessions SET counted = ?, behind = ? WHERE id = ?"
        database.run(sql, (total, lags, head.id))


def start_total(database: Database, subject: str) -> None:
    """Only for a subject that has a session, since erasing that is what removes it."""
    if not database.run("SELECT 1 FROM sessions WHERE subject = ? LIMIT 1", (subject,)):
        return
    with _counting(database, subject):
        database.run(
            "INSERT INTO search_subjects SELECT subject, ?, sum(counted) FROM sessions "
            "WHERE subject = ? GROUP BY subject "
            "ON CONFLICT (subject) DO UPDATE SET scheme = excluded.scheme, total = excluded.total",
            (SCHEME, subject),
        )


class SubjectIndex:
    """Places and events are numbered `session * SPAN + n`, so no neighbour is another session's.

    The sessions in `without` are passed over. `expect` is told which will be asked about.
    """

    def __init__(
        self,
        database: Database,
        subject: str,
        without: Collection[Member],
        expect: Callable[[set[int]], None],
    ) -> None:
        self._run, self._words = database.run, database.words(0)
        self._subject, self._expect = subject, expect
        self._without = {member.head.id for member in without}
        total = _total(database, subject)
        self._total = _sum(database, subject) if total is None else total
        self._passed = sum(member.total for member in without)
        self._found: dict[tuple[str, ...], tuple[int, list[int]]] = {}

    def total(self) -> int:
        return max(self._total - self._passed, 0)

    def frequency(self, term: str, most: int) -> int:
        return len(self.holding([term], most))

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        key = tuple(terms)
        if key not in self._found or self._found[key][0] < most:
            # Asking for more keeps the places that are passed over from crowding out the rest.
            places = self._words.across(self._subject, terms, most + self._passed)
            self._found[key] = most, [p for p in places if p // SPAN not in self._without]
        return self._found[key][1][:most]

    def entries(self, places: Collection[int]) -> list[IndexEntry]:
        wanted, found = sorted(set(places)), []
        for start in range(0, len(wanted), _PAGE):
            pairs = ", ".join(str(divmod(place, SPAN)) for place in wanted[start : start + _PAGE])
            for session, place, seq, at, sitting, *rest in self._run(
                f"SELECT e.session, {_ENTRY} FROM (VALUES {pairs}) AS w CROSS JOIN "
                "search_entries e WHERE e.session = w.column1 AND e.place = w.column2"
            ):
                base = session * SPAN
                found.append(IndexEntry(base + place, base + seq, at, base + sitting, *rest))
        self._expect({entry.place // SPAN for entry in found})
        return found

    def samples(self, model: str) -> dict[int, bytes | None]:
        """For each session with messages, `model`'s sample vector, or None if it lacks one."""
        sql = (
            "SELECT id, (SELECT vector FROM search_vectors s WHERE session = id "
            "AND place = 0 AND model = ? AND NOT EXISTS (SELECT 1 FROM search_entries e "
            "WHERE e.session = s.session AND size > 0 AND NOT EXISTS (SELECT 1 FROM search_vectors "
            "v WHERE v.session = e.session AND v.place = e.place AND v.model = s.model))) "
            "FROM sessions WHERE subject = ? AND counted > 0"
        )
        return dict(self._run(sql, (model, self._subject)))

    def vectors(self, model: str) -> Iterator[list[tuple[int, bytes]]]:
        """Places and their vectors, a page at a time."""
        sql = "SELECT id FROM sessions WHERE subject = ? AND counted > 0 ORDER BY id"
        ids = [id for (id,) in self._run(sql, (self._subject,)) if id not in self._without]
        for start in range(0, len(ids), _PAGE):
            some, last = ids[start : start + _PAGE], (0, 0)
            sql = (
                "SELECT session, place, vector FROM search_vectors "
                f"WHERE session IN ({marks(some)}) "
                "AND (session, place) > (?, ?) AND place > 0 AND model = ? "
                "ORDER BY session, place LIMIT 2000"
            )
            while page := self._run(sql, (*some, *last, model)):
                yield [(session * SPAN + place, vector) for session, place, vector in page]
                last = page[-1][:2]
