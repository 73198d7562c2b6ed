"""Recognising a redacted message in a caller's own list, so that `sync` does not log it again."""

from msgspec.structs import replace

from ..._events.kinds import AssistantSaid, Payload, Revised, Said, Tombstone
from ..._formats import map_text
from ..._formats.marks import mark_text
from ..._formats.parts import Message
from ..._formats.speakers import unlabelled
from ..._stores.log import Log
from ..events import message_of

_DIGITS = 4
"""Enough to tell a message from an edit of it, and far too few to work the message out."""


def mark_of(log: Log, message: Message) -> str | None:
    """The `Tombstone.mark` that the message, once masked, would leave in this store."""
    text = mark_text(message)
    return None if text is None else log.fingerprint(text)[:_DIGITS]


def marked(log: Log, old: Payload, new: Payload) -> Payload:
    """`new`, which takes the place of `old`; with a mark, if it is a message's tombstone."""
    reworded = isinstance(old, Revised) and old.role != "tool"  # One blank is like another.
    message = message_of(old) if isinstance(old, Said) or reworded else None
    if message and isinstance(new, Tombstone):
        held = old.mark if isinstance(old, AssistantSaid) else None
        return replace(new, mark=held or mark_of(log, message))
    return new


def marks_of(log: Log, message: Message) -> tuple[str, ...]:
    """The marks of a caller's message, which it may hold as we sent it, with a speaker's label."""
    return tuple(
        filter(None, {mark_of(log, form) for form in (message, map_text(message, unlabelled))})
    )
