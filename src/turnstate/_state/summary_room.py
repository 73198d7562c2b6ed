"""Which of the summary's lines are shown when there is no room for all of them."""

import re
from collections.abc import Iterable, Sequence

from .._base.fragments import fragments
from .._events.kinds import Line
from .state import HeldLine

HEADING = 10
"""The tokens of one day's name."""
_REPEATS = 0.75
"""The share of their wording that two lines have in common if one repeats the other."""
_BEARS_ON = 0.25
"""The share of a line's wording that a later one has if it may be about the same thing."""
_NO_SUBJECT = re.compile(
    r"\d+|\b(?:user|assistant|said|asked|promised|later|nutzer\w*|usuari[oa]|пользовател\w+)\b"
    r"|ユーザー|アシスタント|用户"
    # Polite endings make up much of any two short Japanese sentences.
    r"|(?:いたし|してい|でい|てい|し)?ま(?:す|した|せん)|でした|です|ください",
    re.I,
)


def days_of(lines: Iterable[HeldLine]) -> list[str]:
    """In order, after the lines whose day is not known, which must stand under no heading."""
    return sorted(dict.fromkeys(held.day for held in lines), key=bool)


def tokens_of(lines: Sequence[HeldLine]) -> int:
    headings = sum(1 + day.count(" to ") for day in days_of(lines) if day)
    return sum(held.line.tokens for held in lines) + HEADING * headings


def best(lines: list[HeldLine], tokens: int) -> list[HeldLine]:
    """Those that fit, chosen so that a line is not shown without a later one that may change it.

    Changes, requests and promises come first, and lines that a later one nearly repeats come last.
    Otherwise the order is from both ends towards the middle: how a conversation began and where it
    has got to are missed more than what lay between.
    """
    if tokens_of(lines) <= tokens:
        return lines
    count, chosen = len(lines), set[int]()
    said = [max(held.line.cites, default=0) for held in lines]
    words = [_wording(held.line) for held in lines]
    related = [
        [m for m in range(count) if said[m] > said[n] and _bears_on(words[m], words[n])]
        for n in range(count)
    ]
    repeated = {n for n in range(count) if any(_repeats(words[m], words[n]) for m in related[n])}

    def take(n: int, room: int) -> None:
        wanted = chosen | {n, *(m for m in related[n] if m not in repeated)}
        if tokens_of([lines[m] for m in wanted]) <= room:
            chosen.update(wanted)

    def rank(n: int) -> tuple[bool, int]:
        return n in repeated, min(2 * n, count - 1 - n)

    changes = [n for n in range(count) if lines[n].line.change]
    changes.sort(key=lambda n: (n in repeated, -said[n]))
    order = sorted(range(count), key=rank)
    # Only half the room at first, so that many changes cannot push out every promise.
    for n in changes:
        take(n, tokens // 2)
    for n in [*(n for n in order if lines[n].line.obligation), *changes]:
        take(n, tokens)
    # Nobody knows which older line a change was about.
    missed = max((said[n] for n in changes if n not in chosen | repeated), default=0)
    for n in order:
        if said[n] >= missed:
            take(n, tokens)
    return [lines[n] for n in sorted(chosen)]


def last_words(leaving: Sequence[HeldLine], staying: Sequence[Line]) -> list[HeldLine]:
    """Those of `leaving` that must stay, as the latest rewording of an older line that does."""
    cited = {cite for line in staying for cite in line.cites}
    worded = [(line, _wording(line)) for line in staying]
    unsaid = [(h, _wording(h.line)) for h in leaving if cited.isdisjoint(h.line.cites)]
    needed = []
    for line, words in worded:
        alike = [held for held, has in unsaid if 2 * len(has & words) > len(words)]
        latest = max(
            [
                line,
                *(held.line for held in alike),
                *(o for o, has in worded if _repeats(has, words)),
            ],
            key=lambda other: max(other.cites, default=0),
        )
        needed += [held for held in alike if held.line is latest]
    return needed


def _wording(line: Line) -> set[str]:
    return fragments(_NO_SUBJECT.sub(" ", line.text))


def _bears_on(later: set[str], earlier: set[str]) -> bool:
    return len(later & earlier) > _BEARS_ON * len(earlier)


def _repeats(later: set[str], earlier: set[str]) -> bool:
    return len(later & earlier) >= _REPEATS * len(later | earlier)
