"""Finding values that are percent-encoded or hold invisible characters, where they stand."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

from .text import Found, has_any

Finder = Callable[[str], list[Found]]

_UNSEEN = (
    r"\xad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e01ef"
)
INVISIBLE = re.compile(f"[{_UNSEEN}]+")
_MORE = "%[89ab][0-9a-f]"
# One character in UTF-8. Anything else after a percent sign stays as it is.
_ESCAPE = re.compile(
    rf"%(?:[0-7][0-9a-f]|[cd][0-9a-f]{_MORE}|e[0-9a-f](?:{_MORE}){{2}}|f[0-4](?:{_MORE}){{3}})",
    re.IGNORECASE | re.ASCII,
)
# A plus that starts a value, or stands beside a bare @, was not written by an encoder.
_FIELD = re.compile(r"=\+?([^\s&=\"'<>@+]++\+[^\s&=\"'<>@]*+)(?![@=])")
_FIELD_NAME = re.compile(r"(?:\A|[?&#\s\"'])[\w.%\[\]-]{1,64}\Z")
_LAYERS = 2
"""A link inside another link's query is encoded twice."""


class _Decoded:
    """A text with one layer of encoding taken off, and the way back to each place in it."""

    def __init__(self, source: str, edits: list[tuple[int, int, str]]) -> None:
        self._places, self._shifts = [0], [0]
        self._ends: dict[int, int] = {}
        pieces, done = [], 0
        for start, end, character in edits:
            pieces += [source[done:start], character]
            place = start - self._shifts[-1] + len(character)
            self._places.append(place)
            self._shifts.append(end - place)
            if character:
                self._ends[place] = end
            done = end
        self.source, self.text = source, "".join([*pieces, source[done:]])

    def _start(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]

    def back(self, found: Found) -> Found:
        start = self._start(found.start)
        end = self._ends.get(found.end) or self._start(found.end - 1) + 1
        escaped = bool(self._ends) and self.source[start:end] != self.text[found.start : found.end]
        return found._replace(start=start, end=end, encoded=found.encoded + escaped)


def _escapes(text: str) -> list[tuple[int, int, str]]:
    edits = []
    if "%" in text:
        for escape in _ESCAPE.finditer(text):
            if len(character := unquote(escape[0])) == 1:
                edits.append((*escape.span(), character))
    if "+" in text:
        for field in _FIELD.finditer(text):
            if _FIELD_NAME.search(text, max(field.start() - 65, 0), field.start()):
                edits += [(n, n + 1, " ") for n in range(*field.span(1)) if text[n] == "+"]
    return sorted(edits)


def however_encoded(text: str, finder: Finder, layers: int = _LAYERS) -> list[Found]:
    """What `finder` finds in the text once it is decoded, and then as it stands. They may overlap.

    Every reading counts, because an invisible character may be all that parts two values.
    """
    found = finder(text)
    if has_any(INVISIBLE, text):
        unseen = [(*match.span(), "") for match in INVISIBLE.finditer(text)]
        found = _with_decoded(found, _Decoded(text, unseen), finder)
    if layers and (escapes := _escapes(text)):
        deeper = partial(however_encoded, finder=finder, layers=layers - 1)
        found = _with_decoded(found, _Decoded(text, escapes), deeper)
    return found


def _with_decoded(plain: list[Found], decoded: _Decoded, finder: Finder) -> list[Found]:
    found = [decoded.back(item) for item in finder(decoded.text) if item.start < item.end]
    # Undecoded, the "Dear%20" before an address reads as a part of it.
    starts = {item.end: item.start for item in found if item.kind == "email"}
    return found + [f for f in plain if f.kind != "email" or f.start >= starts.get(f.end, 0)]
