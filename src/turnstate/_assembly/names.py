"""Finding the words that cannot be guessed again once they are lost: ids, paths and numbers."""

import re
from itertools import filterfalse

# Scripts that are written without spaces would make a whole clause one word.
_LETTER = r"0-9A-Z_a-z\u00c0-\u024f\u0370-\u052f"
_TOKEN = re.compile(rf"[{_LETTER}][{_LETTER}./@-]{{3,}}(?<![./@-])")
_DISTINCTIVE = re.compile(r"[\d_./@]|[a-z][A-Z]|^[A-Z]{5,8}$")
_LONGEST = 160


def names(text: str) -> list[str]:
    """Each once, in the order in which they first appear."""
    # Most words are plain and in lower case, and string methods find that out fastest.
    words = text.split()
    odd = {*filterfalse(str.isalpha, words), *filterfalse(str.islower, words)}
    if not odd:
        return []
    tokens = dict.fromkeys(_TOKEN.findall(" ".join(filter(odd.__contains__, words))))
    return [token for token in filter(_DISTINCTIVE.search, tokens) if len(token) <= _LONGEST]
