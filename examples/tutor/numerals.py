"""Finds the numbers in a text: digits of any script, English words, decimals and fractions."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SMALL = {word: n for n, word in enumerate(_UNITS.split())}
_SMALL |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"k": 10**3, "grand": 10**3, "m": 10**6}
_PARTS = {word: n for n, word in enumerate(_ORDINALS.split(), 3)}
_PARTS |= {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100}
# Longer runs of digits are read in pieces, which keeps the arithmetic quick.
_TOKEN = re.compile(r"\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d{0,30}\.?\d{1,30}|[a-z]+|\S")


class Number(NamedTuple):
    value: Fraction
    start: int
    end: int
    """Its place among the tokens."""


def plain(text: str) -> str:
    """In lower case, with ASCII digits, and without invisible characters or accents."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = text.translate({0x2044: "/", 0x2215: "/", 0x66B: ".", 0x66C: ",", 0x2212: "-"})
    letters = unicodedata.normalize("NFKD", text).replace("\u2044", "/").lower()
    seen = (c for c in letters if unicodedata.category(c) not in ("Cf", "Mn", "Me"))
    return "".join(str(unicodedata.digit(c)) if c.isdigit() else c for c in seen)


def tokens(text: str) -> list[str]:
    joined = re.sub(r"(?<=[a-z])[-\u2010-\u2013](?=[a-z])", " ", plain(text))
    return _TOKEN.findall(re.sub(r"(?<=[a-z.])\.(?=\d)", ". ", joined))


def numbers(words: list[str]) -> Iterator[Number]:
    """Each number whole and without its sign: "twenty-six" holds no 6."""
    at, padded = 0, [*words, *[""] * 4]
    while at < len(words):
        if found := _mixed(padded, at):
            yield found
        at = found.end if found else at + 1


def _mixed(words: list[str], at: int) -> Number | None:
    """Such as "1 1/2" or "two and a half"."""
    first = _fraction(words, at)
    if first and first.value.denominator == 1:
        rest = _fraction(words, first.end + (words[first.end] == "and"))
        if rest and rest.value < 1 and rest.end - rest.start > 1:
            return Number(first.value + rest.value, at, rest.end)
    return first


def _fraction(words: list[str], at: int) -> Number | None:
    top = _cardinal(words, at)
    value, end = (top.value, top.end) if top else (Fraction(1), at + (words[at] in ("a", "an")))
    part = _PARTS.get(words[end].removesuffix("s"))
    if part and (end > at or words[end] == "half"):
        return Number(value / part, at, end + 1)
    if top and (words[end] in ("/", "over") or words[end : end + 2] == ["out", "of"]):
        bottom = _cardinal(words, end + 1 + (words[end] == "out"))
        if bottom and bottom.value:
            return Number(value / bottom.value, at, bottom.end)
    return top


def _cardinal(words: list[str], start: int) -> Number | None:
    at, total, group = start, Fraction(0), Fraction(0)
    room = 100  # The next word must be below this to belong to the same number.
    if words[at][-1:].isdecimal():
        at, group, room = at + 1, Fraction(words[at].replace(",", "")), 0
    elif words[at] == "a" and words[at + 1] in _SCALES:
        at, group, room = at + 1, Fraction(1), 0
    while at - start < 30:
        word = words[at]
        if word in _SMALL and _SMALL[word] < room:
            group, room = group + _SMALL[word], 10 if _SMALL[word] >= 20 else 0
        elif word in _SCALES and (group or len(word) > 1):
            group, room = (group or Fraction(1)) * _SCALES[word], 100
            if _SCALES[word] > 100:
                total, group = total + group, Fraction(0)
        elif word == "point" and _SMALL.get(words[at + 1], 10) < 10:
            first, room = at, 0
            while _SMALL.get(words[at + 1], 10) < 10 and at - first < 30:
                at += 1
                group += Fraction(_SMALL[words[at]], 10 ** (at - first))
        elif not (word in ("and", ",") and at > start and room == 100 and words[at + 1] in _SMALL):
            break
        at += 1
    return Number(total + group, start, at) if at > start else None
