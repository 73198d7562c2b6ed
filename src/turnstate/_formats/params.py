"""Provider settings: which a caller may pass, and how they enter a request."""

from typing import Any

from .._base.errors import InvalidInput
from .messages import check_format
from .values import need

_HISTORY = "the conversation comes from the log"
_REFUSED = {
    **dict.fromkeys(("messages", "input", "contents"), "add messages to the session"),
    **dict.fromkeys(("system", "instructions", "systeminstruction"), "use chat.instruct"),
    **dict.fromkeys(("previousresponseid", "conversation", "prompt", "cachedcontent"), _HISTORY),
    **dict.fromkeys(("continuationtoken", "thread"), _HISTORY),
    **dict.fromkeys(("tools", "functions"), "pass them as tools="),
    "model": "pass it as model=",
}
_CONFIGS = ("config", "generationconfig")
_NESTED = ("extrabody", "httpoptions", *_CONFIGS)
"""Settings that an SDK merges into the request."""


def _folded(key: str) -> str:
    return key.replace("_", "").lower()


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
        if name in _REFUSED:
            if value is not None:
                raise InvalidInput(f"{place} would get past the log; {_REFUSED[name]}")
        elif name in _NESTED and value is not None:
            kept[key] = _allowed(need(value, dict, place), place)
        else:
            kept[key] = value
    return kept


def settings(format: str, params: dict[str, Any]) -> dict[str, Any]:
    """The checked settings, flat: Gemini's may also be given under the name of its config."""
    kept = _allowed(params, "params")
    while format == "gemini" and (key := next((k for k in kept if _folded(k) in _CONFIGS), None)):
        inner = kept.pop(key)
        kept.update(inner or {})
    return kept


def setting(params: dict[str, Any], key: str) -> Any:
    """The value that reaches the provider."""
    return (params.get("extra_body") or {}).get(key, params.get(key))
