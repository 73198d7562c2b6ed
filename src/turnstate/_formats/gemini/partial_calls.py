"""Putting together a call whose arguments Gemini streamed a value at a time."""

import re
from typing import Any, cast

from ..._base.data import loads
from ..paths import without
from ..replies.reading import Json

_STEP = re.compile(
    r"""\.([^.\[]+) | \[(\d{1,9})\] | \['((?:[^'\\]|\\.)*)'\] | \[("(?:[^"\\]|\\.)*")\]""",
    re.VERBOSE,
)
_DEEPEST = 100


def joined(parts: list[Json]) -> tuple[list[Json], bool]:
    """The parts with each call in one piece, and whether any call had to be left out.

    A call that never ends, or whose pieces do not fit together, must never be run.
    """
    whole: list[Json] = []
    call: _Call | None = None
    lost = False
    for part in parts:
        key = "functionCall" if "functionCall" in part else "function_call"
        if key not in part:
            whole.append(part)
            continue
        piece = _fields(part[key])
        if piece.get("name") and not (call and call.goes_on_with(piece)):
            lost |= call is not None
            call = None
            if not (piece.get("willcontinue") or piece.get("partialargs")):
                whole.append(part)
                continue
            call = _Call(key)
        if call is None:
            lost = True
            continue
        call.add(without(part, key), piece)
        if not piece.get("willcontinue"):
            if (finished := call.part()) is None:
                lost = True
            else:
                whole.append(finished)
            call = None
    return whole, lost or call is not None


def _fields(value: Json) -> Json:
    """With one spelling for the wire's keys and the SDK's."""
    return {key.replace("_", "").lower(): item for key, item in value.items()}


class _Call:
    def __init__(self, key: str) -> None:
        self._key = key
        self._beside: Json = {}
        self._call: Json = {}
        self._values: dict[str, Any] = {}
        self._texts: dict[str, list[str]] = {}

    def goes_on_with(self, piece: Json) -> bool:
        """Whether a piece that has a name only repeats this call's."""
        return bool(piece.get("id")) and piece["id"] == self._call.get("id")

    def add(self, beside: Json, piece: Json) -> None:
        self._beside |= beside
        self._call |= {key: piece[key] for key in ("id", "name") if piece.get(key)}
        self._call["args"] = self._call.get("args", {}) | (piece.get("args") or {})
        for argument in map(_fields, piece.get("partialargs") or ()):
            path = argument.get("jsonpath") or ""
            given = [argument.get(key) for key in ("numbervalue", "boolvalue")]
            value = next((value for value in given if value is not None), None)
            if argument.get("stringvalue") is not None:
                self._texts.setdefault(path, []).append(argument["stringvalue"])
            # The SDK reads every number as a float, which a tool that wants an index would refuse.
            if type(value) is float and value.is_integer():
                value = int(value)
            if value is not None or path not in self._values:
                self._values[path] = value

    def part(self) -> Json | None:
        arguments: Json = {}
        try:
            for path, value in self._values.items():
                text = self._texts.get(path)
                _place(arguments, _steps(path), value if text is None else "".join(text))
        except (ValueError, LookupError, TypeError):
            return None
        return {self._key: {**self._call, "args": self._call["args"] | arguments}, **self._beside}


def _steps(path: str) -> list[str | int]:
    found = list(_STEP.finditer(path))
    if "$" + "".join(step[0] for step in found) != path or not 0 < len(found) <= _DEEPEST:
        raise ValueError(path)
    steps: list[str | int] = []
    for name, index, single, double in (step.groups() for step in found):
        if single is not None:
            double = '"' + single.replace("\\'", "'").replace('"', '\\"') + '"'
        steps.append(name or (int(index) if index else loads(double)))
    return steps


def _place(into: Any, steps: list[str | int], value: Any) -> None:
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        new = value if following is None else [] if isinstance(following, int) else {}
        if not isinstance(into, list if isinstance(step, int) else dict):
            raise TypeError(step)
        if isinstance(into, dict):
            into.setdefault(step, new)
        elif step == len(into):
            into.append(new)
        into = cast(Any, into)[step]
