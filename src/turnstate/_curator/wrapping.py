"""Taking a tool's text out of the JSON that agents and MCP servers put around it."""

from typing import Any, NamedTuple

from .._formats.values import parse

_MOST_CHARS = 600_000
_TEXT_KEYS = (
    *("output", "stdout", "stderr", "text", "content", "result"),
    *("output_head", "output_tail", "exception_info"),
)
_CODE_KEYS = ("returncode", "return_code", "exit_code", "exitCode")
_INNER_KEYS = ("metadata", "outcome")
_WRAPPING = frozenset(
    (
        *_TEXT_KEYS,
        *_CODE_KEYS,
        *_INNER_KEYS,
        *("type", "isError", "is_error", "annotations", "_meta", "structuredContent"),
        *("elided_chars", "warning", "interrupted", "isImage", "duration_seconds"),
    )
)


class Unwrapped(NamedTuple):
    text: str
    value: Any = None
    """Where the text is JSON data."""
    failed: bool = False
    """A wrapper says so. The data may be about some other failure."""
    code: int | None = None


def unwrap(text: str, depth: int = 4) -> Unwrapped:
    readable = text.lstrip()[:1] in ("{", "[") and len(text) < _MOST_CHARS
    value = parse(text) if readable else None
    inner = _text_in(value) if depth else None
    if inner is None:
        return Unwrapped(text, value)
    found = unwrap(inner, depth - 1)
    layers = value if isinstance(value, list) else [value]
    codes = [code for code in (*map(exit_code, layers), found.code) if code is not None]
    failed = found.failed or any(map(says_failed, layers))
    return found._replace(failed=failed, code=max(codes, key=abs, default=None))


def _text_in(value: Any) -> str | None:
    """None unless `value` is only a wrapper: anything else in it might be an id."""
    if isinstance(value, list) and value:
        items = [_text_in(item) if isinstance(item, dict) else None for item in value]
        return None if None in items else "\n".join(filter(None, items))
    if not isinstance(value, dict) or not value.keys() <= _WRAPPING:
        return None
    inner = (value[key] for key in _TEXT_KEYS if value.get(key) is not None)
    texts = [item if isinstance(item, str) else _text_in(item) for item in inner]
    if not texts or None in texts:
        return None
    text = "\n".join(filter(None, texts))
    # An MCP server usually repeats its structured content as the text.
    keys = _INNER_KEYS if text[:1] in ("{", "[") else (*_INNER_KEYS, "structuredContent")
    extras = (value.get(key) or {} for key in keys)
    return text if all(isinstance(e, dict) and e.keys() <= _WRAPPING for e in extras) else None


def exit_code(value: Any) -> int | None:
    if not isinstance(value, dict):
        return None
    places = [value, *(value[key] for key in _INNER_KEYS if isinstance(value.get(key), dict))]
    codes = (str(place.get(key)) for place in places for key in _CODE_KEYS)
    return next((int(c) for c in codes if len(c) < 12 and c.removeprefix("-").isdecimal()), None)


def says_failed(value: Any) -> bool:
    """In any way but by an exit code."""
    return isinstance(value, dict) and bool(
        any(value.get(key) for key in ("isError", "is_error", "error", "interrupted"))
        or any(value.get(key) is False for key in ("ok", "success"))
        or value.get("status") == "error"
        or value.get("outcome") == {"type": "timeout"}
    )
