"""Finding the words that cannot be guessed again once they are lost: ids, paths and numbers."""

import re
from itertools import filterfalse

# Scripts that are written without spaces would make a whole clause one word.
_LETTER = r"0-9A-Z_a-z\u00c0-\u024f\u0370-\u052f"
_TOKEN = re.compile(rf"[{_LETTER}][{_LETTER}./@-]{{3,}}(?<![./@-])")
_DISTINCTIVE = re.compile(r"[\d_./@]|[a-z][A-Z]|^[A-Z]{5,8}$")
_LONGEST = 160


def _shape(char: str) -> str:
    if not char.isascii() or char.islower() or char == "-":
        return "a"
    if char.isdigit() or char == "_":
        return "0"
    return "A" if char.isupper() else "." if char in "./@" else " "


_SHAPES = "".join(map(_shape, map(chr, range(256)))).encode()
_SIGNS = (b"0", b".a", b".A", b"aA", b"AAAAA")
"""Every name has one of these in its shape, and most prose has none."""


def names(text: str) -> list[str]:
    """Each once, in the order in which they first appear."""
    shape = text.encode(errors="replace").translate(_SHAPES)
    if not any(map(shape.__contains__, _SIGNS)):
        return []
    # Most words are plain and in lower case, and string methods find that out fastest.
    words = text.split()
    odd = {*filterfalse(str.isalpha, words), *filterfalse(str.islower, words)}
    tokens = dict.fromkeys(_TOKEN.findall(" ".join(filter(odd.__contains__, words))))
    return [token for token in filter(_DISTINCTIVE.search, tokens) if len(token) <= _LONGEST]
