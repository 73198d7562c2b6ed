"""Knowing a conversation by its messages, when the call names no session.

Each reply is indexed, and the first call that goes on from it takes it. Conversations that are
alike so far have a reply each, so each ends up in a session of its own. Only a fixed number of a
list's items are read, however long it is.
"""

import hashlib
from collections.abc import Hashable, Iterator
from typing import Any

from .._assembly.offered import RECALL_TOOL
from .._formats import split
from .._formats.parts import Message
from .._state.likeness import canonical, look
from .._stores import clues
from .._stores.clues import DERIVED, WHOLE, Clue
from .callers import Caller
from .incoming import Incoming

_REPLIES, _REACH = 3, 256
"""How many replies are tried, newest first, and within how many items of the end."""
_SAMPLES, _TRAIL = 8, 8
_DISTINCTIVE = 200
"""A reply of this many characters is taken to be its conversation's own."""


class Listed:
    """The list of messages in one call."""

    def __init__(self, caller: Caller, call: Incoming) -> None:
        self._caller, self._format = caller, call.wire.name
        items = call.body.get(call.wire.history_key) or []
        if not isinstance(items, list):
            items = [{"role": "user", "content": items}] if isinstance(items, str) else [items]
        self._items: list[Any] = items
        self._system = call.body.get(call.wire.system_key or "")
        self._read: dict[int, list[Message]] = {}
        self._salt = caller.clue("trail").encode()

    def clues_for(self, reply: list[Any]) -> dict[str, str]:
        """What will lead back here from this list with that reply, each with its trail."""
        end, said = len(self._items), _said(split(self._format, reply))
        if not said:
            return {}
        trail = f"{end}{DERIVED}{','.join(self._trail(end))}"
        return {self._whole(end, said): WHOLE, self._caller.clue("reply", said): trail}

    def recognise(self) -> str | None:
        """The name of the session that this list continues."""
        log, replies = self._caller.log, list(self._replies())
        for start, end in replies:
            said = _said(split(self._format, self._items[start:end]))
            whole, loose = self._whole(start, said), self._caller.clue("reply", said)
            sequel = self._short(end) if end < len(self._items) else ""
            is_last, is_first = (start, end) == replies[0], (start, end) == replies[-1]
            with log.database.writing(loose):
                # An older reply that nobody went on from is that of a conversation like this one.
                waiting = clues.find(log, whole, taken=False) if is_last else []
                if not waiting:
                    taken = clues.find(log, whole, taken=True)
                    again = [found for found in taken if found.trail == WHOLE + sequel]
                    edited = is_last and not is_first and len({c.session for c in taken}) == 1
                    if again or edited:
                        return (again or taken)[0].name
                    if taken:
                        return None  # It may be an edit or another conversation. Doubt keeps apart.
                    if is_last:
                        waiting = self._alike(clues.find(log, loose, taken=False), start, said)
                if waiting:
                    clues.take(log, waiting[0], sequel)
                    return waiting[0].name
                # After a redaction, the reply and its place in the list are all that is left.
                for found in clues.find(log, loose, taken=True):
                    if found.trail == str(start):
                        return found.name
        return None

    def _alike(self, found: list[Clue], start: int, said: Hashable) -> list[Clue]:
        """Those that fit a list which was trimmed or reworded since, the closest first."""
        mine, ranked = self._trail(start), []
        for clue in found:
            length, _, trail = clue.trail.partition(DERIVED)
            pairs = list(zip(mine, filter(None, trail.split(",")), strict=False))
            same = sum(a == b for a, b in pairs)
            # Callers blank old tool results.
            fits = same and all(a == b or a[0] == b[0] == "t" for a, b in pairs)
            if fits or clue.trail == str(start) or len(repr(said)) >= _DISTINCTIVE:
                ranked.append((same, length == str(start), clue))
        return [clue for *_, clue in sorted(ranked, reverse=True)]

    def _replies(self) -> Iterator[tuple[int, int]]:
        """Where each starts and ends. In some formats a reply is several items."""
        at, floor = len(self._items), max(0, len(self._items) - _REACH)
        for _ in range(_REPLIES):
            while at > floor and self._role(at - 1) != "assistant":
                at -= 1
            end = at
            while at > floor and self._role(at - 1) == "assistant":
                at -= 1
            if at < end:
                yield at, end

    def _whole(self, end: int, said: Hashable) -> str:
        spread = (end * n // _SAMPLES for n in range(_SAMPLES))
        places = sorted({*spread, *range(min(end, 2)), *range(max(0, end - _TRAIL), end)})
        before = [_looks(self._messages(at)) for at in places if at < end]
        return self._caller.clue("list", self._system, end, before, said)

    def _trail(self, end: int) -> list[str]:
        """Short hashes of the items before `end`, newest first."""
        places = reversed(range(max(0, end - _TRAIL), end))
        return [self._short(at) for at in places if self._role(at) != "system"]

    def _short(self, at: int) -> str:
        text = ascii(_looks(self._messages(at))).encode()
        return self._role(at)[0] + hashlib.blake2b(text, key=self._salt, digest_size=3).hexdigest()

    def _role(self, at: int) -> str:
        return next((message.role for message in self._messages(at)), "user")

    def _messages(self, at: int) -> list[Message]:
        if at not in self._read:
            self._read[at] = split(self._format, [self._items[at]])
        return self._read[at]


def _looks(messages: list[Message]) -> tuple[Hashable, ...]:
    return tuple(filter(None, map(look, messages)))


def _said(reply: list[Message]) -> tuple[Hashable, ...]:
    """The same for a reply as it was logged, perhaps in rounds of recall, and as it was shown."""
    text = "".join("".join(message.text for message in reply).split())
    calls = [call for message in reply for call in message.calls if call.name != RECALL_TOOL]
    made = tuple((call.name, canonical(call.arguments)) for call in calls)
    return (text, made) if text or made else ()
