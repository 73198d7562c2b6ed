"""Search over one session's past messages: what to show of them, and how it reads."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice

from ..._base.data import encodable
from ..._memory.ranking import Query, Ranked, rank
from ..._memory.terms import around, without
from ..._models.vectors import SAMPLE, Embed, EmbedderFailed, alike, cosines, embedded, name_of
from ..._settings.recipe import chosen
from ..._state.delimit import handle
from ..._stores.search_index import SearchIndex
from ..journal import Journal
from .indexing import catch_up, searchable_text

_LONGEST_HIT = 800
"""Characters. The rest of a message is there to be recalled by its handle."""
_SHORTEST_HIT = 40
_LONGEST_EMBEDDED = 2_000
_EMBEDDED_AT_ONCE = 64
_USUAL_HIT = 40
"""Tokens, for guessing how many hits there is room for."""
_MOST_CHARS_A_TOKEN = 6
_MOST_MISFITS = 4
_NOT_IN_A_NAME = re.compile(r"[\s:#]+")


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A past message that `chat.search` found."""

    event: int
    """The number of the message's event. `chat.recall(hit.event)` returns its whole text."""
    time: datetime
    """When the message was said, in UTC."""
    speaker: str
    """The message's `name` if it has one, and otherwise its role."""
    text: str
    """The text, with any corrections. A long message is cut to the part around the match."""
    matched: bool
    """False if the message is included only because it is next to one that matched."""


def render(hits: Sequence[Hit]) -> str:
    """A line for each day, then one for each hit. Only we can start a line without a space."""
    lines, day = [], None
    for hit in hits:
        if hit.time.date() != day:
            day = hit.time.date()
            lines.append(_heading(hit))
        lines.append(_line(hit))
    return "\n".join(lines)


def _heading(hit: Hit) -> str:
    return f"{hit.time:%a %Y-%m-%d}"


def _line(hit: Hit) -> str:
    speaker = _NOT_IN_A_NAME.sub(" ", hit.speaker)
    return f"{handle(hit.event)} {speaker}: " + "\n  ".join(hit.text.splitlines())


def find(
    journal: Journal,
    query: str,
    *,
    tokens: int,
    count: Callable[[str], int],
    skip: Callable[[int], bool],
) -> list[Hit]:
    """The best hits that render within `tokens`, in the order of the conversation."""
    log = journal.log
    if tokens <= 0 or not query.strip() or not log.head(journal.name).id:
        return []
    catch_up(journal)
    index = SearchIndex(log.database, log.head(journal.name).id)
    asked = Query(index, query)
    similarity: dict[int, float] = {}
    if (search := chosen(journal.code.search)) and search.embed:
        try:
            similarity = _similarity(journal, search.embed, asked)
        except EmbedderFailed as error:
            warnings.warn(f"the embedder failed, so search is by words: {error}", stacklevel=2)
    with log.database.reading():
        elsewhere = journal.standing(log.head(journal.name)).is_rewound
        wanted = max(10, tokens // _USUAL_HIT)
        ranked = rank(index, asked, similarity, lambda seq: elsewhere(seq) or skip(seq), wanted)
        return _pack(journal, ranked, asked.weights, tokens, count)


def _similarity(journal: Journal, embed: Embed, query: Query) -> dict[int, float]:
    """Embeds the messages that lack a vector. No transaction is open while the embedder runs."""
    log = journal.log
    # A name draws an embedder to every greeting that has it.
    topic = without(query.text[:_LONGEST_EMBEDDED], query.names)
    wanted, sample = embedded(embed, [encodable(topic), SAMPLE])
    model = f"{name_of(embed)}/{len(wanted) // 4}"
    head = log.head(journal.name)
    index, standing = SearchIndex(log.database, head.id), journal.standing(head)
    if not alike(sample, index.sample(model)):
        with log.database.writing(journal.name):
            index.start_vectors(model, sample)
    missing = index.unembedded(model)
    for start in range(0, len(missing), _EMBEDDED_AT_ONCE):
        places = {seq: place for place, seq in missing[start : start + _EMBEDDED_AT_ONCE]}
        records = log.pick(head.id, places).values()
        said = {places[r.seq]: found for r in records if (found := searchable_text(r, standing))}
        texts = [f"{s.speaker}: {s.text[:_LONGEST_EMBEDDED]}" for s in said.values()]
        vectors = embedded(embed, texts, len(wanted)) if texts else []
        with log.database.writing(journal.name):
            for place, vector in zip(said, vectors, strict=True):
                index.put_vector(model, place, said[place].mark, vector)
    similarity: dict[int, float] = {}
    for page in index.vectors(model):
        found_at, stored = zip(*page, strict=True)
        similarity.update(zip(found_at, cosines(wanted, stored), strict=True))
    return similarity


def _pack(
    journal: Journal,
    ranked: list[Ranked],
    weights: dict[str, float],
    tokens: int,
    count: Callable[[str], int],
) -> list[Hit]:
    """The text and standing of a hit come from the log, so a stale index can show nothing stale."""
    head = journal.log.head(journal.name)
    standing = journal.standing(head)
    hits: list[Hit] = []
    headings: set[str] = set()
    left, misfits = tokens, 0
    entries = iter(ranked)
    while misfits < _MOST_MISFITS and (page := list(islice(entries, 16))):
        records = journal.log.pick(head.id, [entry.seq for entry in page])
        for entry in page:
            if not (said := searchable_text(records[entry.seq], standing)):
                continue
            # Finding the best excerpt of a long message is slow, and needless if it cannot fit.
            if hits and min(len(said.text), _LONGEST_HIT) > _MOST_CHARS_A_TOKEN * left:
                misfits += 1
                continue
            hit = Hit(
                event=entry.seq,
                time=datetime.fromtimestamp(records[entry.seq].at, UTC),
                speaker=said.speaker,
                text=around(said.text, weights, _LONGEST_HIT),
                matched=entry.matched,
            )
            heading = _heading(hit)
            room = left - (0 if heading in headings else count(heading))
            # The best hit is cut until it fits: a lesser one in its place would mislead.
            size = len(hit.text)
            while (cost := count(_line(hit))) > room and not hits and size > _SHORTEST_HIT:
                size = size * 2 // 3
                hit = replace(hit, text=around(said.text, weights, size))
            if cost > room:
                misfits += 1
                continue
            hits.append(hit)
            headings.add(heading)
            left = room - cost
    # A counter need not add up over lines, so the whole has the last word.
    while hits and count(render(ordered := sorted(hits, key=lambda hit: hit.event))) > tokens:
        hits.pop()
    return ordered if hits else []
