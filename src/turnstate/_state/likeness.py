"""What makes two messages the same one, or one a caller's new wording of the other."""

import re
from collections.abc import Hashable

from .._base.data import loads
from .._formats.parts import Media, Message, Opaque, Text, ToolCall
from .._formats.speakers import unlabelled

_BLANK_CHARS = 200
_BLANK = re.compile(
    r"clear|omit|remov|truncat|elid|prun|compact|redact|hidden|…|\.\.\.", re.IGNORECASE
)


def look(message: Message) -> Hashable | None:
    """What makes two messages the same one: not ids, reasoning, blank lines or optional fields.

    Nor does the label that we give a speaker. None is a message that says nothing.
    """
    content = message.content
    texts = [unlabelled(part.text).strip() for part in content if isinstance(part, Text)]
    if message.role == "assistant":
        text = "".join("".join(texts).split())  # Streams break its text at any point.
    else:
        text = "\n".join(filter(None, "\n".join(texts).splitlines()))
    calls = tuple((p.name, canonical(p.arguments)) for p in content if isinstance(p, ToolCall))
    media = tuple(p.data or p.url or p.file_id for p in content if isinstance(p, Media))
    if message.role == "tool":
        return "tool", canonical(text, unwrap=True), media
    unknown = tuple(p.name for p in content if isinstance(p, Opaque))
    if message.role == "assistant":
        unknown = ()  # Traces of a server's tools are among the things that callers drop.
    said = (text, calls, media, unknown)
    return (message.role, *said) if any(said) else None


def canonical(text: str, *, unwrap: bool = False) -> Hashable:
    if text[:1] not in ("{", "["):
        return text or ()
    try:
        value = loads(text)
        # Gemini wants an object, so a plain result comes back as {"result": ...} or the like.
        if unwrap and isinstance(value, dict) and len(value) == 1:
            ((key, inner),) = value.items()
            if key in ("result", "output", "error", "content"):
                return canonical(inner) if isinstance(inner, str) else _frozen(inner)
        return _frozen(value)
    except (ValueError, RecursionError):
        return text


def _frozen(value: object) -> Hashable:
    if isinstance(value, dict):
        return tuple(sorted((key, _frozen(item)) for key, item in value.items()))
    return tuple(map(_frozen, value)) if isinstance(value, list) else repr(value)


def rewords(old: Message, new: Message) -> bool:
    """Whether `new` is `old` as callers often keep it, and not another message.

    They blank old results, add context to a question for one call, and add to a reply or cut it.
    """
    before, after = ("".join(message.text.split()) for message in (old, new))
    if old.role == "tool":
        blank = not after or (len(after) <= _BLANK_CHARS and _BLANK.search(new.text) is not None)
        cut = len(after) <= _BLANK_CHARS or after[:20] == before[:20] or after[-20:] == before[-20:]
        return blank or before in after or (cut and 2 * len(after) <= len(before))
    if old.calls and not new.calls:  # Some frameworks keep calls only as text.
        return before in after and all(call.name in after for call in old.calls)
    if [call.name for call in old.calls] != [call.name for call in new.calls]:
        return False
    shorter, longer = sorted((before, after), key=len)
    return bool(old.calls or shorter) and shorter in longer
