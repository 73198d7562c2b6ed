"""Bringing a session's search index up to its log. Only a search does this."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from ..._events.fingerprints import indexed_text
from ..._events.kinds import Record, Rewound, Said, ThreadClosed, ToolSaid
from ..._formats.speakers import attribution
from ..._memory.cues import cues, date_terms
from ..._memory.ranking import IndexEntry
from ..._memory.terms import label, speaker_term, terms
from ..._state.standing import Standing
from ..._stores.log import Head
from ..._stores.search_index import SearchIndex
from ..journal import Journal

_EVENTS_PER_WRITE = 2_000
"""Other writers get their turn while a long log is indexed for the first time."""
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


def _searchable(record: Record) -> bool:
    said = record.payload
    if isinstance(said, ToolSaid):
        return not said.sources and not said.repair
    return isinstance(said, Said) and said.role != "system"


def searchable_text(record: Record, standing: Standing) -> SearchableText | None:
    """Who said what, as it now stands; None if search may not show it."""
    if not _searchable(record) or standing.status(record) not in (None, "corrected"):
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
        index.drop()
        seen = Head()
    last = min(head.seq, seen.seq + _EVENTS_PER_WRITE)
    for record in log.read(head.id, seen.seq + 1, last):
        event = record.payload
        if isinstance(event, Rewound):
            if gone := index.between(event.before, record.seq):
                index.drop(min(gone.values()))
            undone = log.amendments(head.id, record.seq, after=event.before - 1)
            _revise(journal, head, index, undone)
        elif event.target:
            _revise(journal, head, index, [record])
        elif _searchable(record) and not standing.is_rewound(record.seq):
            _put(index, index.total() + 1, record, standing)
    index.advance(last, head.epoch)
    return last == head.seq


def _revise(journal: Journal, head: Head, index: SearchIndex, amendments: Iterable[Record]) -> None:
    places: dict[int, int] = {}
    for event in (record.payload for record in amendments):
        if event.target and not isinstance(event, Rewound):
            last = event.last if isinstance(event, ThreadClosed) else event.target
            places |= index.between(event.target, last)
    for seq, record in journal.log.pick(head.id, places).items():
        _put(index, places[seq], record, journal.standing(head))


def _put(index: SearchIndex, place: int, record: Record, standing: Standing) -> None:
    at = int(record.at)
    sitting = next((e.sitting for e in index.entries([place - 1]) if at - e.at < _PAUSE), place)
    said = searchable_text(record, standing)
    if said is None:  # It keeps its place, so that the others keep theirs.
        index.put(IndexEntry(place, record.seq, at, sitting, "", 0, 0), [], 0)
        return
    assert isinstance(record.payload, Said)
    name = terms(said.speaker if said.speaker != record.payload.role else label(said.text) or "")
    entry = IndexEntry(
        place, record.seq, at, sitting, " ".join(name), len(said.text), cues(said.text)
    )
    dates = date_terms(datetime.fromtimestamp(at, UTC).date())
    index.put(entry, [*name, *map(speaker_term, name), *dates, *terms(said.text)], said.mark)
