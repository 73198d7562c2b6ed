"""What a series of requests costs under a prefix cache, judged from the requests alone.

It shares the library's token counter, so that a budget means the same to every strategy. It takes
nothing from the library's reports or from its forecast of cache use.
"""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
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
HEAD, PEOPLE, REPLIES = "Instructions and tools", "People's messages", "Earlier replies and calls"
NOTES = "Notes on what was cut"


class Priced(NamedTuple):
    """One message as a cache sees it. Equal pieces in a row from the start are a cache hit."""

    role: Role
    content: Hashable
    tokens: int
    blank: "Priced | None" = None
    """If it is the result of a tool or a command, the same message with its content left out."""
    text: str = ""
    """What a model can read in it."""
    source: str = HEAD
    """The heading under which its cost is shown."""


class Measurer:
    """Measures the wire data of one run."""

    def __init__(self, format: str, model: str) -> None:
        self._meter = Meter(None, format, model)
        self._known: dict[Hashable, Priced] = {}
        self._tool_names: dict[str | None, str] = {}
        self.author = PEOPLE
        """The heading for a user message that has not been measured before."""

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
                    text = "\n".join(text for part in parts for text in _readable(part))
                    source = self._source(message, result)
                    piece = Priced(message.role, content, tokens, blank, text, source)
                    self._known[content] = piece
                pieces.append(piece)
        return pieces

    def _blank(self, message: Message, content: Hashable) -> Priced:
        parts = with_text(message, _BLANK).parts
        tokens = MESSAGE + sum(map(self._meter.part, parts))
        return Priced(message.role, (_BLANK, content), tokens, source=self._source(message, True))

    def _source(self, message: Message, is_result: bool) -> str:
        for part in message.parts:
            if isinstance(part, ToolCall):
                self._tool_names[part.id] = part.name
            elif isinstance(part, Result):
                return f"Results of {part.name or self._tool_names.get(part.call_id, 'tools')}"
        if is_result:
            return "Results of commands"
        return {"user": self.author, "assistant": REPLIES}.get(message.role, HEAD)


def _readable(part: Part) -> Iterator[str]:
    match part:
        case Text() | Reasoning():
            yield part.text
        case Result():
            yield from (text for inner in part.parts for text in _readable(inner))
        case ToolCall():
            yield argument_text(part)


def argument_text(call: ToolCall) -> str:
    """The values that a call was given, without JSON's keys and escapes."""
    try:
        return "\n".join(_values(json.loads(call.arguments)))
    except (ValueError, RecursionError):
        return call.arguments


def _values(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _values(item)
    else:
        yield str(data)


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
    dollars: float = 0
    """For input and output, over the calls whose model has a price."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.tokens + other.tokens,
            self.bill + other.bill,
            self.over + other.over,
            max(self.largest, other.largest),
            self.dollars + other.dollars,
        )


def shared_start(request: Sequence[Priced], previous: Sequence[Priced]) -> int:
    """The number of leading pieces that two requests have in common."""
    pairs = enumerate(zip(request, previous, strict=False))
    differing = (n for n, (a, b) in pairs if a is not b and a[:2] != b[:2])
    return next(differing, min(len(request), len(previous)))


def rates(tokens: float, cached: float, prices: Prices) -> tuple[float, float]:
    """The price of each token in the start that a request shares, and of each in the rest."""
    write = prices.write if tokens >= prices.minimum else 1  # Too short to be cached at all.
    return prices.read if cached >= prices.minimum else write, write


def cost(
    request: Sequence[Priced], previous: Sequence[Priced], budget: int, prices: Prices
) -> Cost:
    """The start that a request shares with the one before is read; the rest is written."""
    tokens, cached = size(request), size(request[: shared_start(request, previous)])
    read, write = rates(tokens, cached, prices)
    return Cost(tokens, read * cached + write * (tokens - cached), tokens > budget, tokens)
