"""Choosing what a digest keeps: each time, the piece that adds most for its tokens."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from math import fsum, inf

from msgspec import Struct

from .._events.kinds import Note
from . import worth
from .notes import PROSE, Source, note, shown
from .passages import FIRST, Addition, Passage, Passages
from .tuning import Tuning

_LATEST_EVENTS = 30
_SHORT_OUTPUT = 30
"""Each line of a longer output matters less."""


class _Offer(Struct, gc=False):
    """A passage as it competes in one rebuild."""

    source: int
    passage: Passage
    worth: float
    """What it tells a reader, apart from its features."""


class Chooser:
    """A name or a line of code is worth more for each place where it appears, since what recurs
    will recur again; and it is worth nothing once the request holds it."""

    def __init__(
        self,
        sources: Sequence[Source],
        held: Sequence[Source],
        now: int,
        cut_up: Callable[[Source], Passages],
        tuning: Tuning,
    ) -> None:
        """`held` stays in the request, and so need not be said again."""
        self._sources, self._now, self._cut_up, self._tuning = sources, now, cut_up, tuning
        self._heat: dict[str, float] = defaultdict(float)
        self._proposals = self._find_proposals([*sources, *held])
        self.held: set[str] = set()
        self._said = "\n".join(line for s in held if s.sort in FIRST for line in s.lines)
        for source in held:
            found = (read := cut_up(source)).whole | read.heading.features
            self._warm(source, found)
            # A reply's names will not outlast it, so a record that it repeats still needs its own.
            self.held |= worth.covers(found) if source.sort not in ("reply", "aside") else set()
        self._headings: list[Addition] = []
        self._offers: list[_Offer] = []
        for index, source in enumerate(sources):
            read = cut_up(source)
            self._headings.append(read.heading)
            passages, features = read.all, read.features
            if source.sort in FIRST and self._said:
                passages = [p for p in passages if not self._is_held(source, p)]
                features = read.heading.features.union(*(p.features for p in passages))
            self._offers += self._valued(index, passages)
            self._warm(source, features)

    def count_uses(self, outdated: Iterable[Source]) -> None:
        """What stood in an earlier version is more likely to be needed from the current one."""
        for source in outdated:
            self._warm(source, self._cut_up(source).whole)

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
        heat, marks = self._heat, (worth.WRITTEN, worth.READ)
        for feature in features:
            heat[feature] += line if feature[0] in marks else name

    def _is_held(self, source: Source, passage: Passage) -> bool:
        return bool(passage.words) and all(shown(source, n) in self._said for n in passage.lines)

    def _valued(self, index: int, passages: Iterable[Passage]) -> Iterator[_Offer]:
        source, tuning = self._sources[index], self._tuning
        weight, fresh = tuning.weight(source.sort), self._freshness(source)
        if source.sort == "read" or weight.heading:
            heading = self._headings[index]
            alone = Passage((), set(), 0, tuple(heading.features), heading.tokens)
            yield _Offer(index, alone, weight.heading * fresh * heading.tokens)
        proposal = source.event in self._proposals and source.sort in ("reply", "aside")
        # A reply's question, and a long message's request, are as likely to be at the end.
        ends = proposal or source.sort in ("typed", "failure", "result")
        each, halved, landmark = weight.words * fresh, weight.depth, tuning.landmark * fresh
        for passage in passages:
            depth = min(passage.start, 2 * passage.rest + 100) if ends else passage.start
            own = each * passage.tokens / (1 + depth / halved)
            own *= tuning.proposal if proposal else passage.substance
            yield _Offer(index, passage, own + landmark if passage.landmark else own)

    def _first(self, numbers: Iterable[int], tokens: float) -> set[int]:
        """What people said goes ahead of all else, newest first, with the latest proposal.

        The start of every message comes before the rest of a long one.
        """
        # Once the work is well under way, the calls show what was agreed.
        latest = max((n for n in self._proposals if self._now - n <= _LATEST_EVENTS), default=0)
        ranks = {}
        for number in numbers:
            offer = self._offers[number]
            source, lines = self._sources[offer.source], offer.passage.lines
            if source.sort in FIRST and lines and lines[0] < 12:
                ranks[number] = lines[0], -number
            elif source.event == latest and lines and source.sort in PROSE:
                ranks[number] = (len(source.lines) - 1 - lines[-1]) // 4, -number
        chosen, opened, said = set(), set(), {""}
        for number in sorted(ranks, key=ranks.__getitem__):
            index, passage = self._offers[number].source, self._offers[number].passage
            cost = passage.tokens + self._headings[index].tokens * (index not in opened)
            if cost <= tokens and not (passage.words and passage.words in said):
                said.add(passage.words)
                tokens -= cost
                chosen.add(number)
                opened.add(index)
        return chosen

    def notes(self, section: str, tokens: float, least: float, covered: set[str]) -> list[Note]:
        """The best notes of a section that come to about `tokens`, in the conversation's order.

        Nothing is kept that is worth no more than `least` for each of its tokens. What the notes
        hold is added to `covered`.
        """
        kept: dict[int, set[int]] = {}
        said: set[str] = set()
        unmet = self._heat.copy()
        unmet.update(dict.fromkeys(covered, 0.0))
        heat, offers = unmet.__getitem__, self._offers

        def price(offer: _Offer) -> tuple[float, float, int, Collection[str]]:
            """Its gain and merit, the tokens for the headings that it needs, and all it adds."""
            passage, lines = offer.passage, kept.get(offer.source)
            features: Collection[str]
            if lines is None:
                extra, features = passage.extra, passage.opening
            elif (above := passage.definition) and passage.under not in lines:
                extra, features = above.tokens, passage.features | above.features
            else:
                extra, features = 0, passage.features
            gain = fsum(map(heat, features)) + offer.worth * (passage.words not in said)
            # A heading will be shared by the note's other passages, so each bears only a part.
            cost = passage.tokens + extra * (0.4 if passage.lines else 1)
            return gain, gain / cost if cost > 1 else gain, extra, features

        inside = [source.section == section for source in self._sources]
        mine = [n for n, offer in enumerate(offers) if inside[offer.source]]
        first = self._first(mine, self._tuning.first * tokens)
        queue = [(-inf, -n) for n in first]
        for n in mine:
            gain, merit, _, _ = price(offer := offers[n])
            # Its gain can only fall, so some could not be worth enough even with no heading.
            if gain > least * offer.passage.tokens and n not in first:
                queue.append((-merit, -n))
        heapq.heapify(queue)
        while queue and tokens > 4:
            _, key = heapq.heappop(queue)
            offer = offers[-key]
            passage = offer.passage
            if passage.tokens > tokens:
                continue
            _, merit, extra, features = price(offer)
            now = inf if -key in first else merit
            if now <= least:
                continue
            if queue and now < -queue[0][0]:  # What was taken since has made it worth less.
                heapq.heappush(queue, (-now, key))
            elif passage.tokens + extra <= tokens:
                tokens -= passage.tokens + extra
                lines = kept.setdefault(offer.source, set())
                lines.update(passage.lines, [] if passage.under is None else [passage.under])
                covered |= (met := worth.covers(set(features)))
                unmet.update(dict.fromkeys(met, 0.0))
                said.update(filter(None, [passage.words]))
        return [note(self._sources[index], kept[index]) for index in sorted(kept)]
