"""The built-in detectors of personal data.

Each looks for a cheap sign of its kind, and reads a bounded stretch around it or consumes what it
reads, so time is linear in the text. Libraries are imported when a candidate needs them.
Those that look for digits also take the text's `shape`, which `nines` gives.
"""

import re
from collections.abc import Callable, Collection
from itertools import chain

from ..._base.errors import InvalidInput
from ..._settings.privacy import KINDS
from .addresses import emails, ips
from .decoding import however_encoded
from .keys import SHORTEST_KEY, keys
from .national import local_phones, national_ids
from .numbers import ibans, numbers, oddly_grouped_cards
from .sentences import Reader, nearest_words, whole_sentence
from .text import Found, blank, fold, nines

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
        shape = nines(text)
        found = _common(text, shape, kinds, whole_sentence)
        if "card" in kinds:
            found += oddly_grouped_cards(text, shape)
        if regions or "ssn" in kinds:
            found += national_ids(text, shape, regions, "ssn" in kinds)
        if regions and "phone" in kinds:
            found += local_phones(text, shape, regions)
        return found

    return _apart(however_encoded(text, lambda reading: _every(reading, scan)))


def find_as_first_released(text: str, kinds: Collection[str]) -> list[Found]:
    """What the first release found, which must stay exactly so.

    Its logs and its keys hold text that was masked this way. To recognise a message that comes
    again, it has to be masked the same way again. So new rules go into `find` alone.
    """
    return _every(text, lambda text: _common(text, nines(text), kinds, nearest_words))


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


def _common(text: str, shape: str, kinds: Collection[str], read: Reader) -> list[Found]:
    found = chain(
        keys(text),
        emails(text),
        ibans(text, shape),
        ips(text, read),
        numbers(text, shape, read),
    )
    return [item for item in found if item.kind in kinds]


def _apart(candidates: list[Found]) -> list[Found]:
    kept: list[Found] = []
    # The sort is stable, so of two readings of one stretch the surer detector's wins.
    for found in sorted(candidates, key=lambda found: (found.start, -found.end)):
        if not kept or found.start >= kept[-1].end:
            kept.append(found)
    return kept
