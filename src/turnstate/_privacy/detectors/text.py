"""Text as the detectors read it, and the words around a candidate."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    canonical: str
    """The same for every way of typing one value."""
    encoded: int = 0
    """How many times over it is percent-encoded where it stands."""


_VARIANT = re.compile(
    r"[\xa0\xad\u066b\u2000-\u200f\u2010-\u2013\u202a-\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]"
    r"|[^\D0-9]"
)
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_ASCII = bytes(range(128))
_REACH = 48
# Another value ends a word's reach, and so does the placeholder that replaces that value.
_BARRIER = re.compile(r"(?s).*(?:[0-9@\0]|\[[A-Z_]+_[a-z]+\])")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
SAYS_OTHER = re.compile(
    r"\b(?:order|ord|invoice|inv|tracking|waybill|ref|reference|ticket|booking|confirmation"
    r"|serial|sku|isbn|ean|imei|part|transaction"
    r"|timestamp|time|ts|(?:created|updated)(?: at)?|item|product|total|amount|price|balance)"
    r"(?: ?(?:number|no|nr|id|code))?(?: is| was)?[ \"':=#.-]{0,5}\Z|订单号?[: ]*\Z"
)
"""Words just before a number that say it is not personal."""


def fold(text: str) -> str:
    """The text with ASCII for other digits, spaces and dashes. Every offset stays as it was."""
    if "\\" in text:  # In quoted JSON, the letter of an escape is no part of the next word.
        text = text.replace("\\n", " \n").replace("\\r", " \n").replace("\\t", " \t")
    return _VARIANT.sub(lambda found: _plain(found[0]), text) if has_any(_VARIANT, text) else text


@cache
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if "\uff01" <= character <= "\uff5e":
        return unicodedata.normalize("NFKC", character)
    if character == "\u066b":
        return "."
    return "-" if character in "\xad\u2010\u2011\u2012\u2013\u2212" else " "


def blank(text: str, values: list[Found]) -> str:
    """The text without these values. What is left reads as it will beside their placeholders."""
    pieces, done = [], 0
    for start, end, *_ in values:
        pieces += [text[done:start], "\0" * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def lead(text: str, start: int) -> str:
    """The words that lead up to a place, in lower case, with names from code taken apart."""
    before = text[max(start - _REACH, 0) : start]
    if barrier := _BARRIER.match(before):
        before = before[barrier.end() :]
    elif start > _REACH and text[start - _REACH - 1].isalpha():
        before = before.partition(" ")[2]  # The end of "recall" is not "call".
    return _CAMEL.sub(" ", before).replace("_", " ").lower()


def nines(text: str) -> str:
    """The text with a 9 for each ASCII digit.

    A pattern that starts with "9" searches it about ten times faster than one that starts with
    "[0-9]" searches the text, and passages that differ only in their digits become equal.
    """
    return text.encode("utf-8", "surrogatepass").translate(_NINES).decode("utf-8", "surrogatepass")


def has_any(characters: re.Pattern[str], text: str) -> bool:
    """Whether the text has one of these characters, none of which is ASCII, so ASCII is skipped."""
    if text.isascii():
        return False
    rest = text.encode("utf-8", "surrogatepass").translate(None, _ASCII)
    return bool(characters.search(rest.decode("utf-8", "surrogatepass")))


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
