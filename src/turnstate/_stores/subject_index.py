"""The search indexes of a subject's sessions, read as one. No statement is run for each session."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .._memory.ranking import IndexEntry
from .._memory.terms import SCHEME
from .database import SPAN, Database
from .log import Head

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
    updated: int
    behind: bool
    """Whether its index lacks some of its log."""
    total: int


def members(database: Database, subject: str) -> list[Member]:
    rows = database.run(
        "SELECT name, id, s.head, s.tip, s.epoch, parent, forked_at, due, updated, m.total "
        "FROM sessions s LEFT JOIN search_marks m ON m.session = id AND m.scheme = ? "
        "AND m.head = s.head AND m.tip = s.tip AND m.epoch = s.epoch AND m.total = "
        "(SELECT coalesce(max(place), 0) FROM search_entries e WHERE e.session = id) "
        "WHERE subject = ? ORDER BY id",
        (SCHEME, subject),
    )
    return [
        Member(name, Head(id, seq, tip, epoch), parent, at, due, updated, n is None, n or 0)
        for name, id, seq, tip, epoch, parent, at, due, updated, n in rows
    ]


class SubjectIndex:
    """Places and events are numbered `session * SPAN + n`, so no neighbour is another session's."""

    def __init__(self, database: Database, sessions: Sequence[Member]) -> None:
        self._run, self._words = database.run, database.words(0)
        self._ids = [member.head.id for member in sessions]
        self._listed = ", ".join(map(str, self._ids))
        self._total = sum(member.total for member in sessions)
        self._found: dict[tuple[str, ...], tuple[int, list[int]]] = {}

    def total(self) -> int:
        return self._total

    def frequency(self, term: str, most: int) -> int:
        return len(self.holding([term], most))

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        key = tuple(terms)
        if key not in self._found or self._found[key][0] < most:
            self._found[key] = most, self._words.across(self._ids, terms, most)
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
        return found

    def samples(self, model: str) -> dict[int, bytes]:
        """The vector by which `model` is recognised, for each session that lacks no vector."""
        sql = (
            f"SELECT session, vector FROM search_vectors s WHERE session IN ({self._listed}) "
            "AND place = 0 AND model = ? AND NOT EXISTS (SELECT 1 FROM search_entries e "
            "WHERE e.session = s.session AND size > 0 AND NOT EXISTS (SELECT 1 FROM search_vectors "
            "v WHERE v.session = e.session AND v.place = e.place AND v.model = s.model))"
        )
        return dict(self._run(sql, (model,)))

    def vectors(self, model: str) -> Iterator[list[tuple[int, bytes]]]:
        """Places and their vectors, a page at a time."""
        sql = (
            f"SELECT session, place, vector FROM search_vectors WHERE session IN ({self._listed}) "
            "AND (session, place) > (?, ?) AND place > 0 AND model = ? "
            "ORDER BY session, place LIMIT 2000"
        )
        last = (0, 0)
        while page := self._run(sql, (*last, model)):
            yield [(session * SPAN + place, vector) for session, place, vector in page]
            last = page[-1][:2]
