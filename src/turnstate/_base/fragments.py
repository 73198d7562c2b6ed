"""Compares wording without knowing its language."""

import re


def fragments(text: str) -> set[str]:
    """Short runs of characters, which find the same words in any script and inflection."""
    found = set()
    for word in re.findall(r"\d+|[^\W\d]+", text.casefold()):
        size = len(word) if word.isdigit() else 2 if max(word) >= "\u0e00" else 4
        found |= {word[at : at + size] for at in range(len(word) - size + 1)}
    return found - {"user"}
