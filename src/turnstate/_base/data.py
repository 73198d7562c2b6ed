"""Plain JSON data: making it from callers' objects, walking it, and writing it as bytes."""

import base64
import enum
import hashlib
import inspect
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from .errors import InvalidInput

MAX_DEPTH = 100
"""Levels of nesting in one value. It also stops a value that contains itself."""

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode
_SQUARE = bytes.maketrans(b"{}", b"[]")
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STRING = re.compile(rb'"[^"]*"')


def plain(value: Any, where: str = "the value") -> Any:
    """A private copy of `value` as JSON data. SDK objects become what they are on the wire."""
    try:
        return _plain(value, MAX_DEPTH)
    except _NotJson as problem:
        path = "".join(reversed(problem.path[-8:]))
        raise InvalidInput(f"{where}{path} {problem}") from None


def plain_data(value: Any, where: str) -> Any:
    """The same as `plain`, and much faster for a great many values that are JSON data already."""
    if type(value) is dict or type(value) is list:
        with suppress(TypeError, ValueError, OverflowError, RecursionError):
            data = _encode(value)
            # Whatever JSON cannot hold as it is, such as a NaN or a date, comes back different.
            if not is_too_deep(data) and (copy := _decode(data)) == value:
                return copy
    return plain(value, where)


def is_too_deep(text: str | bytes) -> bool:
    """Whether valid JSON is nested more than `MAX_DEPTH` levels, without walking its values."""
    if len(text) <= 2 * MAX_DEPTH:
        return False
    data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = _STRING.sub(b"", data.translate(_SQUARE, _NO_STRUCTURE).replace(b'""', b""))
    # Each pass takes off the innermost level.
    return all(brackets := brackets.replace(b"[]", b"") for _ in range(MAX_DEPTH))


class _NotJson(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.path: list[str] = []


def _plain(value: Any, room: int) -> Any:
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if room == 0:
        raise _NotJson(f"is nested more than {MAX_DEPTH} levels deep")
    if kind is dict or isinstance(value, Mapping):
        return {_key(key): _child(item, key, room) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_child(item, index, room) for index, item in enumerate(value)]
    if isinstance(value, enum.Enum):
        return _plain(value.value, room - 1)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise _NotJson(f"is {value}, which JSON cannot hold")
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    return _plain(_unwrap(value), room - 1)


def _child(value: Any, key: object, room: int) -> Any:
    try:
        return _plain(value, room - 1)
    except _NotJson as problem:
        problem.path.append(f"[{key!r}]")
        raise


def _key(key: object) -> str:
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, int):
        return json.dumps(key)
    raise _NotJson(f"has a key of type {type(key).__name__}; JSON keys are strings")


def _unwrap(value: Any) -> Any:
    if hasattr(value, "model_dump") and not isinstance(value, type):
        package = type(value).__module__.partition(".")[0]
        if package == "google":
            return value.model_dump(by_alias=True, exclude_none=True)
        # The OpenAI and Anthropic SDKs fill absent fields with None, which their APIs reject.
        from_sdk = hasattr(value, "to_dict")
        return value.model_dump(mode="json", by_alias=True, exclude_unset=from_sdk, warnings=False)
    try:
        return msgspec.to_builtins(value)  # dataclasses, dates, decimals, UUIDs, sets
    except (TypeError, RecursionError):
        problem = f"is of type {type(value).__name__}, which is not JSON data"
        raise _NotJson(problem + _advice(value)) from None


def _advice(value: Any) -> str:
    """What was probably meant, for the things that are most often passed by mistake."""
    if inspect.isawaitable(value):
        return "; await it first"
    if isinstance(value, BaseException):
        return "; pass str(error)"
    if hasattr(type(value), "parse") and hasattr(value, "http_response"):
        return "; pass what its parse() returns"
    if callable(value):
        return "; call it, or if it is a tool, pass its JSON definition"
    return ""


def dumps(value: Any) -> bytes:
    """Compact UTF-8 JSON with keys in their own order. A lone surrogate is kept as an escape."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()


def loads(data: bytes | str) -> Any:
    try:
        return _decode(data)
    except (msgspec.DecodeError, UnicodeEncodeError):
        # Only the standard library reads lone surrogates. What is not JSON fails here too.
        return json.loads(data, parse_constant=_refuse, parse_float=_finite)


def _refuse(number: str) -> float:
    raise ValueError(f"{number} is not a JSON number")


def _finite(number: str) -> float:
    return value if math.isfinite(value := float(number)) else _refuse(number)


def digest(data: bytes) -> str:
    """A short fingerprint, for telling values apart."""
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def encodable(text: str) -> str:
    """`text` with each lone surrogate replaced, so that an HTTP client can send it."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def strings(value: Any) -> list[str]:
    """Every string value, depth first. Stored references count on this order."""
    found: list[str] = []
    _collect([value], found)
    return found


def _collect(values: Iterable[Any], found: list[str]) -> None:
    for value in values:
        if (kind := type(value)) is str:
            found.append(value)
        elif kind is dict:
            _collect(value.values(), found)
        elif kind is list or kind is tuple:
            _collect(value, found)


def map_strings(value: Any, change: Callable[[str], str], *, keys: bool = False) -> Any:
    """A copy with `change` applied to every string value, and to the keys if asked."""
    if type(value) is str:
        return change(value)
    if type(value) is dict:
        return {
            change(key) if keys else key: map_strings(item, change, keys=keys)
            for key, item in value.items()
        }
    if type(value) is list or type(value) is tuple:
        return [map_strings(item, change, keys=keys) for item in value]
    return value


def refer(value: Any, name_of: Callable[[str], str | None]) -> Any:
    """Replaces each string that has a name by "@name". A real leading "@" is doubled."""

    def change(text: str) -> str:
        if name := name_of(text):
            return "@" + name
        return "@" + text if text[:1] == "@" else text

    return map_strings(value, change)


def resolve(value: Any, text_of: Callable[[str], str]) -> Any:
    """The inverse of `refer`."""

    def change(text: str) -> str:
        if text[:1] != "@":
            return text
        return text[1:] if text[1:2] == "@" else text_of(text[1:])

    return map_strings(value, change)
