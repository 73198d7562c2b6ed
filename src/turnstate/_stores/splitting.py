"""Cutting a text into the parts that earlier texts had too, and the parts that are new.

A prompt with a clock or a nonce in it is a new string on every call. Cut around what changes, its
other parts are the same blobs each time. Every part is a part of the text itself, so no event
keeps alive any words that it does not have, and erasure needs no special case.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

SHORTEST_PART = 512
"""Characters. Referring to a shorter part would save next to nothing."""
_PROBE = 64
_MARGIN = 48
"""What lies this near a change may change next, as the hour does after the minute."""
_MOST_PROBES = 256

Part = tuple[str, bool]
"""Some text, and whether an earlier text had it."""


def split(text: str, earlier: Sequence[str]) -> list[Part]:
    parts: list[Part] = [(text, False)]
    unused = []
    for old in sorted(earlier, key=len, reverse=True):
        for n, (part, known) in enumerate(parts):
            if not known and old in part:
                before, _, after = part.partition(old)
                parts[n : n + 1] = [(before, False), (old, True), (after, False)]
                break
        else:
            unused.append(old)
    others = "\0".join(unused)
    cut = (p for part, known in parts for p in ([(part, True)] if known else _runs(part, others)))
    return [part for part in cut if part[0]]


def _shared(a: str, b: str) -> int:
    """The length of the start that two texts have in common."""
    return bisect_left(range(len(a)), True, key=lambda n: not b.startswith(a[: n + 1]))


def _runs(text: str, old: str) -> Iterator[Part]:
    done, at, step = 0, 0, _PROBE
    for _ in range(_MOST_PROBES):
        if len(text) - at < SHORTEST_PART:
            break
        found = old.find(text[at : at + _PROBE])
        size = _shared(text[at:], old[found:]) if found >= 0 else 0
        first = at + _MARGIN if at else 0
        end = at + size if at + size == len(text) else at + size - _MARGIN
        if end - first >= SHORTEST_PART:
            yield from [(text[done:first], False), (text[first:end], True)]
            done, at, step = end, at + size, _PROBE
        else:
            at, step = at + step, step * 2  # A text that is all new is soon given up.
    yield text[done:], False
