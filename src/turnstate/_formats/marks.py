"""The text whose keyed hash a redacted message leaves behind, so that it is known if it comes back.

The message itself is gone, so a stored mark can never be worked out again: this definition is
frozen like those in `_events/fingerprints.py`. It shares no code with how `sync` compares messages,
which is free to change. It does rest on what each format's reader calls text, a call or media, and
`tests/compatibility/test_fingerprints.py` pins that for every format.
"""

from .._base.data import loads
from .parts import Media, Message, Opaque, Text, ToolCall

_WRAPPERS = ("result", "output", "error", "content")


def mark_text(message: Message) -> str | None:
    """Version 1. None for a message that says nothing, which gets no mark.

    Ids, reasoning, blank lines and the wire format leave no trace in it.
    """
    role, parts = message.role, message.content
    texts = [part.text.strip() for part in parts if isinstance(part, Text)]
    lines = "\n".join(filter(None, "\n".join(texts).splitlines()))
    media = tuple(p.data or p.url or p.file_id for p in parts if isinstance(p, Media))
    if role == "tool":
        return f"redacted ('tool', {_json(lines, _WRAPPERS)!r}, {media!r})"
    calls = tuple((p.name, _json(p.arguments)) for p in parts if isinstance(p, ToolCall))
    unknown = tuple(p.name for p in parts if isinstance(p, Opaque) and role != "assistant")
    text = "".join(lines.split()) if role == "assistant" else lines
    if not (text or calls or media or unknown):
        return None
    return f"redacted ({role!r}, {text!r}, {calls!r}, {media!r}, {unknown!r})"


def _json(text: str, wrappers: tuple[str, ...] = ()) -> object:
    """JSON text without its spacing or order of keys, out of an object of one wrapping key."""
    if not text.startswith(("{", "[")):
        return text or ()
    try:
        match loads(text):
            case dict(value) if len(value) == 1 and next(iter(value)) in wrappers:
                (inner,) = value.values()
                return _json(inner) if isinstance(inner, str) else _tuples(inner)
            case value:
                return _tuples(value)
    except (ValueError, RecursionError):
        return text


def _tuples(value: object) -> object:
    if isinstance(value, list):
        return tuple(map(_tuples, value))
    if isinstance(value, dict):
        return tuple(sorted((key, _tuples(item)) for key, item in value.items()))
    return repr(value)
