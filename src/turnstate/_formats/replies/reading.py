"""What each format's reader returns, and checked access to the provider's data."""

from typing import Any

from msgspec import Struct

from ..._base.data import loads
from ..._base.errors import InvalidInput
from ..._events.kinds import Usage

Json = dict[str, Any]


class Reading(Struct, frozen=True):
    """An `Outcome` whose message is still wire data."""

    items: list[Json]
    usage: Usage | None = None
    finish: Any = None
    interrupted: bool = False
    error: Any = None


def child(parent: Json, key: str) -> Json:
    """The object under `key`; an empty one if it is absent or null."""
    value = parent.get(key)
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise InvalidInput(f"{key!r} must be an object, not {type(value).__name__}")
    return value


def children(parent: Json, key: str) -> list[Json]:
    """The objects listed under `key`; none if it is absent or null."""
    value = parent.get(key)
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InvalidInput(f"{key!r} must be a list of objects")
    return value


def without(value: Json, key: str) -> Json:
    return {name: item for name, item in value.items() if name != key}


def finished_arguments(text: Any) -> Json | None:
    """The object that `text` spells out. Text that stops short of its end gives None."""
    if isinstance(text, dict):
        return text
    try:
        value = loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def tokens(source: Any, *path: str) -> int | None:
    """The count at `path`. Odd usage is unknown usage: it must not cost the reply."""
    for key in path:
        source = source.get(key) if isinstance(source, dict) else None
    digits = type(source) is str and source.isdecimal() and len(source) < 16
    if digits or (type(source) is float and source.is_integer()):
        source = int(source)
    return source if type(source) is int and 0 <= source < 2**53 else None


def total(*counts: int | None) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def reported(usage: Usage) -> Usage | None:
    return None if usage == Usage() else usage
