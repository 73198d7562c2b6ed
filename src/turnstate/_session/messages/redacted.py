"""Recognising a redacted message in a caller's own list, so that `sync` does not log it again."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from ..._events.kinds import SAID, Payload, Said, Tombstone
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
    message = message_of(old) if isinstance(old, Said) else None
    if message and isinstance(new, Tombstone):
        return replace(new, mark=mark_of(log, message))
    return new


class Marks:
    """A caller's masked messages by their marks. Nothing is hashed until a tombstone is met."""

    def __init__(self, log: Log, messages: Sequence[Message]) -> None:
        self._log, self._messages = log, messages

    @cached_property
    def _found(self) -> dict[tuple[str, str | None], list[Message]]:
        found: dict[tuple[str, str | None], list[Message]] = {}
        for message in self._messages:
            # The caller may hold it as we sent it, with a label for its speaker.
            forms = message, map_text(message, unlabelled)
            for mark in filter(None, {mark_of(self._log, form) for form in forms}):
                found.setdefault((SAID[message.role].kind, mark), []).append(message)
        return found

    def matching(self, tombstone: Tombstone) -> list[Message]:
        """The messages that the tombstone may stand for."""
        return self._found.get((tombstone.was, tombstone.mark), [])
