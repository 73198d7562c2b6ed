"""The built-in detectors of personal data.

Each looks for a cheap sign of its kind, and reads a bounded stretch around it or consumes what it
reads, so time is linear in the text. Libraries are imported when a candidate needs them.
"""

import re
from collections.abc import Callable, Collection
from itertools import chain

from ..._base.errors import InvalidInput
from ..._settings.privacy import KINDS
from .addresses import emails, ips
from .decoding import however_encoded
from .keys import SHORTEST_KEY, keys
from .national import SIGNS_OF_ID, local_phones, national_ids
from .numbers import ibans, numbers, oddly_grouped_cards
from .sentences import Reader, nearest_words, whole_sentence
from .text import Found, blank, fold, outline

__all__ = ["KINDS", "Found", "find", "find_as_first_released", "however_encoded"]


_PASSES = 8
_WORDS = re.compile(r"[A-Za-z_ -]*")


def find(text: str, kinds: Collection[str] = KINDS, regions: Collection[str] = ()) -> list[Found]:
    """The values of these kinds, and the ids of these regions, in order and not overlapping."""
    for kind in kinds:
        if kind not in KINDS:
            raise InvalidInput(f"{kind!r} is no kind of personal data; use {', '.join(KINDS)}")
    if len(text) < SHORTEST_KEY and _WORDS.fullmatch(text):
        return []  # Most strings in a message are the names of its fields.

    def scan(text: str) -> list[Found]:
        shape = outline(text)
        found = _common(text, kinds, whole_sentence, numeric=b"9" * 7 in shape)
        if "card" in kinds and b"9" * 14 in shape:
            found += oddly_grouped_cards(text)
        if (regions or "ssn" in kinds) and any(sign in shape for sign in SIGNS_OF_ID):
            found += national_ids(text, regions, "ssn" in kinds)
        if regions and "phone" in kinds and b"9" * 7 in shape:
            found += local_phones(text, regions)
        return found

    return _apart(however_encoded(text, lambda reading: _every(reading, scan)))


def find_as_first_released(text: str, kinds: Collection[str]) -> list[Found]:
    """What the first release found, which must stay exactly so.

    Its logs and its keys hold text that was masked this way. To recognise a message that comes
    again, it has to be masked the same way again. So new rules go into `find` alone.
    """
    return _every(text, lambda text: _common(text, kinds, nearest_words))


def _every(text: str, scan: Callable[[str], list[Found]]) -> list[Found]:
    text = fold(text)
    every: list[Found] = []
    # Taking a value out can show where its neighbour starts. A limit keeps the time linear.
    for _ in range(_PASSES):
        if not (found := _apart(scan(text))):
            break
        every += found
        text = blank(text, found)
    return _apart(every)


def _common(text: str, kinds: Collection[str], read: Reader, numeric: bool = True) -> list[Found]:
    found = chain(
        keys(text),
        emails(text),
        ibans(text),
        ips(text, read),
        numbers(text, read) if numeric else (),
    )
    return [item for item in found if item.kind in kinds]


def _apart(candidates: list[Found]) -> list[Found]:
    kept: list[Found] = []
    # The sort is stable, so of two readings of one stretch the surer detector's wins.
    for found in sorted(candidates, key=lambda found: (found.start, -found.end)):
        if not kept or found.start >= kept[-1].end:
            kept.append(found)
    return kept
