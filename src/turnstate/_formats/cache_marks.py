"""Reading what a request asks the provider to cache, and for how long."""

from collections.abc import Iterator
from typing import Any

from .models import HALF_DAY, HOUR, family, quirks
from .params import setting
from .registry import wire_format

_SECONDS = {"5m": 300, "30m": 1800, "1h": HOUR, "12h": HALF_DAY}
_EXTENDED = 1800
"""A retention of "24h" is an upper limit. This is how long such an entry typically lasts."""


def _seconds(control: Any) -> int | None:
    return _SECONDS.get(str(control.get("ttl"))) if isinstance(control, dict) else None


def is_explicit(params: dict[str, Any]) -> bool:
    options = setting(params, "prompt_cache_options")
    return isinstance(options, dict) and options.get("mode") == "explicit"


def asked_lifetime(params: dict[str, Any]) -> int | None:
    """The seconds for which a request's settings ask to have it cached, if they say."""
    return (
        _seconds(setting(params, "cache_control"))
        or _seconds(setting(params, "prompt_cache_options"))
        or (_EXTENDED if setting(params, "prompt_cache_retention") == "24h" else None)
    )


def marks_in(items: Any) -> Iterator[Any]:
    """The marks in a list of messages or blocks, from the last to the first."""
    for item in reversed(items) if type(items) is list else ():
        if type(item) is dict:
            if mark := item.get("cache_control") or item.get("prompt_cache_breakpoint"):
                yield mark
            yield from marks_in(item.get("content") or item.get("output"))


def marks_only_end(format: str, model: str, body: dict[str, Any]) -> bool:
    """Whether an edit anywhere would lose the whole cache, for want of an earlier mark."""
    wire = wire_format(format)
    if not wire.cache.needs_marks(model):
        return False
    earlier = (body.get("tools"), body.get(wire.system_key or ""), body[wire.history_key][:-1])
    return not any(any(marks_in(items)) for items in earlier)


def lifetimes(format: str, model: str, body: dict[str, Any], usual: float) -> tuple[float, float]:
    """The seconds for which `body` stays cached: all of it, and its tools and instructions.

    Either is 0 where the provider needs a mark and none was set.
    """
    wire, lasts = wire_format(format), asked_lifetime(body) or usual
    if not wire.cache.needs_marks(model):
        return lasts, lasts
    by_itself = wire.cache.automatic and family(model) != "claude"
    if by_itself and not (quirks(model).breakpoints and is_explicit(body)):
        return lasts, lasts

    def longest(items: Any) -> float:
        return max((_seconds(mark) or lasts for mark in marks_in(items)), default=0)

    messages = body[wire.history_key]
    whole = lasts if setting(body, "cache_control") else longest(messages[-1:])
    system = body.get(wire.system_key or "") or body.get("tools")
    return whole, max(whole, longest(system), longest(messages))
