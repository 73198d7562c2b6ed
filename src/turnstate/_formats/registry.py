"""The wire formats, by name."""

from collections.abc import Iterable

from .._base.errors import InvalidInput
from .record import CacheRules, EditRules, SendRules, WireFormat

DEFAULT_FORMAT = "openai-chat"
"""For when neither the caller nor the data names a format."""

_REGISTERED: dict[str, WireFormat] = {}
_EDITS, _SENDING, _CACHE = EditRules(), SendRules(), CacheRules()


def register(wire: WireFormat) -> None:
    if wire.name == "plain" or wire.name in _REGISTERED:
        raise ValueError(f"the format name {wire.name!r} is taken")
    _REGISTERED[wire.name] = wire


def wire_formats() -> Iterable[WireFormat]:
    """Every format, in the order in which they were registered."""
    return _REGISTERED.values()


def by_rank() -> list[WireFormat]:
    """Every format, in the order in which they may claim data that could belong to several."""
    return sorted(_REGISTERED.values(), key=lambda wire: wire.signs.rank)


def wire_format(name: object) -> WireFormat:
    if not isinstance(name, str) or name not in _REGISTERED:
        raise InvalidInput(f"unknown format {name!r:.60}; the formats are {', '.join(_REGISTERED)}")
    return _REGISTERED[name]


def format_at(path: str) -> WireFormat | None:
    """The format of requests to this URL path. Of two that share a path, it is the first."""
    return next((wire for wire in wire_formats() if path.endswith(wire.paths)), None)


def check_format(name: object) -> str:
    return wire_format(name).name


def history_key(format: str) -> str:
    return wire_format(format).history_key


def same_shape(one: str, other: str) -> bool:
    if one == other:
        return True
    first, second = _REGISTERED.get(one), _REGISTERED.get(other)
    return first is not None and second is not None and first.shape == second.shape


# These take a name from the log. It may be "plain", which has no record and no special rules.


def edit_rules(format: str) -> EditRules:
    return wire.edits if (wire := _REGISTERED.get(format)) else _EDITS


def send_rules(format: str) -> SendRules:
    return wire.sending if (wire := _REGISTERED.get(format)) else _SENDING


def cache_rules(format: str) -> CacheRules:
    return wire.cache if (wire := _REGISTERED.get(format)) else _CACHE
