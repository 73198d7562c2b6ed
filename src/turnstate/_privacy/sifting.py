"""Telling which of a great many JSON values might be personal, in one scan of them all.

A scan has a fixed cost that is far more than that of reading a short value, so large JSON would
otherwise take many times as long to mask as the same amount of text.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

LEAST_NUMBER = 10**8
"""A smaller number has too few digits to be personal."""
_APART = "\n\0\n"
"""No detector reads a value, or the words that say what it is, across this."""

Named = tuple[str, str]
"""A text, and its key or ""."""


def sift(
    value: Any, named_chars: int, scan: Callable[[str], Iterable[tuple[int, int]]]
) -> tuple[set[Named], set[Named]]:
    """The texts of a value in which `scan` finds nothing, and the rest.

    One of at most `named_chars` characters is also scanned after its key.
    """
    texts: set[Named] = set()
    _collect(value, "", texts)
    bare = list({text for text, _ in texts})
    named = [(text, key) for text, key in texts if key and len(text) <= named_chars]
    lines = bare + [f"{key[-named_chars:]}: {text}" for text, key in named]
    ends = list(accumulate(len(line) + len(_APART) for line in lines))
    hit = {
        n
        for start, end in scan(_APART.join(lines))
        for n in range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
    }
    # JSON within a string has values of its own, which its escapes may hide.
    doubted = {text for n, text in enumerate(bare) if n in hit or text[:1] in ("{", "[")}
    rest = {named[n - len(bare)] for n in hit if n >= len(bare)}
    rest.update(pair for pair in texts if pair[0] in doubted)
    return texts - rest, rest


def _collect(value: Any, key: str, texts: set[Named]) -> None:
    is_object = type(value) is dict
    for name, item in value.items() if is_object else ((key, item) for item in value):
        if is_object:
            texts.add((name, ""))
        kind = type(item)
        if kind is str:
            texts.add((item, name))
        elif kind is dict or kind is list:
            _collect(item, name, texts)
        elif kind is int and item >= LEAST_NUMBER:
            texts.add((str(item), name))
