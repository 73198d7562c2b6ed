"""Provider settings: which a caller may pass, and how they enter a request."""

from typing import Any

from .._base.errors import InvalidInput
from .registry import check_format, wire_format, wire_formats
from .values import need

_HISTORY = "the conversation comes from the log"
_REFUSED = {
    **dict.fromkeys(("previousresponseid", "conversation", "prompt", "cachedcontent"), _HISTORY),
    **dict.fromkeys(("continuationtoken", "thread"), _HISTORY),
    **dict.fromkeys(("tools", "functions"), "pass them as tools="),
    "model": "pass it as model=",
}
_NESTED = ("extrabody", "httpoptions")
"""Settings that an SDK merges into the request."""


def _folded(key: str) -> str:
    return key.replace("_", "").lower()


def _refusal(name: str) -> str | None:
    """What to do in place of passing this setting. One format's keys are refused in them all."""
    for wire in wire_formats():
        if name == _folded(wire.history_key):
            return "add messages to the session"
        if wire.system_key and name == _folded(wire.system_key):
            return "use chat.instruct"
    return _REFUSED.get(name)


def _is_nested(name: str) -> bool:
    wrappers = (key for wire in wire_formats() for key in wire.params.wrappers)
    return name in _NESTED or name in map(_folded, wrappers)


def check_params(format: str, params: Any) -> None:
    """Refuses settings that would carry history or tools to the model past the log."""
    check_format(format)
    if params is not None:
        _allowed(need(params, dict, "params"), "params")


def _allowed(params: dict[str, Any], where: str) -> dict[str, Any]:
    """`params` without the refused keys that are None, which would overwrite what we send."""
    kept = {}
    for key, value in params.items():
        name, place = _folded(key), f"{where}[{key!r}]"
        if advice := _refusal(name):
            if value is not None:
                raise InvalidInput(f"{place} would get past the log; {advice}")
        elif value is not None and _is_nested(name):
            kept[key] = _allowed(need(value, dict, place), place)
        else:
            kept[key] = value
    return kept


def settings(format: str, params: dict[str, Any]) -> dict[str, Any]:
    """The checked settings, taken out of any wrapper that the format allows around them."""
    kept = _allowed(params, "params")
    wrappers = [_folded(key) for key in wire_format(format).params.wrappers]
    while wrappers and (key := next((k for k in kept if _folded(k) in wrappers), None)):
        inner = kept.pop(key)
        kept.update(inner or {})
    return kept


def setting(params: dict[str, Any], key: str) -> Any:
    """The value that reaches the provider."""
    return (params.get("extra_body") or {}).get(key, params.get(key))
