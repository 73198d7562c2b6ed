"""About how many bytes of memory a session holds, worked out only for what has changed."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from sys import getsizeof
from typing import Any, NamedTuple

import msgspec

from .._events.delta import Base
from .._formats.parts import Media, Text, ToolCall
from .._state.state import State
from .._state.steps import Entry, Step

_SESSION, _MESSAGE, _LISTED = 8_000, 1_500, 500
"""The objects of an empty session, of a message in its state, and of one that `sync` knows."""
_READ = 4
"""What the curator has read for a rebuild, for each byte of the messages and notes."""
_PARSED = 6
"""JSON as Python objects, for each character that it has as text."""
_besides_steps = attrgetter("pages", "parked", "work", "lines", "facts", "values")
_encode = msgspec.msgpack.Encoder(enc_hook=lambda function: None).encode


class Held(NamedTuple):
    """What a journal keeps in memory."""

    state: State
    base: Base | None = None
    left: Sequence["Held"] = ()
    """The lines of the conversation that a caller may come back to."""
    listed: int = 0
    """How many messages of a caller's lists it remembers."""
    searched: int = 0
    """The bytes that it holds of the search index."""


class Weight(NamedTuple):
    """The bytes of each part of what was held, so that an unchanged part is not weighed again."""

    held: Held = Held(State())
    settled: int = 0
    """All steps but the last, which may yet get results."""
    last: int = 0
    """The last step and the instructions, which are weighed each time."""
    others: tuple[int, ...] = (0,) * len(_besides_steps(State()))
    base: int = 0
    left: int = 0

    @property
    def total(self) -> int:
        parts = self.settled + self.last + sum(self.others) + self.base + self.left
        read = _READ * (self.settled + sum(self.others)) if self.held.state.scratch.is_full else 0
        return _SESSION + parts + read + _LISTED * self.held.listed + self.held.searched

    def then(self, held: Held) -> "Weight":
        # States share all that did not change, so these comparisons stop at identity.
        old, steps = self.held, held.state.steps
        known = old.state.steps[:-1]
        if len(known) < len(steps) and steps[: len(known)] == known:
            settled = self.settled + _steps(steps[len(known) : -1])
        else:
            settled = _steps(steps[:-1])
        pairs = zip(_besides_steps(held.state), _besides_steps(old.state), self.others, strict=True)
        instructions = [block.entry for block in held.state.instructions.values()]
        return Weight(
            held,
            settled,
            _steps(steps[-1:]) + sum(map(_entry, instructions)),
            tuple([size if now == before else _data(now) for now, before, size in pairs]),
            self.base if held.base is old.base else _request(held.base),
            self.left if held.left == old.left else _left(held),
        )


def _steps(steps: Iterable[Step]) -> int:
    return sum([_entry(entry) for step in steps for entry in step.entries])


def _entry(entry: Entry) -> int:
    size = _MESSAGE + sum(map(getsizeof, entry.shared))
    for part in entry.original.content:
        if isinstance(part, Media):
            size += 0 if part.data in entry.shared else len(part.data or "")
        elif isinstance(part, Text | ToolCall) and part.parsed:
            text = part.text if isinstance(part, Text) else part.arguments
            # Its long strings are counted already, and cost no more than their length.
            size += len(text) + _PARSED * max(len(text) - sum(map(len, entry.shared)), 0)
    return size + (len(entry.message.text) if entry.stub else 0)


def _data(value: Any) -> int:
    """It is held three times: as it was given, as it is sent, and in the last logged request."""
    try:
        return 3 * len(_encode(value))
    except (UnicodeEncodeError, OverflowError):
        return 3 * len(repr(value))


def _request(base: Base | None) -> int:
    lists: dict[str, list[Any]] = base.lists if base else {}
    # The tools are in the frame, and the logged request has a copy of that.
    frame = sum(len(data or b"") for _, data in lists.get("frame", ()))
    return 2 * frame + sum(map(len, lists.get("history", ())))


def _left(held: Held) -> int:
    steps = {id(step): step for step in chain(*(line.state.steps for line in held.left))}
    for step in held.state.steps:
        steps.pop(id(step), None)
    return _steps(steps.values()) + sum(_request(line.base) for line in held.left)
