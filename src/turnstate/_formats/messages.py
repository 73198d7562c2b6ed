"""From wire data to messages, for any format."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._base.errors import InvalidInput
from .._events.kinds import Role
from . import plain
from .anthropic import read as anthropic
from .chat import read as chat
from .gemini import read as gemini
from .parts import Message, Part
from .responses import read as responses
from .values import need, wrong


class Wire(NamedTuple):
    history: str
    """The key of a request that holds the conversation."""
    read: Callable[[Role, list[Any]], tuple[Part, ...]]
    divide: Callable[[dict[str, Any]], list[tuple[Role, Any]]]
    """One wire message, as a piece for each party that speaks in it."""
    add_text: Callable[[Role, list[Any], str], list[Any]]
    instructions: Callable[[dict[str, Any]], Any] = lambda body: None
    """The item that stands for a request's top-level system prompt."""
    runs: bool = False
    """One reply can be several items in a row."""


_CHAT = Wire("messages", chat.read, chat.divide, chat.add_text)
WIRES = {
    "openai-chat": _CHAT,
    "openai-responses": Wire(
        "input", responses.read, responses.divide, responses.add_text, responses.instructions, True
    ),
    "anthropic": Wire(
        "messages", anthropic.read, anthropic.divide, anthropic.add_text, anthropic.instructions
    ),
    "gemini": Wire(
        "contents", gemini.read, gemini.divide, gemini.add_text, gemini.instructions, True
    ),
    "local-chat": _CHAT,
}
FORMATS = tuple(WIRES)
_READERS = {"plain": plain.read} | {name: wire.read for name, wire in WIRES.items()}


def check_format(name: object) -> str:
    if not isinstance(name, str) or name not in WIRES:
        raise InvalidInput(f"unknown format {name!r:.60}; the formats are {', '.join(FORMATS)}")
    return name


def history_key(format: str) -> str:
    return WIRES[check_format(format)].history


def read(format: str, role: Role, items: list[Any], joined: bool = False) -> Message:
    """The message that was stored as these four values."""
    reader = _READERS.get(format) or _READERS[check_format(format)]
    return Message(role, format, items, reader(role, items), joined)


def split(format: str, data: Any) -> list[Message]:
    """One message for each party in a list of wire messages, in one of them, or in a request."""
    wire = WIRES[check_format(format)]
    messages: list[Message] = []
    if isinstance(data, dict) and is_request(data):
        try:
            if (item := wire.instructions(data)) is not None:
                messages.append(read(format, "system", [item]))
        except InvalidInput as problem:
            raise InvalidInput(f"the system prompt: {problem}") from None
        if wire.history not in data:
            raise InvalidInput(f"a request in the format {format!r} must have {wire.history!r}")
        data = data[wire.history]
    groups: list[tuple[Role, list[Any], bool]] = []
    for index, item in enumerate(_history(format, data)):
        try:
            pieces = wire.divide(need(item, dict, "it"))
            for role, piece in pieces:
                wire.read(role, [piece])  # Alone, so that a fault is found at its own index.
        except InvalidInput as problem:
            raise InvalidInput(f"{wire.history}[{index}] ({format}): {problem}") from None
        for n, (role, piece) in enumerate(pieces):
            if wire.runs and role == "assistant" and groups and groups[-1][0] == role:
                groups[-1][1].append(piece)
            else:
                groups.append((role, [piece], n > 0))
    return messages + [read(format, *group) for group in groups]


def is_request(data: dict[str, Any]) -> bool:
    # A call has an "input" too, but it also has a type.
    if "role" in data or "type" in data:
        return False
    return any(wire.history in data for wire in WIRES.values())


def _history(format: str, data: Any) -> list[Any]:
    if isinstance(data, str) and format == "openai-responses":
        return [{"role": "user", "content": data}]
    if isinstance(data, dict) or (isinstance(data, str) and format == "gemini"):
        data = [data]
    if not isinstance(data, list):
        raise wrong(WIRES[format].history, data, "a list of messages")
    return gemini.gather(data) if format == "gemini" else data
