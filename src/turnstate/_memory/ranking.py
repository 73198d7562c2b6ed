"""Which messages bear on a query, best first. Every store is ranked by this one code.

A message is known by its place: its number among the session's messages, so that places next to
each other are neighbours. A score is a sum of evidence in log-odds. The weights are rounded from
a fit to three of the conversations of benchmarks/locomo.py, which reports the others apart.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from .cues import ASKS, DATED, PERSONAL, SPECIFIC, asks_when, periods
from .terms import guesses, identifiers, is_identifier, speaker_term, terms

_MOST_TERMS = 200
MOST_POSTINGS = 4_000
"""Read for one query, rarest terms first. What is left out says little about a message."""
_BITS = 7
_LOW = 2**_BITS - 1
"""The weights of sets of terms are looked up in tables, each for this many terms."""
_REACH = 4
"""How far from one of the best matches a message is still looked at."""


class _Spread(NamedTuple):
    """What a match is worth to the messages around it."""

    own: float
    answer: float
    """To the next message, if the match is a question: an answer seldom repeats its words."""
    resumed: float
    """To the next but one, where the same speaker goes on."""
    lead: float
    """To the one before."""
    sitting: float
    """To the whole sitting, of which it is the best."""


_WORDS_ALONE = _Spread(own=2.7, answer=1.7, resumed=0.8, lead=0, sitting=2.1)
_WORDS = _Spread(own=1.5, answer=0.9, resumed=0, lead=0, sitting=1.4)
_MEANING = _Spread(own=1.3, answer=0.5, resumed=0.4, lead=0.15, sitting=1.2)
_COVER = 1.8
"""For having all of the query's words within two messages."""
_EXACT = 8.0
"""For having an identifier just as the query spells it. This one is set, and not fitted."""
_DATE = 0.8
_SPEAKER = 2.3
_OPENING = 1.0
"""News is told at the start of a sitting."""
_CUES = {ASKS: -0.4, PERSONAL: 0.35, SPECIFIC: 0.8, DATED: 0.3}
_WHEN = 1.2
_SIZE = 0.7
"""A long message has to be likelier than a short one, since it takes the room of several."""


class IndexEntry(NamedTuple):
    """What the index knows of a message."""

    place: int
    seq: int
    at: int
    sitting: int
    """The place of the first message since a long pause."""
    speaker: str
    """The terms of the speaker's name, with spaces between."""
    size: int
    """In characters; 0 for a message that no longer counts."""
    cues: int


class Index(Protocol):
    """One session's messages, by their terms."""

    def total(self) -> int: ...

    def frequency(self, term: str, most: int) -> int:
        """How many messages have the term, counting no further than `most`."""

    def holding(self, terms: Sequence[str], most: int) -> Sequence[int]:
        """The places of the newest messages that have any of the terms, in any order."""

    def entries(self, places: Collection[int]) -> list[IndexEntry]: ...


