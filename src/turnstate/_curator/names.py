"""Finding the words that cannot be guessed again once they are lost: ids, paths and numbers."""

import re

# Scripts that are written without spaces would make a whole clause one word.
_LETTER = r"0-9A-Z_a-z\u00c0-\u024f\u0370-\u052f"
_TOKEN = re.compile(rf"[{_LETTER}][{_LETTER}./@-]{{3,}}(?<![./@-])")
_DISTINCTIVE = re.compile(r"[\d_./@]|[a-z][A-Z]|^[A-Z]{5,8}$")
_LONGEST = 160
_PUNCTUATION = "./@-"
_IN_A_TOKEN = bytes(
    n if n < 128 and (chr(n).isalnum() or chr(n) in f"_{_PUNCTUATION}") else 32 for n in range(256)
)


def names(text: str) -> list[str]:
    """Each once, in the order in which they first appear."""
    # Most words are plain and in lower case, and string methods find that out fastest.
    if text.isascii():
        words = text.encode().translate(_IN_A_TOKEN).decode().split()
        odd = [w.strip(_PUNCTUATION) for w in words if not (w.isalpha() and w.islower())]
    else:
        odd = _TOKEN.findall(
            " ".join([w for w in text.split() if not (w.isalpha() and w.islower())])
        )
    return [t for t in dict.fromkeys(odd) if 4 <= len(t) <= _LONGEST and _DISTINCTIVE.search(t)]
