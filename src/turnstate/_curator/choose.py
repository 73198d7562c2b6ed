"""Choosing what a digest keeps: each time, the piece that adds most for its tokens."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import fsum, inf
from typing import NamedTuple

from .._events.kinds import Note
from .._tokens.meter import Meter
from . import worth
from .names import names
from .notes import note, render, shown
from .sources import GAP, RETURNED, TRIED, Source

_PASSAGE_CHARS = {"record": 0, "aside": 0, "typed": 260, "stub": 1200}
_PASSAGE = 200
_MENTION = 3
"""A name alone is rated up, since a passage is rated for all its lines and the names in them."""
_IN_CONTEXT = 0.1
"""What a passage adds for a name that is already mentioned."""
_MOST_MENTIONS = 200
_FIRST = ("typed", "stub")
_FIRST_SHARE = 0.5
_FLEETING = ("reply", "aside")
_MENTIONING = ("result", "failure", *TRIED)


class _Piece(NamedTuple):
    """A passage of a source; or a name from it; or with neither, only its heading."""

    source: int
    lines: Sequence[int]
    name: str | None
    features: set[str]
    worth: float
    tokens: int


def latest_results(sources: Sequence[Source]) -> dict[str, int]:
    """For each thing that was asked, the event of its latest good answer."""
    answers = (s for s in sources if s.sort in RETURNED and s.sort != "failure")
    return {source.subject: source.event for source in answers if source.subject}


class Chooser:
    def __init__(
        self, leaving: Sequence[Source], held: Sequence[Source], now: int, meter: Meter
    ) -> None:
        """`held` stays in the request, and so need not be said again."""
        self._sources, self._now, self._meter = leaving, now, meter
        everything = sorted([*leaving, *held], key=lambda source: source.event)
        found = [worth.all_features(source) for source in held]
        # A reply's names will not outlast it, so a record that it repeats still needs its own.
        lasting = (f for s, f in zip(held, found, strict=True) if s.sort not in _FLEETING)
        self._held = worth.covers(set[str]().union(*lasting))
        self._latest = latest_results(everything)
        self._outdated = {line: s.event for s in everything for line in s.replaces if line[12:]}
        headings = zip(leaving, map(render, leaving), strict=True)
        self._headings = [(meter.text(h) + 1, worth.heading_features(s, h)) for s, h in headings]
        self._pieces: list[_Piece] = []
        for index, source in enumerate(leaving):
            pieces = list(self._cut_up(index))
            self._pieces += pieces
            passages = (piece.features for piece in pieces if piece.lines or piece.name)
            found.append(self._headings[index][1].union(source.mentions, *passages))
        self._heat = worth.heat(zip([*held, *leaving], found, strict=True), now)
        self._needs: list[tuple[int, ...]] = []
        for index, source in enumerate(leaving):
            # A result means nothing without the call before it.
            call = leaving[index - 1] if index and source.sort in RETURNED else None
            follows = call and call.sort in TRIED and call.step == source.step
            self._needs.append((index, index - 1) if follows else (index,))

    def _cut_up(self, index: int) -> Iterator[_Piece]:
        source, count = self._sources[index], self._meter.text
        if source.sort in RETURNED and self._latest.get(source.subject or "", 0) > source.event:
            return
        if source.sort in TRIED:
            yield _Piece(index, (), None, {worth.tried(source)}, 0, 0)
        numbers: Sequence[int] = range(len(source.lines))
        if outdated := self._outdated:
            numbers = [
                n for n in numbers if outdated.get(source.lines[n].strip(), 0) <= source.event
            ]
        runs, mentioned = list(_passages(source, numbers)), []
        for position, run in enumerate(runs):
            lines = [shown(source, n) for n in run]
            text = "\n".join(lines)
            clipped = GAP in text
            named = names(text)
            mentioned += names("\n".join(source.lines[n] for n in run)) if clipped else named
            own = worth.own_worth(source, position, len(runs), len(text), self._now)
            features = worth.features(lines, named, source.sort)
            if own or features:
                yield _Piece(index, run, None, features, own, count(text) + 2)
        if source.sort in _MENTIONING or (source.sort == "reply" and len(source.lines) > 25):
            for name in dict.fromkeys([*mentioned, *source.mentions]):
                if name not in self._held:
                    yield _Piece(index, (), name, {name}, 0, count(name) + 1)

    def _first(self, tokens: float) -> set[int]:
        """What people typed and rules wrote goes ahead of all else, newest first, up to a share.

        The start of every message comes before the rest of a long one.
        """
        typed = [n for n, p in enumerate(self._pieces) if self._sources[p.source].sort in _FIRST]
        chosen = set()
        for number in sorted(typed, key=lambda n: (self._pieces[n].lines[0], -n)):
            piece = self._pieces[number]
            if (cost := piece.tokens + self._headings[piece.source][0]) <= tokens:
                tokens -= cost
                chosen.add(number)
        return chosen

    def notes(self, tokens: float, least: float) -> list[Note]:
        """The best notes that come to about `tokens`, in the order of the conversation.

        Nothing is kept that is worth no more than `least` for each of its tokens.
        """
        covered, opened = set(self._held), set[int]()
        kept: dict[int, set[int]] = defaultdict(set)
        mentions: dict[str, int] = {}
        listed: dict[int, int] = defaultdict(int)
        heat = self._heat.__getitem__

        def price(piece: _Piece) -> tuple[int, set[str]]:
            """The tokens for the headings that it would bring in, and all that it would add."""
            extra, features = 0, piece.features
            for index in self._needs[piece.source]:
                if index not in opened:
                    extra += self._headings[index][0]
                    features = features | self._headings[index][1]
            return extra, features

        def merit(piece: _Piece) -> float:
            # A heading will be shared by the note's other pieces, so each bears only a part.
            extra, features = price(piece)
            if piece.name:
                gain = 0 if piece.name in covered else _MENTION * heat(piece.name)
                return gain / piece.tokens
            gain = piece.worth + fsum(map(heat, features - covered))
            gain += _IN_CONTEXT * fsum(map(heat, filter(mentions.__contains__, features)))
            return gain / max(piece.tokens + extra * (0.4 if piece.lines else 1), 1)

        first = self._first(_FIRST_SHARE * tokens)
        queue = [(-inf if n in first else -merit(p), -n) for n, p in enumerate(self._pieces)]
        heapq.heapify(queue)
        while queue and tokens > 4:
            _, key = heapq.heappop(queue)
            piece = self._pieces[-key]
            if piece.tokens > tokens:
                continue
            now = inf if -key in first else merit(piece)
            if now <= least:
                continue
            if queue and now < -queue[0][0]:  # What was taken since has made it worth less.
                heapq.heappush(queue, (-now, key))
                continue
            extra, features = price(piece)
            cost = piece.tokens + extra + (5 if piece.name and not listed[piece.source] else 0)
            if cost > tokens or (piece.name and listed[piece.source] >= _MOST_MENTIONS):
                continue
            tokens -= cost
            opened.update(self._needs[piece.source])
            kept[piece.source].update(piece.lines)
            # A name that now stands in a passage needs no mention.
            for name in features & mentions.keys():
                mention = self._pieces[mentions.pop(name)]
                tokens += mention.tokens
                listed[mention.source] -= 1
            if piece.name:
                mentions[piece.name] = -key
                listed[piece.source] += 1
            covered |= worth.covers(features)

        named: dict[int, list[str]] = defaultdict(list)
        for name, number in sorted(mentions.items(), key=lambda pair: pair[1]):
            named[self._pieces[number].source].append(name)
        return [
            note(self._sources[index], kept[index], named[index])
            for index in sorted(opened)
            if kept[index] or named[index] or self._sources[index].sort in TRIED
        ]


def _passages(source: Source, numbers: Sequence[int]) -> Iterator[list[int]]:
    """Runs of lines that read as a whole. They end at a blank line where one is near."""
    limit = _PASSAGE_CHARS.get(source.sort, _PASSAGE)
    run: list[int] = []
    size = 0
    for n in numbers:
        line = source.lines[n]
        blank = not line.strip()
        if run and (line == GAP or size + len(line) > (limit / 3 if blank else limit)):
            yield run
            run, size = [], 0
        if not blank and line != GAP:
            run.append(n)
            size += len(line)
    if run:
        yield run
