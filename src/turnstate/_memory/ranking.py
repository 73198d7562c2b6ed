"""Which messages bear on a query, best first. Every store is ranked by this one code.

A message is known by its place: its number among the session's messages, so that places next to
each other are neighbours. The weights were tuned with benchmarks/locomo.py.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple, Protocol

from .terms import periods, terms

_MOST_TERMS = 200
_MOST_POSTINGS = 4_000
"""Read for one query, rarest terms first. What is left out says little about a message."""

W = dict(
    rare=1.0,
    date=0.7,
    meaning=0.5,
    floor=1.0,
    back=0.3,
    fb=0.25,
    fbn=12,
    fbd=5,
    a1=0.35,
    ask=0.3,
    b1=0.25,
    a2=0.25,
    b2=0.2,
    a3=0.1,
    b3=0.1,
    speaker=2.5,
    length=0.0,
    day=0.2,
    opens=1.3,
    asks=0.9,
    power=1.0,
    norm=0.1,
    base=0.02,
    told=1.2,
)


class Entry(NamedTuple):
    """What the index knows of a message."""

    place: int
    seq: int
    day: int
    speaker: str
    """The terms of the speaker's name, with spaces between."""
    size: int
    """In characters; 0 for a message that no longer counts."""
    asks: bool
    """It has a question in it, so the next message may be an answer."""


class Index(Protocol):
    """One session's messages, by their terms."""

    def total(self) -> int: ...

    def frequency(self, term: str, most: int) -> int:
        """How many messages have the term, counting no further than `most`."""

    def holding(self, terms: Sequence[str], most: int) -> list[int]:
        """The places of the newest messages that have any of the terms."""

    def entries(self, places: Collection[int]) -> list[Entry]: ...

    def terms_at(self, place: int) -> list[str]: ...


class Ranking(NamedTuple):
    entries: list[Entry]
    matched: set[int]
    """The places that are there on their own account, and not as neighbours."""
    weights: dict[str, float]
    """What each of the query's terms is worth."""


def rank(
    index: Index,
    query: str,
    similarity: Mapping[int, float],
    skip: Callable[[int], bool],
    wanted: int,
) -> Ranking:
    """Some more than `wanted` messages. `similarity` is by place, and empty with no embedder."""
    total = index.total()
    asked = terms(query)
    if len(asked) > _MOST_TERMS:  # The point of a long message is at one of its ends.
        asked = asked[: _MOST_TERMS // 2] + asked[-_MOST_TERMS // 2 :]
    own, weights = _by_words(index, asked, total)
    for period in periods(query):
        places = index.holding(period, _MOST_POSTINGS // 4)
        worth = W["date"] * _rarity(len(places), total)
        for place in places:
            own[place] += worth
    _scale(own)
    for place, worth in _by_meaning(similarity, 3 * wanted).items():
        own[place] += worth
    seeds = _best(index, own, skip, 2 * wanted)
    if not seeds:
        return Ranking([], set(), weights)
    scores = _spread(seeds, own)
    top = max(own[seed.place] for seed in seeds)
    for place, worth in _by_feedback(index, seeds, asked, total).items():
        scores[place] += W["fb"] * top * worth
    known = {seed.place: seed for seed in seeds}
    places = nlargest(5 * wanted, scores, key=scores.__getitem__)
    known |= {entry.place: entry for entry in index.entries(set(places) - set(known))}
    days: dict[int, float] = defaultdict(float)
    for seed in seeds:
        days[seed.day] = max(days[seed.day], own[seed.place])
    names = {e.speaker for e in known.values()}
    named = {name for name in names if not set(name.split()).isdisjoint(asked)}

    def value(entry: Entry) -> tuple[float, int]:
        worth = scores[entry.place] + W["day"] * days[entry.day] + W["base"]
        if entry.speaker in named:
            worth *= W["speaker"]
        if entry.asks:
            worth *= W["asks"]
        return worth * min(entry.size, 400) ** W["length"], entry.place

    usable = (entry for entry in known.values() if entry.size and not skip(entry.seq))
    return Ranking(sorted(usable, key=value, reverse=True), {s.place for s in seeds}, weights)


def _rarity(frequency: int, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5)) ** W["rare"]


def _scale(scores: dict[int, float]) -> None:
    if top := max(scores.values(), default=0):
        for place in scores:
            scores[place] /= top


def _by_words(
    index: Index, asked: Sequence[str], total: int
) -> tuple[dict[int, float], dict[str, float]]:
    counts = {term: n for term in asked if (n := index.frequency(term, _MOST_POSTINGS))}
    weights = {term: _rarity(n, total) for term, n in counts.items()}
    scores: dict[int, float] = defaultdict(float)
    left = _MOST_POSTINGS
    for term in sorted(counts, key=counts.__getitem__):
        if counts[term] > left:
            break
        left -= counts[term]
        for place in index.holding([term], counts[term]):
            scores[place] += weights[term]
    return scores, weights


def _by_meaning(similarity: Mapping[int, float], most: int) -> dict[int, float]:
    """How far the nearest messages stand out, on a scale that is the same for any embedder."""
    if not similarity:
        return {}
    mean = sum(similarity.values()) / len(similarity)
    nearest = nlargest(most, similarity, key=similarity.__getitem__)
    floor = max(mean, similarity[nearest[-1]])
    span = similarity[nearest[0]] - floor
    return {
        place: W["meaning"] * (similarity[place] - floor) / span
        for place in nearest
        if similarity[place] > floor
    }


def _best(
    index: Index, scores: Mapping[int, float], skip: Callable[[int], bool], most: int
) -> list[Entry]:
    order = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
    found: list[Entry] = []
    for start in range(0, len(order), most):
        page = index.entries(order[start : start + most])
        found += (entry for entry in page if entry.size and not skip(entry.seq))
        if len(found) >= most // 2:
            break
    return sorted(found, key=lambda entry: (scores[entry.place], entry.place), reverse=True)


def _spread(seeds: Sequence[Entry], own: Mapping[int, float]) -> dict[int, float]:
    """A topic lasts some turns, and an answer seldom repeats the words of its question."""
    scores: dict[int, float] = defaultdict(float)
    for seed in seeds:
        worth = own[seed.place] ** W["power"]
        scores[seed.place] += worth
        scores[seed.place + 1] += worth * W["ask"] * seed.asks
        for step in (1, 2, 3):
            scores[seed.place + step] += worth * W[f"a{step}"]
            scores[seed.place - step] += worth * W[f"b{step}"]
    return scores


def _by_feedback(
    index: Index, seeds: Sequence[Entry], asked: Sequence[str], total: int
) -> dict[int, float]:
    """Words that the best matches share are likely to be the topic's other words."""
    shared = Counter(term for seed in seeds[:10] for term in index.terms_at(seed.place)[:100])
    others = [term for term, n in shared.most_common(30) if n > 1 and term not in asked]
    scores: dict[int, float] = defaultdict(float)
    most = min(200, total // 10)
    for term in others[: int(W["fbn"])]:
        if len(places := index.holding([term], most + 1)) <= most:
            for place in places:
                scores[place] += _rarity(len(places), total)
    _scale(scores)
    return scores
