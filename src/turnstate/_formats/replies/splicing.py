"""Making one reply out of several, without the calls to one tool.

When turnstate answers a tool itself, the model replies more than once to one call. The caller is
given what those rounds said, in order, as one response or one stream. All of this works on plain
JSON and does no I/O. Each format has a subclass, which its record names.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from functools import reduce
from typing import Any, ClassVar

from ..._base.data import dumps
from ..parts import Path
from .pieces import Piece
from .reading import Json

BREAK = "\n\n"
"""It stands between the texts of two rounds, in a format whose reply has only one text."""


class Splice(ABC):
    """For one call. It changes nothing that it is given, and passes on unchanged what it can.

    For whole responses, call `whole` with all of them. For streams, give each event to `add`, and
    when a round's stream ends call `next_round` if another follows, or else `end`.
    """

    last_frame: ClassVar[bytes] = b""
    """What a server sends after the last event."""

    input_counts: ClassVar[tuple[Path, ...]]
    """Where a response or an event may say how many input tokens the request had."""
    total_count: ClassVar[str | None] = None
    """The key beside such a count that includes it."""
    sums = True
    """False reports the usage of the last round alone, which is the size of the conversation."""

    def __init__(self, tool: str) -> None:
        self.tool = tool
        self.first = True
        self.hidden = False
        """This round has called the tool, so the events that would end the reply have to wait."""
        self.held: list[Json] = []
        self.usage: Any = None
        """This round's, so far."""
        self._spent: Any = None
        self.begin_round()

    @staticmethod
    def suits(params: Json) -> bool:
        """Whether a request with these settings gets exactly one reply, and gets it at once."""
        return True

    @staticmethod
    @abstractmethod
    def pieces(event: Json) -> Iterator[Piece]:
        """The pieces of text and of calls' arguments in an event, without those of reasoning."""

    @staticmethod
    @abstractmethod
    def closes(event: Json, text: tuple[Hashable, ...]) -> bool:
        """Whether no more of a text comes after this event."""

    @abstractmethod
    def whole(self, responses: list[Json]) -> Json: ...

    @abstractmethod
    def add(self, event: Json) -> list[Json]:
        """The events to pass on now."""

    @abstractmethod
    def begin_round(self) -> None:
        """Sets up what is known about one round only."""

    def next_round(self) -> None:
        self._spent = self.total() if self.sums else None
        self.first, self.hidden, self.held, self.usage = False, False, [], None
        self.begin_round()

    def end(self) -> list[Json]:
        """The events that were kept back in case another round followed."""
        held, self.held = self.held, []
        return held

    def total(self) -> Any:
        """The usage of all rounds so far."""
        return _plus(self._spent, self.usage)

    def with_usage(self, last: Json, responses: list[Json], key: str = "usage") -> Json:
        counted = responses if self.sums else responses[-1:]
        usage = reduce(_plus, (response.get(key) for response in counted))
        return last if usage is None else {**last, key: usage}

    def ending(self, event: Json) -> list[Json]:
        if not self.hidden:
            return [event]
        self.held.append(event)
        return []


def _plus(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return {key: _plus(earlier.get(key), later.get(key)) for key in earlier | later}
    numbers = {type(earlier), type(later)} <= {int, float}
    if numbers or (isinstance(earlier, list) and isinstance(later, list)):
        return earlier + later
    return earlier if later is None else later


def frame(event: Json) -> bytes:
    """One server-sent event."""
    kind = event.get("type")
    name = f"event: {kind}\n" if isinstance(kind, str) and kind.isprintable() else ""
    return name.encode() + b"data: " + dumps(event) + b"\n\n"
