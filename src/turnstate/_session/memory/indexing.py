"""Bringing a session's search index up to its log. Only a search does this."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import NamedTuple

from ..._events.fingerprints import indexed_text
from ..._events.kinds import Record, Revised, Rewound, Said, ThreadClosed, ToolSaid
from ..._formats.speakers import attribution
from ..._memory.cues import cues, date_terms
from ..._memory.ranking import IndexEntry
from ..._memory.terms import SCHEME, identifiers, label, speaker_term, terms
from ..._state.standing import Standing
from ..._stores.log import Head
from ..._stores.search_index import Indexed, SearchIndex
from ..journal import Journal

_EVENTS_PER_WRITE = 2_000
"""Other writers get their turn while a long log is indexed for the first time."""
_MOST_DROPPED = 64
"""A longer line that can be resumed costs more to index again than to pass over."""
_AS_A_ROLE = re.compile(r"""\W*(?:user|assistant|system|developer|tool)\W*(?:"|$)""", re.IGNORECASE)
"""A name that, standing alone, would pass for another party's role."""
_PAUSE = 3_600
"""Seconds of silence that end a sitting."""


class SearchableText(NamedTuple):
    speaker: str
    text: str

    @property
    def mark(self) -> int:
        return indexed_text(self.speaker, self.text)


def is_searchable(record: Record) -> bool:
    said = record.payload
    if isinstance(said, ToolSaid):
        return not said.sources and not said.repair
    return isinstance(said, Said) and said.role != "system"


def searchable_text(record: Record, standing: Standing) -> SearchableText | None:
    """Who said what, as it now stands; None if search may not show it."""
    if not is_searchable(record) or standing.status(record) not in (None, "corrected"):
        return None
    message = standing.message(record)
    assert message is not None
    assert isinstance(record.payload, Said)
    calls = [f"{call.name}({call.arguments})" for call in message.calls]
    text = "\n".join(filter(None, [message.text, *calls]))
    speaker = message.speaker or message.role
    if speaker != message.role and _AS_A_ROLE.match(speaker):
        speaker = attribution(message.role, speaker)
    return SearchableText(speaker, text) if text.strip() else None


def catch_up(journal: Journal) -> None:
    log = journal.log
    head = log.head(journal.name)
    if SearchIndex(log.database, head.id).watermark() == head:
        return
    done = False
    while not done:
        with log.database.writing(journal.name):
            done = _advance(journal, log.head(journal.name))


def _advance(journal: Journal, head: Head) -> bool:
    log, standing = journal.log, journal.standing(head)
    index = SearchIndex(log.database, head.id)
    seen = index.watermark()
    if not log.continues(seen, head):
        # An index of an older scheme is gone through again in place, which keeps its vectors.
        if not any(log.continues(index.watermark(old), head) for old in range(1, SCHEME)):
            index.drop()
        seen = Head()
    if any(isinstance(r.payload, Rewound) for r in log.amendments(head.id, head.seq, seen.seq)):
        _drop_left(index, standing, head)
        if not _fill_in(journal, head, index, seen.seq):
            index.advance(seen.seq, head.epoch)
            return False
        was = standing.lines.ending_at(seen.seq)
        turned = (
            record
            for record in log.amendments(head.id, seen.seq)
            if bool(was.gap_at(record.seq)) != standing.is_rewound(record.seq)
        )
        _revise(journal, head, index, turned)
    last = min(head.seq, seen.seq + _EVENTS_PER_WRITE)
    places = index.between(seen.seq + 1, last)
    for record in log.read(head.id, seen.seq + 1, last):
        if record.payload.target:
            _revise(journal, head, index, [record])
        elif is_searchable(record) and not standing.is_rewound(record.seq):
            _put(index, places.get(record.seq) or index.total() + 1, record, standing)
    index.advance(last, head.epoch)
    return last == head.seq


def _drop_left(index: SearchIndex, standing: Standing, head: Head) -> None:
    """Drops the newest entries if they are of a line that was left, to keep neighbours together.

    Those that are likely to be wanted again stay, and a search passes over them.
    """
    lines, first = standing.lines, None
    if lines.is_side(head.seq):
        return
    resumable = 0
    for entry in takewhile(lambda entry: standing.is_rewound(entry.seq), index.backwards()):
        resumable += lines.tip_of(entry.seq) is not None
        if resumable > _MOST_DROPPED:
            return
        first = entry.place
    if first:
        index.drop(first)


def _fill_in(journal: Journal, head: Head, index: SearchIndex, last: int) -> bool:
    """Adds a resumed line's messages up to `last`, and says whether that is all of them.

    What the index has of any line is the start of it, so only the end can be missing.
    """
    standing, missing = journal.standing(head), []
    for first, end in reversed(list(standing.lines.current.stretches(1, last))):
        newest = index.newest(first, end)
        missing.append((newest + 1 if newest else first, end))
        if newest:
            break
    records = (r for stretch in reversed(missing) for r in journal.log.read(head.id, *stretch))
    wanted = filter(is_searchable, records)
    for record in islice(wanted, _EVENTS_PER_WRITE):
        _put(index, index.total() + 1, record, standing)
    return next(wanted, None) is None


def _revise(journal: Journal, head: Head, index: SearchIndex, amendments: Iterable[Record]) -> None:
    standing, places = journal.standing(head), dict[int, int]()
    for event in (record.payload for record in amendments):
        blanked = isinstance(event, Revised) and event.role == "tool"
        if event.target and not blanked and not isinstance(event, Rewound):
            last = event.last if isinstance(event, ThreadClosed) else event.target
            places |= index.between(event.target, last)
    on_line = [seq for seq in places if not standing.is_rewound(seq)]
    for seq, record in journal.log.pick(head.id, on_line).items():
        said = searchable_text(record, standing)
        if index.mark(places[seq]) != (said.mark if said else 0):
            _put(index, places[seq], record, standing)


def _put(index: SearchIndex, place: int, record: Record, standing: Standing) -> None:
    index.put(indexed(place, record, standing, index.entries([place - 1])))


def indexed(place: int, record: Record, standing: Standing, before: list[IndexEntry]) -> Indexed:
    """`before` has the entry of the place before, if there is one."""
    at = int(record.at)
    sitting = next((entry.sitting for entry in before if at - entry.at < _PAUSE), place)
    said = searchable_text(record, standing)
    if said is None:  # It keeps its place, so that the others keep theirs.
        return Indexed(IndexEntry(place, record.seq, at, sitting, "", 0, 0), (), 0)
    assert isinstance(record.payload, Said)
    name = terms(said.speaker if said.speaker != record.payload.role else label(said.text) or "")
    entry = IndexEntry(
        place, record.seq, at, sitting, " ".join(name), len(said.text), cues(said.text)
    )
    dates = date_terms(datetime.fromtimestamp(at, UTC).date())
    words = [*name, *map(speaker_term, name), *dates, *terms(said.text), *identifiers(said.text)]
    return Indexed(entry, dict.fromkeys(words), said.mark)