class Query:
    """A query as one session's index sees it."""

    def __init__(self, index: Index, text: str) -> None:
        asked = terms(text)
        if len(asked) > _MOST_TERMS:  # The point of a long message is at one of its ends.
            asked = asked[: _MOST_TERMS // 2] + asked[-_MOST_TERMS // 2 :]
        asked += identifiers(text)[-_MOST_TERMS // 4 :]
        asked += [term for term in guesses(text) if term not in asked and index.frequency(term, 1)]
        self.text, self.terms, self.total = text, set(asked), index.total()
        counts = {term: n for term in asked if (n := index.frequency(term, MOST_POSTINGS))}
        often = min(MOST_POSTINGS, self.total // 5 + 1)
        self.names = {
            term
            for term, n in counts.items()
            if n >= often and index.frequency(speaker_term(term), often) == often
        }
        """Those of the main speakers. They say whose words are wanted, not which words."""
        if self.names == self.terms:
            self.names = set()
        self.counts = {term: n for term, n in counts.items() if term not in self.names}
        self.weights = {term: self.rarity(n) for term, n in self.counts.items()}

    def rarity(self, frequency: int) -> float:
        return math.log(1 + (self.total - frequency + 0.5) / (frequency + 0.5))


class Ranked(NamedTuple):
    seq: int
    matched: bool
    """It is there on its own account, and not as a neighbour."""
    size: int


class _Worth(dict[int, float]):
    """The weight of a set of terms, given as bits."""

    def __init__(self, weights: Sequence[float]) -> None:
        self._tables = []
        for start in range(0, len(weights), _BITS):
            table = [0.0]
            for weight in weights[start : start + _BITS]:
                table += [worth + weight for worth in table]
            self._tables.append(table)
        self.update(enumerate(self._tables[0] if weights else [0.0]))

    def __missing__(self, bits: int) -> float:
        worth, rest = 0.0, bits
        for table in self._tables:
            worth += table[rest & _LOW]
            if not (rest := rest >> _BITS):
                break
        self[bits] = worth
        return worth


class _Candidates:
    """The messages under consideration. Those that may not be shown lend nothing to others."""

    def __init__(self, index: Index, skip: Callable[[int], bool]) -> None:
        self._index, self._skip = index, skip
        self.entries: dict[int, IndexEntry] = {}
        self.barred: set[int] = set()

    def add(self, places: Collection[int]) -> None:
        for entry in self._index.entries(set(places) - self.entries.keys() - self.barred):
            if entry.size and not self._skip(entry.seq):
                self.entries[entry.place] = entry
            else:
                self.barred.add(entry.place)

    def best(self, scores: dict[int, float], wanted: int) -> list[int]:
        """Adds the highest places, and gives those it could."""
        order = _highest_first(scores)
        found: list[int] = []
        for start in range(0, len(order), wanted):
            self.add(page := order[start : start + wanted])
            found += (place for place in page if place in self.entries)
            if len(found) >= wanted // 2:
                break
        return found


def rank(
    index: Index,
    query: Query,
    similarity: Mapping[int, float],
    skip: Callable[[int], bool],
    wanted: int,
) -> list[Ranked]:
    """Some more than `wanted` messages. `similarity` is by place, and empty with no embedder."""
    held, worth = _postings(index, query)
    words = dict(zip(held, map(worth.__getitem__, held.values()), strict=True))
    meaning, dated = _standing_out(similarity), _dated(index, query)
    pool = _Candidates(index, skip)
    by_words, by_meaning = pool.best(words, 2 * wanted), pool.best(meaning, 2 * wanted)
    pool.best({place: score + words.get(place, 0) for place, score in dated.items()}, 2 * wanted)
    for best in (by_words, by_meaning):
        pool.add([place + step for place in best[:wanted] for step in (-1, 1, 2)])
        for place in best[: wanted // 5]:
            pool.add([pool.entries[place].sitting, *range(place - _REACH, place + _REACH + 1)])
    for place in pool.barred:
        for evidence in (held, words, meaning):
            evidence.pop(place, None)

    top = words[by_words[0]] if by_words else 1
    scores = {place: dated.get(place, 0) for place in pool.entries}
    _spread(scores, pool.entries, words, _WORDS if meaning else _WORDS_ALONE, top)
    if meaning:
        _spread(scores, pool.entries, meaning, _MEANING, 1)
    priors, bits = _priors(asks_when(query.text)), held.get
    exact = sum(1 << n for n, term in enumerate(_rarest_first(query)) if is_identifier(term))
    speakers = {entry.speaker for entry in pool.entries.values()}
    named = {name for name in speakers if query.terms.intersection(name.split())}
    for p, entry in pool.entries.items():
        own = bits(p, 0)
        near = bits(p - 2, 0) | bits(p - 1, 0) | own | bits(p + 1, 0) | bits(p + 2, 0)
        scores[p] += (
            _COVER * worth[near] / top
            + _EXACT * worth[own & exact] / top
            + _SPEAKER * (entry.speaker in named)
            + _OPENING * 2 / (2 + p - entry.sitting)
            + priors[entry.cues]
            - _SIZE * math.log(30 + min(entry.size, 800))
        )
    close = {place for place in by_meaning[: wanted // 2] if meaning[place] > 0}
    return [
        Ranked(pool.entries[p].seq, p in words or p in dated or p in close, pool.entries[p].size)
        for p in _highest_first(scores)[: 2 * wanted]
    ]


def _highest_first(scores: dict[int, float]) -> list[int]:
    """The newest first among equals."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)


def _rarest_first(query: Query) -> list[str]:
    return sorted(query.counts, key=query.counts.__getitem__)


def _postings(index: Index, query: Query) -> tuple[dict[int, int], _Worth]:
    """Which of the query's terms each message has, as bits."""
    order = _rarest_first(query)
    held: dict[int, int] = {}
    left = MOST_POSTINGS
    for number, term in enumerate(order):
        if (left := left - query.counts[term]) < 0:
            break
        bit, had = 1 << number, held.get
        for place in index.holding([term], query.counts[term]):
            held[place] = had(place, 0) | bit
    return held, _Worth([query.weights[term] for term in order])


def _dated(index: Index, query: Query) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    for period in periods(query.text):
        places = index.holding(period, MOST_POSTINGS // 2)
        worth = _DATE * query.rarity(len(places))
        for place in places:
            scores[place] += worth
    return scores


def _standing_out(similarity: Mapping[int, float]) -> dict[int, float]:
    """On a scale that is the same for any embedder: 1 is three deviations above the mean."""
    if len(similarity) < 2:
        return dict.fromkeys(similarity, 1)
    mean = sum(similarity.values()) / len(similarity)
    deviation = math.sqrt(sum((s - mean) ** 2 for s in similarity.values()) / len(similarity))
    if deviation < 1e-6:
        return {}
    return {place: (s - mean) / (3 * deviation) for place, s in similarity.items()}


def _spread(
    scores: dict[int, float],
    entries: Mapping[int, IndexEntry],
    evidence: Mapping[int, float],
    spread: _Spread,
    unit: float,
) -> None:
    at = evidence.get
    sittings: dict[int, float] = {}
    for place, entry in entries.items():
        sittings[entry.sitting] = max(sittings.get(entry.sitting, 0), at(place, 0))
    own, answer, resumed, lead, sitting = (weight / unit for weight in spread)
    for place, entry in entries.items():
        score = own * at(place, 0) + lead * at(place + 1, 0)
        if place - 2 >= entry.sitting:
            score += resumed * at(place - 2, 0)
        if (before := entries.get(place - 1)) and before.cues & ASKS:
            score += answer * at(place - 1, 0)
        scores[place] += score + sitting * sittings[entry.sitting]


@cache
def _priors(when: bool) -> list[float]:
    """What each combination of cues is worth."""
    weights = _CUES | {DATED: _CUES[DATED] + _WHEN * when}
    return [sum(w for cue, w in weights.items() if cues & cue) for cues in range(sum(_CUES) + 1)]
