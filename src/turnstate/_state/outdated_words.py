"""Taking the words that stated a replaced value out of a message, and leaving the rest."""

import re
import unicodedata
from collections.abc import Sequence

from .._base.data import map_strings, strings
from .._formats import map_text, with_arguments, without_reasoning
from .._formats.parts import Message, Text
from .._formats.values import as_object, as_text

MARK = "[no longer applies]"
_MID_NUMBER = re.compile(r"(?<=\d)[.,:]\d|(?<=\d[.,:])\d")


def texts_of(message: Message) -> list[str]:
    texts = [part.text for part in message.content if isinstance(part, Text)]
    return texts + strings([as_object(call.arguments) for call in message.calls])


def locate(message: Message, quote: str) -> str | None:
    return locate_in(texts_of(message), quote)


def locate_in(texts: Sequence[str], quote: str) -> str | None:
    """The quote as the texts spell it, whatever its case and spacing."""
    if not quote.strip():
        return None
    if any(quote in text for text in texts):
        return quote
    pattern = re.compile(r"\s+".join(map(re.escape, quote.split())), re.IGNORECASE)
    return next((found[0] for text in texts if (found := pattern.search(text))), None)


def locate_loosely(text: str, quote: str) -> str | None:
    """The words that a model quoted, though it changed their punctuation or left some out."""
    if exact := locate_in([text], quote.strip(' ".')):
        return exact
    places = [(at, letter) for at, char in enumerate(text) for letter in _letters(char)]
    letters, first, end = "".join(letter for _, letter in places), None, 0
    for piece in filter(None, map(_letters, re.split(r"\.{3}|…", quote))):
        if (start := letters.find(piece, end)) < 0:
            return None
        first, end = start if first is None else first, start + len(piece)
    return None if first is None else text[places[first][0] : places[end - 1][0] + 1]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def occurrences(text: str, quote: str, *, whole: bool = False) -> list[tuple[int, int]]:
    """As words of their own, if there are any such: "2" is not a part of "12:20" or "2.50"."""
    found = []
    start = text.find(quote)
    while start >= 0:
        found.append((start, start + len(quote)))
        start = text.find(quote, start + len(quote))
    alone = [(a, b) for a, b in found if not _joined(text, a) and not _joined(text, b)]
    return alone if alone or whole else found


def _joined(text: str, at: int) -> bool:
    if _MID_NUMBER.match(text, at):
        return True
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def strike_text(text: str, quotes: Sequence[str], *, whole: bool = False) -> str:
    pieces, at = [], 0
    for start, end in sorted(s for quote in quotes for s in occurrences(text, quote, whole=whole)):
        if start >= at:
            pieces += [text[at:start], MARK]
        at = max(at, end)
    return "".join([*pieces, text[at:]])


def strike(message: Message, quotes: Sequence[str]) -> Message:
    """Its reasoning goes too: it may repeat the words, and signed text cannot be edited."""
    texts = texts_of(message)
    whole = all(any(occurrences(text, q, whole=True) for text in texts) for q in quotes)

    def change(text: str) -> str:
        return strike_text(text, quotes, whole=whole)

    message = map_text(without_reasoning(message), change)
    for index, call in enumerate(message.calls):
        old = as_object(call.arguments)
        if (new := map_strings(old, change)) != old:
            message = with_arguments(message, index, as_text(new))
    return message


def echoes(text: str, quote: str) -> bool:
    """Whether a paraphrase may repeat struck words: it has a long one, or a number."""
    words = re.findall(r"\w{4,}|\d+", quote.lower()) or [quote.lower()]
    return any(word in text.lower() for word in words)
