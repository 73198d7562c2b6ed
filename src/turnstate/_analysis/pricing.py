"""What a series of requests costs under a prefix cache, judged from the requests alone.

It shares the library's token counter, so that a budget means the same to every strategy. It takes
nothing from the library's reports or from its forecast of cache use.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, assert_never

from .._base.data import dumps
from .._events.kinds import Role
from .._formats import sent_parts, split, with_text
from .._formats.parts import Media, Message, Opaque, Part, Reasoning, Result, Text, ToolCall, Turn
from .._settings.recipe import Prices
from .._state.steps import Entry, Step, is_output
from .._tokens.meter import MESSAGE, Meter

_BLANK = "[omitted]"


class Priced(NamedTuple):
    """One message as a cache sees it. Equal pieces in a row from the start are a cache hit."""

    role: Role
    content: Hashable
    tokens: int
    blank: "Priced | None" = None
    """If it is the result of a tool or a command, the same message with its content left out."""


class Measurer:
    """Measures the wire data of one run."""

    def __init__(self, format: str, model: str) -> None:
        self._meter = Meter(None, format, model)
        self._known: dict[Hashable, Priced] = {}

    def tools(self, tools: Any) -> list[Priced]:
        data = dumps(tools)
        return [Priced("system", data, self._meter.definitions(data))] if tools else []

    def messages(self, data: Any) -> list[Priced]:
        meter, pieces = self._meter, []
        messages = split(meter.format, data)
        for before, message in zip([None, *messages], messages, strict=False):
            # What a provider would not take counts for no strategy.
            if parts := sent_parts(Turn(message), meter.format, meter.model):
                result = _is_result(message, before)
                content = (message.role, result, *map(_content, parts))
                if (piece := self._known.get(content)) is None:
                    tokens = MESSAGE + sum(map(meter.part, parts))
                    blank = self._blank(message, content) if result else None
                    piece = self._known[content] = Priced(message.role, content, tokens, blank)
                pieces.append(piece)
        return pieces

    def _blank(self, message: Message, content: Hashable) -> Priced:
        parts = with_text(message, _BLANK).parts
        return Priced(message.role, (_BLANK, content), MESSAGE + sum(map(self._meter.part, parts)))


def _is_result(message: Message, before: Message | None) -> bool:
    if message.role == "user" and before:
        said = Entry(turn=Turn(before), original=before, shared={})
        return is_output(message, Step(0, before.role, (said,)))
    return message.role == "tool"


def _content(part: Part) -> Hashable:
    """A part without its spelling on the wire, which changes as cache breakpoints move."""
    match part:
        case Text():
            return part.text
        case ToolCall():
            return "call", part.id, part.name, part.arguments
        case Result():
            return "result", part.call_id, *map(_content, part.parts)
        case Reasoning():
            return "reasoning", part.text, part.sealed
        case Media():
            return part.kind, part.data, part.url, part.file_id
        case Opaque():
            fields = part.block.items() if isinstance(part.block, dict) else [("", part.block)]
            return dumps([field for field in fields if field[0] != "cache_control"])
        case _:
            assert_never(part)


def size(pieces: Iterable[Priced]) -> int:
    return sum(piece.tokens for piece in pieces)


@dataclass(frozen=True)
class Cost:
    tokens: int = 0
    bill: float = 0
    """In tokens at the price of plain input."""
    over: int = 0
    """Requests that were larger than the budget."""
    largest: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.tokens + other.tokens,
            self.bill + other.bill,
            self.over + other.over,
            max(self.largest, other.largest),
        )


def cost(
    request: Sequence[Priced], previous: Sequence[Priced], budget: int, prices: Prices
) -> Cost:
    """The start that a request shares with the one before is read; the rest is written."""
    tokens, cached = size(request), 0
    for piece, before in zip(request, previous, strict=False):
        if piece != before:
            break
        cached += piece.tokens
    if cached < prices.minimum:
        cached = 0
    write = prices.write if tokens >= prices.minimum else 1  # Too short to be cached at all.
    return Cost(tokens, prices.read * cached + write * (tokens - cached), tokens > budget, tokens)
