"""Choosing what a digest keeps: each time, the piece that adds most for its tokens."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import fsum, inf
from typing import NamedTuple

from .._events.kinds import Note
from .._tokens.meter import Meter
from . import worth
from .notes import PROSE, Source, note, shown
from .tuning import Tuning

_FIRST = ("typed", "answer", "stub")
_REPEATABLE = 60
_LATEST_EVENTS = 30
_SHORT_OUTPUT = 30
"""Each line of a longer output matters less."""


class _Passage(NamedTuple):
    """Some lines of a source; or with none, only its heading."""

    source: int
    lines: Sequence[int]
    features: set[str]
    worth: float
    """What it tells a reader, apart from its features."""
    tokens: int
    words: str = ""
    """Prose that has been kept once is worth nothing again."""
    under: int | None = None
    """The line that starts the definition in which it stands, without which it means little."""


class Chooser:
    """A name or a line of code is worth more for each place where it appears, since what recurs
    will recur again; and it is worth nothing once the request holds it."""

    def __init__(
        self,
        sources: Sequence[Source],
        held: Sequence[Source],
        now: int,
        meter: Meter,
        tuning: Tuning,
    ) -> None:
        """`held` stays in the request, and so need not be said again."""
        self._sources, self._now, self._meter, self._tuning = sources, now, meter, tuning
        self._heat: dict[str, float] = defaultdict(float)
        self._proposals = self._find_proposals([*sources, *held])
        self.held: set[str] = set()
        self._said = "\n".join(line for s in held if s.sort in _FIRST for line in s.lines)
        for source in held:
            found = worth.features(source.lines, source.sort) | worth.heading_features(source)
            self._warm(source, found)
            # A reply's names will not outlast it, so a record that it repeats still needs its own.
            self.held |= worth.covers(found) if source.sort not in ("reply", "aside") else set()
        self._headings = [(meter.text(s.heading) + 2, worth.heading_features(s)) for s in sources]
        self._lines: dict[tuple[int, int], tuple[int, set[str]]] = {}
        self._passages: list[_Passage] = []
        for index, source in enumerate(sources):
            pieces = list(self._cut_up(index))
            self._passages += pieces
            self._warm(source, self._headings[index][1].union(*(p.features for p in pieces)))

    def count_uses(self, outdated: Iterable[Source]) -> None:
        """What stood in an earlier version is more likely to be needed from the current one."""
        for source in outdated:
            self._warm(source, worth.features(source.lines, source.sort))

    def _find_proposals(self, sources: Iterable[Source]) -> set[int]:
        """The replies that a short answer, such as "yes" or "the second one", points to."""
        talk = sorted(
            (s for s in sources if s.sort in ("reply", "aside", "typed")), key=lambda s: s.event
        )
        pairs = [pair for pair in pairwise(talk) if pair[0].sort != "typed" == pair[1].sort]
        # The latest answer may go on to say more, and still rest on what was proposed.
        most = [self._tuning.short_answer] * (len(pairs) - 1) + [4 * self._tuning.short_answer]
        answers = zip(pairs, most, strict=False)
        return {a.event for (a, b), chars in answers if sum(map(len, b.lines)) <= chars}

    def _freshness(self, source: Source) -> float:
        return 1 / (1 + (self._now - source.event) / self._tuning.weight(source.sort).halved)

    def _warm(self, source: Source, features: Iterable[str]) -> None:
        weight, fresh = self._tuning.weight(source.sort), self._freshness(source)
        name, line = weight.name * fresh, weight.line * fresh
        if source.sort != "code":
            line *= (_SHORT_OUTPUT / max(_SHORT_OUTPUT, len(source.lines))) ** 0.5
        for feature in features:
            self._heat[feature] += line if feature[0] in (worth.WRITTEN, worth.READ) else name

    def _cut_up(self, index: int) -> Iterator[_Passage]:
        source, tuning = self._sources[index], self._tuning
        weight, fresh = tuning.weight(source.sort), self._freshness(source)
        if source.sort == "read" or weight.heading:
            yield _Passage(index, (), set(), weight.heading * fresh * self._headings[index][0], 0)
        proposal = source.event in self._proposals and source.sort in ("reply", "aside")
        landmarks = worth.landmarks(source) if source.sort in ("read", "code") else []
        at, length = 0, sum(map(len, source.lines))
        for run in worth.passages(
            source, tuning.read_passage if source.sort == "read" else tuning.passage, set(landmarks)
        ):
            lines = [shown(source, n) for n in run]
            features, start = worth.features(lines, source.sort), at
            at += sum(map(len, lines))
            if features and source.sort in ("read", "output", "result") and 0 < start < at < length:
                run = worth.trimmed(source, run, features)
            text = "\n".join(shown(source, n) for n in run)
            tokens = self._meter.text(text) + 2
            # A reply's question, and a long message's request, are as likely to be at the end.
            ends = proposal or source.sort in ("typed", "failure", "result")
            depth = min(start, 2 * max(length - at, 0) + 100) if ends else start
            own = weight.words * fresh * tokens / (1 + depth / weight.depth)
            if proposal:
                own *= tuning.proposal
            elif source.sort == "aside":
                own *= worth.substance(text)
            elif run[0] in landmarks:
                own += tuning.landmark * fresh
            # A short answer means something new each time that it is given.
            words = text.strip() if source.sort not in _FIRST or len(text) > _REPEATABLE else ""
            if source.sort in _FIRST and words and all(line in self._said for line in lines):
                continue
            yield _Passage(
                index, run, features, own, tokens, words, worth.under(source, run, landmarks)
            )

    def _line(self, index: int, number: int) -> tuple[int, set[str]]:
        if (index, number) not in self._lines:
            source = self._sources[index]
            text = shown(source, number)
            self._lines[index, number] = (
                self._meter.text(text) + 2,
                worth.features([text], source.sort),
            )
        return self._lines[index, number]

    def _first(self, numbers: Iterable[int], tokens: float) -> set[int]:
        """What people said goes ahead of all else, newest first, with the latest proposal.

        The start of every message comes before the rest of a long one.
        """
        # Once the work is well under way, the calls show what was agreed.
        latest = max((n for n in self._proposals if self._now - n <= _LATEST_EVENTS), default=0)
        ranks = {}
        for number in numbers:
            passage = self._passages[number]
            source = self._sources[passage.source]
            if passage.lines and source.sort in _FIRST and passage.lines[0] < 12:
                ranks[number] = passage.lines[0], -number
            elif passage.lines and source.event == latest and source.sort in PROSE:
                ranks[number] = (len(source.lines) - 1 - passage.lines[-1]) // 4, -number
        chosen, opened, said = set(), set(), {""}
        for number in sorted(ranks, key=ranks.__getitem__):
            passage = self._passages[number]
            cost = passage.tokens + self._headings[passage.source][0] * (
                passage.source not in opened
            )
            if cost <= tokens and not (passage.words and passage.words in said):
                said.add(passage.words)
                tokens -= cost
                chosen.add(number)
                opened.add(passage.source)
        return chosen

    def notes(self, section: str, tokens: float, least: float, covered: set[str]) -> list[Note]:
        """The best notes of a section that come to about `tokens`, in the conversation's order.

        Nothing is kept that is worth no more than `least` for each of its tokens. What the notes
        hold is added to `covered`.
        """
        kept: dict[int, set[int]] = {}
        said: set[str] = set()
        heat = self._heat.__getitem__

        def price(passage: _Passage) -> tuple[int, set[str]]:
            """The tokens for the headings that it would bring in, and all that it would add."""
            extra, features = 0, passage.features
            if passage.source not in kept:
                extra, more = self._headings[passage.source]
                features = features | more
            if passage.under is not None and passage.under not in kept.get(passage.source, ()):
                cost, more = self._line(passage.source, passage.under)
                extra, features = extra + cost, features | more
            return extra, features

        def merit(passage: _Passage) -> float:
            # A heading will be shared by the note's other passages, so each bears only a part.
            extra, features = price(passage)
            gain = fsum(map(heat, features - covered)) + passage.worth * (passage.words not in said)
            return gain / max(passage.tokens + extra * (0.4 if passage.lines else 1), 1)

        mine = [
            n for n, p in enumerate(self._passages) if self._sources[p.source].section == section
        ]
        first = self._first(mine, self._tuning.first * tokens)
        queue = [(-inf if n in first else -merit(self._passages[n]), -n) for n in mine]
        heapq.heapify(queue)
        while queue and tokens > 4:
            _, key = heapq.heappop(queue)
            passage = self._passages[-key]
            if passage.tokens > tokens:
                continue
            now = inf if -key in first else merit(passage)
            if now <= least:
                continue
            if queue and now < -queue[0][0]:  # What was taken since has made it worth less.
                heapq.heappush(queue, (-now, key))
                continue
            extra, features = price(passage)
            if passage.tokens + extra <= tokens:
                tokens -= passage.tokens + extra
                lines = kept.setdefault(passage.source, set())
                lines.update(passage.lines, [] if passage.under is None else [passage.under])
                covered |= worth.covers(features)
                said.update(filter(None, [passage.words]))
        return [note(self._sources[index], kept[index]) for index in sorted(kept)]
