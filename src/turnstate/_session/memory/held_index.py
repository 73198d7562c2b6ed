"""What one process holds in memory of a session's search index, from one search to the next.

That is the postings and entries that it has looked up, and the newest messages, which are written
to the index in batches. Losing it costs only time, since the index is caught up from the log.
"""

from array import array
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from ..._memory.ranking import MOST_POSTINGS, IndexEntry
from ..._stores.log import Head
from ..._stores.search_index import Indexed, SearchIndex
from ..journal import Journal
from .indexing import catch_up, indexed, is_searchable

_BATCH = 32
"""Messages that wait in memory until they are written together."""
_MOST_BEHIND = 500
_MOST_BYTES = 4_000_000
_TERM_BYTES, _PLACE_BYTES, _ENTRY_BYTES = 200, 4, 250


class HeldIndex:
    def __init__(self, stored: SearchIndex) -> None:
        self.stored = stored
        self._written = self._seen = stored.watermark()
        self._total = stored.total()
        self._waiting: list[Indexed] = []
        self._postings: dict[str, array[int]] = {}
        """Oldest first."""
        self._entries: dict[int, IndexEntry] = {}
        self.size = 0

    def follow(self, journal: Journal, head: Head) -> bool:
        """Takes in the new messages. False if anything else in the log or the index changed."""
        log, seen = journal.log, self._seen
        if self.stored.watermark() != self._written or not log.continues(seen, head):
            return False
        if head.seq - seen.seq > _MOST_BEHIND:
            return False
        records = list(log.read(head.id, seen.seq + 1, head.seq))
        if any(record.payload.target for record in records):
            return False
        if self.size > _MOST_BYTES:
            self._postings, self.size = {}, 0
            self._entries = {new.entry.place: new.entry for new in self._waiting}
        standing = journal.standing(head)
        for record in filter(is_searchable, records):
            self._add(indexed(self._total + 1, record, standing, self.entries([self._total])))
        self._seen = head
        return True

    def _add(self, new: Indexed) -> None:
        self._total = place = new.entry.place
        self._waiting.append(new)
        self._entries[place] = new.entry
        known = self._postings.keys() & new.terms
        for term in known:
            self._postings[term].append(place)
        self.size += _ENTRY_BYTES + _PLACE_BYTES * len(known)

    def write(self, journal: Journal) -> bool:
        """Writes a full batch. False if the log or the index has changed under it."""
        if len(self._waiting) < _BATCH:
            return True
        log, seen = journal.log, self._seen
        with log.database.writing(journal.name):
            same = self.stored.watermark() == self._written
            if not (same and log.continues(seen, log.head(journal.name))):
                return False
            for new in self._waiting:
                self.stored.add(new)
            self.stored.advance(seen.seq, seen.epoch)
        self._written, self._waiting = seen, []
        return True

    def total(self) -> int:
        return self._total

    def _places(self, term: str) -> Sequence[int]:
        if (places := self._postings.get(term)) is None:
            written = self._total - len(self._waiting)
            # Another process may have gone further since this one last looked.
            found = sorted(self.stored.holding([term], MOST_POSTINGS))
            while found and found[-1] > written:
                found.pop()
            found += [new.entry.place for new in self._waiting if term in new.terms]
            places = self._postings[term] = array("i", found)
            self.size += _TERM_BYTES + _PLACE_BYTES * len(found)
        return places

    def frequency(self, term: str, most: int) -> int:
        return min(len(self._places(term)), most)

    def holding(self, terms: Sequence[str], most: int) -> Sequence[int]:
        if len(terms) == 1:
            return self._places(terms[0])[-most:]
        return sorted({place for term in terms for place in self._places(term)[-most:]})[-most:]

    def entries(self, places: Collection[int]) -> list[IndexEntry]:
        known = self._entries
        if missing := [p for p in places if p not in known and 0 < p <= self._total]:
            known.update((entry.place, entry) for entry in self.stored.entries(missing))
            self.size += _ENTRY_BYTES * len(missing)
        return [known[place] for place in sorted(places) if place in known]


@contextmanager
def held_index(journal: Journal, *, written: bool) -> Iterator[HeldIndex]:
    """The index up to the end of the log. With `written`, the store has all of it too."""
    head = journal.log.head(journal.name)
    # Taken away while it is in use, so that a search in another thread makes its own.
    held: HeldIndex | None = journal.searched.pop("index", None)
    if written or not (held and held.follow(journal, head) and held.write(journal)):
        catch_up(journal)
        held = HeldIndex(SearchIndex(journal.log.database, journal.log.head(journal.name).id))
    assert held
    yield held
    journal.searched["index"] = held
