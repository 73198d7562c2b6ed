"""The built-in detectors of personal data.

Each looks for a cheap sign of its kind, and reads a bounded stretch around it or consumes what it
reads, so time is linear in the text. Libraries are imported when a candidate needs them.
"""

from collections.abc import Collection

from ..._base.errors import InvalidInput
from ..._settings.privacy import KINDS
from .addresses import emails, ips
from .keys import keys
from .numbers import ibans, numbers
from .text import Found, blank, fold

__all__ = ["KINDS", "Found", "find"]


_PASSES = 8


def find(text: str, kinds: Collection[str] = KINDS) -> list[Found]:
    """The values of these kinds in the text, in order and not overlapping."""
    for kind in kinds:
        if kind not in KINDS:
            raise InvalidInput(f"{kind!r} is no kind of personal data; use {', '.join(KINDS)}")
    text = fold(text)
    every: list[Found] = []
    # Taking a value out can show where its neighbour starts. A limit keeps the time linear.
    for _ in range(_PASSES):
        if not (found := _scan(text, kinds)):
            break
        every += found
        text = blank(text, found)
    return _apart(every)


def _scan(text: str, kinds: Collection[str]) -> list[Found]:
    candidates = [
        found
        for detector in (keys, emails, ibans, ips, numbers)
        for found in detector(text)
        if found.kind in kinds
    ]
    return _apart(candidates)


def _apart(candidates: list[Found]) -> list[Found]:
    kept: list[Found] = []
    # The sort is stable, so of two readings of one stretch the surer detector's wins.
    for found in sorted(candidates, key=lambda found: (found.start, -found.end)):
        if not kept or found.start >= kept[-1].end:
            kept.append(found)
    return kept
