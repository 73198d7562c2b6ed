"""Finding the words that cannot be guessed again once they are lost: ids, paths and numbers."""

import re

_TOKEN = re.compile(r"\w[\w./@-]{3,}(?<=\w)")
_DISTINCTIVE = re.compile(r"[\d_./@]|[a-z][A-Z]|^[A-Z]{5,8}$")
_LONGEST = 160


def names(text: str) -> list[str]:
    """Each once, in the order in which they first appear."""
    tokens = dict.fromkeys(_TOKEN.findall(text))
    return [token for token in tokens if len(token) <= _LONGEST and _DISTINCTIVE.search(token)]
