"""Recognising a redacted message in a caller's own list, so that `sync` does not log it again."""

from collections.abc import Hashable

from msgspec.structs import replace

from ..._events.kinds import Payload, Said, Tombstone
from ..._state.alignment import look
from ..._stores.log import Log
from ..events import message_of

_DIGITS = 4
"""Enough to tell a message from an edit of it, and far too few to work the message out."""


def _mark(log: Log, seen: Hashable) -> str:
    return log.fingerprint(f"redacted {seen!r}")[:_DIGITS]


def marked(log: Log, old: Payload, new: Payload) -> Payload:
    """`new`, which takes the place of `old`; with a mark, if it is a message's tombstone."""
    message = message_of(old) if isinstance(old, Said) else None
    if message and isinstance(new, Tombstone) and (seen := look(message)) is not None:
        return replace(new, mark=_mark(log, seen))
    return new


class Redacted:
    """Equal to the look of the message that the tombstone stands for."""

    def __init__(self, log: Log, tombstone: Tombstone) -> None:
        self._log, self.tombstone = log, tombstone

    def __eq__(self, seen: object) -> bool:
        role = self.tombstone.was.removesuffix("_result")
        if not isinstance(seen, tuple) or seen[0] != role:
            return False
        return _mark(self._log, seen) == self.tombstone.mark

    def __hash__(self) -> int:
        return hash(self.tombstone)
