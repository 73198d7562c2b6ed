"""Search over past messages: what to show of them, and how it reads."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from ..._base.data import encodable
from ..._events.kinds import Loan, Record
from ..._memory.ranking import Query, Ranked, rank
from ..._memory.terms import around, without
from ..._models.vectors import SAMPLE, Embed, EmbedderFailed, alike, cosines, embedded, name_of
from ..._settings.recipe import chosen
from ..._state.delimit import handle
from ..._stores.database import SPAN
from ..._stores.search_index import SearchIndex
from ..._stores.subject_index import SubjectIndex
from ..journal import Journal
from .conversations import Conversations, Passage, catch_up_subject
from .held_index import held_index
from .indexing import searchable_text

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
    """A past message that `chat.search` or `store.search` found."""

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
    session: str = field(default="", compare=False)
    """The id of the session in which it was said, and to which `event` belongs."""


def hit_of(passage: Passage, text: str, matched: bool = True) -> Hit:
    return Hit(
        event=passage.record.seq,
        time=datetime.fromtimestamp(passage.record.at, UTC),
        speaker=passage.said.speaker,
        text=text,
        matched=matched,
        session=passage.session,
    )


def render(hits: Sequence[Hit], own: str | None = None) -> str:
    """A line for each day, then one for each hit. Only we can start a line without a space.

    Given the session that will read it, hits from any other are marked, and have no handle.
    """
    lines, last = [], None
    for hit in hits:
        if (group := (hit.session, hit.time.date())) != last:
            last = group
            lines.append(_heading(hit, own))
        lines.append(_line(hit, own))
    return "\n".join(lines)


def _heading(hit: Hit, own: str | None) -> str:
    return f"{hit.time:%a %Y-%m-%d}" + (
        "" if own in (None, hit.session) else ", another conversation"
    )


def _line(hit: Hit, own: str | None) -> str:
    speaker = _NOT_IN_A_NAME.sub(" ", hit.speaker)
    start = handle(hit.event) if own in (None, hit.session) else "-"
    return f"{start} {speaker}: " + "\n  ".join(hit.text.splitlines())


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
    embed = chosen_embedder(journal)
    with held_index(journal, written=embed is not None) as index, ExitStack() as reading:
        asked = Query(index, query)
        similarity = _similarity(embed, asked, index.stored, lambda model, sample: [journal])
        reading.enter_context(log.database.reading())
        head = log.head(journal.name)
        standing = journal.standing(head)
        ranked = rank(
            index,
            asked,
            similarity,
            lambda seq: standing.is_rewound(seq) or skip(seq),
            _wanted(tokens),
        )

        def read(seq: int) -> Passage | None:
            if seq not in records:
                start = order.index(seq)
                records.update(log.pick(head.id, order[start : start + 16]))
            said = searchable_text(records[seq], standing)
            return Passage(journal.name, records[seq], said) if said else None

        order, records = [entry.seq for entry in ranked], dict[int, Record]()
        return _pack(ranked, read, asked.weights, tokens, count, journal.name, str)[0]


def find_across(
    journal: Journal,
    subject: str,
    query: str,
    *,
    tokens: int,
    count: Callable[[str], int],
    embed: Embed | None,
    skip: Callable[[int], bool] = lambda seq: False,
    shown: Sequence[Loan] = (),
    mask: Callable[[str], str] = str,
    locked: bool = False,
) -> tuple[list[Hit], list[Loan]]:
    """Like `find`, over all of a subject's sessions. Also gives what it took from other sessions.

    `skip` is for `journal`'s own events, and `shown` for the others'. A caller that has `locked`
    its session writes to no other's index, since two that did so could wait for each other.
    """
    if tokens <= 0 or not query.strip():
        return [], []
    catch_up_subject(journal, subject, others=not locked)
    database, sessions = journal.log.database, Conversations(journal, subject)
    index = sessions.index()
    if not index.total():
        return [], []
    asked = Query(index, query)

    def lacking(model: str, sample: bytes) -> Iterator[Journal]:
        stale = [id for id, found in index.samples(model).items() if not alike(sample, found)]
        sessions.expect(stale)
        for member in filter(None, map(sessions.member, stale)):
            if not locked or member.name == journal.name:
                yield sessions.journal(member)

    similarity = _similarity(embed, asked, index, lacking)
    with database.reading():
        sessions.forget()
        own = sessions.key(journal.name, 0)
        held = {sessions.key(loan.session, loan.event) for loan in shown}

        def barred(key: int) -> bool:
            return (
                key in held or (0 < key - own < SPAN and skip(key - own)) or sessions.is_gone(key)
            )

        ranked = rank(index, asked, similarity, barred, _wanted(tokens))
        return _pack(ranked, sessions.passage, asked.weights, tokens, count, journal.name, mask)


def chosen_embedder(journal: Journal) -> Embed | None:
    search = chosen(journal.code.search)
    return search.embed if search else None


def _wanted(tokens: int) -> int:
    return max(10, tokens // _USUAL_HIT)


def _similarity(
    embed: Embed | None,
    query: Query,
    index: SearchIndex | SubjectIndex,
    lacking: Callable[[str, bytes], Iterable[Journal]],
) -> dict[int, float]:
    """By place. `lacking` gives the sessions that may have messages without a vector."""
    similarity: dict[int, float] = {}
    if embed is None:
        return similarity
    # A name draws an embedder to every greeting that has it.
    topic = without(query.text[:_LONGEST_EMBEDDED], query.names)
    try:
        wanted, sample = embedded(embed, [encodable(topic), SAMPLE])
        model = f"{name_of(embed)}/{len(wanted) // 4}"
        for journal in lacking(model, sample):
            _embed_missing(journal, embed, model, sample)
        for page in index.vectors(model):
            found_at, stored = zip(*page, strict=True)
            similarity.update(zip(found_at, cosines(wanted, stored), strict=True))
    except EmbedderFailed as error:
        warnings.warn(f"the embedder failed, so search is by words: {error}", stacklevel=3)
        return {}
    return similarity


def _embed_missing(journal: Journal, embed: Embed, model: str, sample: bytes) -> None:
    """No transaction is open while the embedder runs."""
    log = journal.log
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
        vectors = embedded(embed, texts, len(sample)) if texts else []
        with log.database.writing(journal.name):
            for place, vector in zip(said, vectors, strict=True):
                index.put_vector(model, place, said[place].mark, vector)


def _pack(
    ranked: list[Ranked],
    read: Callable[[int], Passage | None],
    weights: dict[str, float],
    tokens: int,
    count: Callable[[str], int],
    own: str,
    mask: Callable[[str], str],
) -> tuple[list[Hit], list[Loan]]:
    """The text and standing of a hit come from the log, so a stale index can show nothing stale."""
    hits: dict[int, Hit] = {}
    loans: dict[int, Loan] = {}
    headings: set[tuple[str, str]] = set()
    left, misfits = tokens, 0
    for number, entry in enumerate(ranked):
        if number % 16 == 0 and misfits >= _MOST_MISFITS:
            break
        # Reading a message and finding its best excerpt are slow, and needless if it cannot fit.
        if hits and min(entry.size, _LONGEST_HIT) > _MOST_CHARS_A_TOKEN * left:
            misfits += 1
            continue
        if not (passage := read(entry.seq)):
            continue
        text = passage.said.text
        if passage.session != own:  # That session may have no mask.
            text, loans[entry.seq] = mask(text), passage.loan
        hit = hit_of(passage, around(text, weights, _LONGEST_HIT), entry.matched)
        heading = hit.session, _heading(hit, own)
        room = left - (0 if heading in headings else count(heading[1]))
        # The best hit is cut until it fits: a lesser one in its place would mislead.
        size = len(hit.text)
        while (cost := count(_line(hit, own))) > room and not hits and size > _SHORTEST_HIT:
            size = size * 2 // 3
            hit = replace(hit, text=around(text, weights, size))
        if cost > room:
            misfits += 1
            continue
        hits[entry.seq] = hit
        headings.add(heading)
        left = room - cost
    # A counter need not add up over lines, so the whole has the last word.
    while hits and count(render([hits[key] for key in sorted(hits)], own)) > tokens:
        hits.popitem()
    return [hits[key] for key in sorted(hits)], [loans[key] for key in hits if key in loans]
