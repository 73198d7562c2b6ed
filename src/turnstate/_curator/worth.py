"""How likely a later step is to need a name, a line or a passage.

The weights were tuned on recorded coding and support agents. What they say: an agent comes back to
what it wrote far more often than to what it read; what recurs will recur again; a line of a long
output matters less than a line of a short one; and everything fades, ids in records most slowly.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .names import names
from .notes import render
from .sources import RETURNED, TRIED, Source

_SHORTEST_LINE = 20
_CODE = re.compile(r"[(){}=;\[\]`#]|^\s|//")
_VALUE = re.compile(r"[\d/@]|^[A-Z]+$")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT")
_WRITTEN, _READ = "\n", "\r"


class _Weight(NamedTuple):
    name: float
    line: float
    halved: int
    """After this many events, it is worth half as much."""


_WEIGHTS = {
    "call": _Weight(1, 3, 90),
    "command": _Weight(1, 3, 90),
    "typed": _Weight(1, 0, 90),
    "stub": _Weight(1, 0, 90),
    "record": _Weight(6, 0, 600),
    "result": _Weight(0.6, 1, 45),
    "failure": _Weight(0.5, 0, 36),
    "reply": _Weight(0.5, 0, 90),
    "aside": _Weight(0.3, 0, 36),
}
_SHORT_OUTPUT = 30
_TRIED = 0.2
_LATEST_EVENTS = 12


def features(lines: Sequence[str], named: Iterable[str], sort: str) -> set[str]:
    """What these lines hold that a later step might reuse: their names, and whole lines of code."""
    if sort == "record":
        # Neither the keys of a record nor its timestamps are what later calls are made of.
        text = "\n".join(lines)
        return {
            n
            for n in filter(_VALUE.search, named)
            if f"{n}=" not in text and not _TIMESTAMP.match(n)
        }
    found = set(named)
    if sort in TRIED or sort == "result":
        mark = _READ if sort == "result" else _WRITTEN
        code = lines if sort in TRIED else filter(_CODE.search, lines)
        found.update([mark + line for line in map(str.strip, code) if len(line) >= _SHORTEST_LINE])
    return found


def covers(held: set[str]) -> set[str]:
    """What the agent wrote makes a reading of it needless, but not the other way round: the
    reading is the first to go."""
    return held | {_READ + feature[1:] for feature in held if feature[0] == _WRITTEN}


def heading_features(source: Source, heading: str) -> set[str]:
    return set(names(heading.partition(" ")[2])) if source.sort in TRIED else set()


def all_features(source: Source) -> set[str]:
    found = features(source.lines, names("\n".join(source.lines)), source.sort)
    heading = render(source) if source.sort in TRIED else ""
    return found | heading_features(source, heading) | {*source.mentions}


def _freshness(source: Source, now: int) -> float:
    return 1 / (1 + (now - source.event) / _WEIGHTS.get(source.sort, _WEIGHTS["stub"]).halved)


def heat(sources: Iterable[tuple[Source, set[str]]], now: int) -> dict[str, float]:
    """The worth of each feature, summed over the places where it appears."""
    total: dict[str, float] = defaultdict(float)
    for source, found in sources:
        weight, fresh = _WEIGHTS.get(source.sort, _WEIGHTS["stub"]), _freshness(source, now)
        name, line = weight.name * fresh, weight.line * fresh
        if source.sort in RETURNED:
            line *= (_SHORT_OUTPUT / max(_SHORT_OUTPUT, len(source.lines))) ** 0.5
        for feature in found:
            total[feature] += line if feature[0] in (_WRITTEN, _READ) else name
        if source.sort in TRIED:
            total[tried(source)] += _TRIED * fresh
    return total


def tried(source: Source) -> str:
    """The feature of having made this call, which keeps the agent from making it blindly again."""
    return f" {source.subject or (source.event, source.heading)}"


def own_worth(source: Source, index: int, count: int, chars: int, now: int) -> float:
    """What passage `index` of `count` tells a reader, apart from the names and lines in it."""
    if source.sort in ("typed", "stub"):
        worth = 0.1 * (chars + 40) / (1 + index)
    elif source.sort == "failure":
        worth = 2 * (index == count - 1) + (index == 0)  # The cause is usually at the end.
    elif source.sort == "reply" and now - source.event <= _LATEST_EVENTS:
        # It is what the user's "yes" or "the second one" points to.
        worth = 0.01 * (chars + 40) / (1 + index)
    elif source.sort in ("reply", "aside"):
        worth = (0.3 if source.sort == "reply" else 0.15) / (1 + index)
    else:
        worth = 0.3 * (index == 0)
    return worth * _freshness(source, now)
