"""How likely a later step is to need a name, a line or a passage.

The weights were tuned on recorded coding and support agents. What they say: an agent comes back to
what it wrote far more often than to what it read; what recurs will recur again; a line of a long
output matters less than a line of a short one; and everything fades, ids in records most slowly.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..names import names
from .knobs import K
from .notes import render
from .sources import RETURNED, TRIED, Source

_SHORTEST_LINE = 20
_CODE = re.compile(r"[(){}=;\[\]`#]|^\s|//")
_VALUE = re.compile(r"[\d/@]|^[A-Z]+$")
_WRITTEN, _READ = "\n", "\r"


def _W():
    return {
        "call": (1, K.half),
        "command": (1, K.half),
        "typed": (K.user, K.half),
        "stub": (1, K.half),
        "record": (K.record, K.chalf),
        "failure": (K.failed, K.rhalf),
        "reply": (K.said, K.rhalf),
        "aside": (K.said, K.rhalf),
        "result": (K.result, K.rhalf),
    }


def features(lines: Sequence[str], sort: str) -> set[str]:
    """What these lines hold that a later step might reuse: names, and whole lines of code."""
    found = set(names("\n".join(lines)))
    if sort == "record":
        return set(filter(_VALUE.search, found))  # The keys of a record are not worth keeping.
    if sort in TRIED or sort == "result":
        mark = _READ if sort == "result" else _WRITTEN
        code = lines if sort in TRIED else filter(_CODE.search, lines)
        found.update(mark + line for line in map(str.strip, code) if len(line) >= _SHORTEST_LINE)
    return found


def covers(held: set[str]) -> set[str]:
    """What the agent wrote makes a reading of it needless, but not the other way round: the
    reading is the first to go."""
    return held | {_READ + feature[1:] for feature in held if feature[0] == _WRITTEN}


def heading_features(source: Source) -> set[str]:
    return set(names(render(source).partition(" ")[2])) if source.sort in TRIED else set()


def all_features(source: Source) -> set[str]:
    return features(source.lines, source.sort) | heading_features(source) | {*source.mentions}


def freshness(source: Source, now: int) -> float:
    return 1 / (1 + (now - source.event) / 3 / _W()[source.sort][1])


def heat(sources: Iterable[tuple[Source, set[str]]], now: int) -> dict[str, float]:
    """The worth of each feature, summed over the places where it appears."""
    total: dict[str, float] = defaultdict(float)
    for source, found in sources:
        weight = _W()[source.sort][0] * freshness(source, now)
        if source.sort in RETURNED:
            weight *= (30 / max(30, len(source.lines))) ** K.big
        for feature in found:
            total[feature] += weight
        if source.sort in TRIED and source.subject:
            total[tried(source)] += K.tried * weight
    return total


def tried(source: Source) -> str:
    """The feature of having made this call, which keeps the agent from making it blindly again."""
    return f" {source.subject}"


def own_worth(source: Source, index: int, count: int, chars: int, now: int) -> float:
    """What a passage tells a reader, apart from the names and lines in it."""
    if source.sort in ("typed", "stub"):
        worth = K.typed * 0.3 * (chars + 40) / (1 + index)
    elif source.sort == "failure":
        worth = K.fail * (index == count - 1) + K.fail / 2 * (index == 0)
    elif source.sort in ("reply", "aside"):
        worth = K.prose * (2 if source.sort == "reply" else 1) / (1 + index)
    else:
        worth = K.first / (1 + index) ** 2
    return worth * freshness(source, now)
