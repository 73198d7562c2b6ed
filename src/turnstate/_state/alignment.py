"""Finding where a caller's own list of messages agrees with the log, and where it parts from it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from .._base.data import loads
from .._formats.parts import Media, Message, Opaque, Text, ToolCall
from .._formats.speakers import unlabelled


class Logged(NamedTuple):
    """A message in the log, as a caller might hold it."""

    seq: int
    looks: tuple[Hashable, ...]
    """As it was said, and as it was corrected."""
    optional: bool = False
    """The caller may never have had it, or may have taken it out when we did."""


class Alignment(NamedTuple):
    known: int
    """How many of the caller's messages, from the first, the log already has."""
    rewind: int | None = None
    """The first event that the caller's list no longer agrees with."""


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


def align(logged: Sequence[Logged], given: Sequence[Hashable | None]) -> Alignment | None:
    """The best way to lay `given` along `logged`, or None if they share no start.

    The caller's list may begin anywhere in the log. The longest agreement wins; between equals,
    the one that undoes nothing, and then the one that starts with the log. But a trimmed list
    whose messages repeat is not taken for an edit if it can be the log's end and an answer to it.
    """
    first = next((look for look in given if look is not None), None)
    best: tuple[tuple[int, bool, bool], Alignment] | None = None
    replied = max((n for n, look in enumerate(given, 1) if _is_reply(look)), default=0)
    for start, item in enumerate(logged):
        if first not in item.looks:
            continue
        outrun = best and best[0][0] > len(logged) - start
        doubtful = best and not any(best[0][1:])
        if outrun and not doubtful:
            break
        agreed, alignment = _follow(logged, start, given)
        if outrun and alignment.rewind is None and alignment.known >= replied:
            return alignment
        rank = (agreed, alignment.rewind is None, start == 0)
        if best is None or rank >= best[0]:
            best = rank, alignment
    return best[1] if best else None


def _is_reply(look: Hashable | None) -> bool:
    return isinstance(look, tuple) and look[:1] == ("assistant",)


def _follow(
    logged: Sequence[Logged], at: int, given: Sequence[Hashable | None]
) -> tuple[int, Alignment]:
    agreed = known = 0
    for index, wanted in enumerate(given):
        ahead = at
        while ahead < len(logged) and logged[ahead].optional and wanted not in logged[ahead].looks:
            ahead += 1
        if ahead < len(logged) and wanted in logged[ahead].looks:
            at, agreed, known = ahead + 1, agreed + 1, index + 1
        elif wanted is not None:
            break
    undone = next((logged[i].seq for i in range(at, len(logged)) if not logged[i].optional), None)
    return agreed, Alignment(known, undone)


def align_edited(logged: Sequence[Logged], given: Sequence[Hashable | None]) -> Alignment:
    """For a list whose first message is not in the log: that message is what was edited."""
    required = [item for item in logged if not item.optional]
    if len(given) > 1 and given[1] is not None:
        for index in range(len(required) - 1, 0, -1):
            if given[1] in required[index].looks and _follow(required, index, given[1:])[0] > 1:
                return Alignment(0, required[index - 1].seq)
    return Alignment(0, required[0].seq if required else None)
