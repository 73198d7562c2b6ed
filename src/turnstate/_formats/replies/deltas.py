"""Joining the fragments of a streamed object, fields that we have never seen included."""

from collections.abc import Iterable
from typing import Any

from .reading import Json

# A later value of one of these replaces the earlier one.
_LABELS = frozenset({"role", "type", "id", "format", "channel"})
# These always arrive in pieces, even when every piece is the same.
_PROSE = frozenset(
    {"content", "refusal", "text", "arguments", "input", "partial_json", "data", "transcript"}
    | {"reasoning", "reasoning_content", "reasoning_text", "thinking", "summary"}
)
# Each entry of these lists is sent whole, and sent again once there is more to say about it.
_RESTATED = frozenset({"executed_tools"})


class _Pieces(list[str]):
    """A string that is joined once, at the end, so that a long stream takes linear time."""


class _Entries:
    """A list whose entries are continued by later ones with the same `index`."""

    def __init__(self, *, restated: bool) -> None:
        self.entries: list[Any] = []
        self._restated = restated
        self._open: dict[tuple[int, str], Growing] = {}

    def add(self, entry: Any) -> None:
        if not isinstance(entry, dict) or not isinstance(entry.get("index"), int):
            self.entries.append(entry)
            return
        key = (entry["index"], str(entry.get("type")))
        grown = self._open.get(key)
        if grown is None or grown.differs("id", entry):
            grown = self._open[key] = Growing()
            self.entries.append(grown)
        if self._restated:
            grown.forget(key for key, value in entry.items() if value not in (None, ""))
        grown.add(entry)


class Growing:
    """An object that arrives in fragments: strings and lists are appended, objects merged."""

    def __init__(self) -> None:
        self._fields: Json = {}

    def add(self, fragment: Json) -> None:
        fields = self._fields
        for key, value in fragment.items():
            held = fields.get(key)
            if isinstance(value, str) and key not in _LABELS:
                if isinstance(held, _Pieces):
                    held.append(value)
                elif not isinstance(held, _Entries):
                    fields[key] = _Pieces([value])
                elif value:
                    held.add({"type": "text", "text": value})
            elif isinstance(value, dict):
                if not isinstance(held, Growing):
                    held = fields[key] = Growing()
                held.add(value)
            elif isinstance(value, list):
                entries = (
                    held if isinstance(held, _Entries) else _Entries(restated=key in _RESTATED)
                )
                fields[key] = entries
                # Some servers move between a string and a list of blocks within one reply.
                if isinstance(held, _Pieces) and any(held):
                    entries.add({"type": "text", "text": "".join(held)})
                for entry in value:
                    entries.add(entry)
            elif held is None or value not in (None, ""):
                fields[key] = value

    def forget(self, keys: Iterable[str]) -> None:
        self._fields |= dict.fromkeys(keys)

    def differs(self, label: str, fragment: Json) -> bool:
        """Whether this and the fragment both have the label, with different values."""
        mine, theirs = self._fields.get(label), fragment.get(label)
        return bool(mine and theirs and mine != theirs)

    def value(self) -> Json:
        return {key: _settle(key, held) for key, held in self._fields.items()}


def _settle(key: str, held: Any) -> Any:
    if isinstance(held, Growing):
        return held.value()
    if isinstance(held, _Entries):
        return [_settle(key, entry) for entry in held.entries]
    if isinstance(held, _Pieces):
        # A value that every chunk repeats, such as a name, was never in pieces.
        return "".join(held if key in _PROSE or len(set(held) - {""}) > 1 else set(held))
    return held
