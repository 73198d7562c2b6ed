"""Putting real values in the place of placeholders, in a text that may arrive in pieces."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from .._base.data import dumps
from .._base.errors import InvalidInput
from .masking import PLACEHOLDER, is_reasoning

_BEGUN = re.compile(r"\[(?:[A-Z][A-Za-z0-9_]{0,47})?\Z")
_JSON_TEXT = ("arguments", "partial_json")
_DATA = ("input", "args")


def escaped(value: str) -> str:
    """A value as it is written between the quotes of a JSON string."""
    return dumps(value).decode()[1:-1]


class OnDemand(dict[str, str]):
    """Real values by placeholder, of which there are more than have been read."""

    def __init__(self, known: Mapping[str, str], read: Callable[[str], str | None]) -> None:
        super().__init__(known)
        self._read = read

    def fetch(self, placeholder: str) -> None:
        if placeholder not in self:
            self[placeholder] = self._read(placeholder) or placeholder


class Unmasker:
    """Puts real values into one text that arrives in pieces. `chat.unmasker` returns it."""

    def __init__(self, values: Mapping[str, str], *, json: bool = False) -> None:
        self._values, self._json, self._held = values, json, ""

    def feed(self, piece: str) -> str:
        """Takes the next piece of the text, and returns what can be shown now.

        An ending that may be the start of a placeholder is kept back until the next piece.
        """
        if not isinstance(piece, str):
            raise InvalidInput(f"a piece of a stream must be a string, not {type(piece).__name__}")
        text, self._held = self._held + piece, ""
        begun = _BEGUN.search(text, max(len(text) - 50, 0))
        if begun and self._may_start(begun[0]):
            text, self._held = text[: begun.start()], begun[0]
        return PLACEHOLDER.sub(self._real, text)

    def end(self) -> str:
        """Returns the text that was still kept back. Call it after the last piece."""
        held, self._held = self._held, ""
        return held

    def _may_start(self, text: str) -> bool:
        values = self._values
        return isinstance(values, OnDemand) or any(name.startswith(text) for name in values)

    def _real(self, mark: re.Match[str]) -> str:
        if isinstance(self._values, OnDemand):
            self._values.fetch(mark[0])
        value = self._values.get(mark[0], mark[0])
        return escaped(value) if self._json else value


def restored(data: Any, values: Mapping[str, str], key: str = "", wire: bool = True) -> Any:
    """A provider's JSON with real values, except in reasoning, which may be signed."""
    if type(data) is str:
        restorer = Unmasker(values, json=wire and key in _JSON_TEXT)
        return restorer.feed(data) + restorer.end()
    if type(data) is list:
        return [restored(item, values, key, wire) for item in data]
    if type(data) is not dict or (wire and is_reasoning(data)):
        return data
    return {
        restored(name, values): item
        if wire and name.startswith("reasoning")
        else restored(item, values, name, wire and name not in _DATA)
        for name, item in data.items()
    }
