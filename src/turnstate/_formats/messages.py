"""From wire data to messages, for any format."""

from typing import Any

from .._base.errors import InvalidInput
from .._events.kinds import Role
from . import plain
from .parts import Message
from .record import WireFormat
from .registry import wire_format, wire_formats
from .values import need, wrong


def read(format: str, role: Role, items: list[Any], joined: bool = False) -> Message:
    """The message that was stored as these four values."""
    reader = plain.read if format == "plain" else wire_format(format).messages.read
    return Message(role, format, items, reader(role, items), joined)


def split(format: str, data: Any) -> list[Message]:
    """One message for each party in a list of wire messages, in one of them, or in a request."""
    wire = wire_format(format)
    rules, key = wire.messages, wire.history_key
    messages: list[Message] = []
    if isinstance(data, dict) and is_request(data):
        try:
            if (item := rules.instructions(data)) is not None:
                messages.append(read(format, "system", [item]))
        except InvalidInput as problem:
            raise InvalidInput(f"the system prompt: {problem}") from None
        if key not in data:
            raise InvalidInput(f"a request in the format {format!r} must have {key!r}")
        data = data[key]
    groups: list[tuple[Role, list[Any], bool]] = []
    for index, item in enumerate(_history(wire, data)):
        try:
            pieces = rules.divide(need(item, dict, "it"))
            for role, piece in pieces:
                rules.read(role, [piece])  # Alone, so that a fault is found at its own index.
        except InvalidInput as problem:
            raise InvalidInput(f"{key}[{index}] ({format}): {problem}") from None
        for n, (role, piece) in enumerate(pieces):
            if rules.runs and role == "assistant" and groups and groups[-1][0] == role:
                groups[-1][1].append(piece)
            else:
                groups.append((role, [piece], n > 0))
    return messages + [read(format, *group) for group in groups]


def is_request(data: dict[str, Any]) -> bool:
    # A call has an "input" too, but it also has a type.
    if "role" in data or "type" in data:
        return False
    return any(wire.history_key in data for wire in wire_formats())


def _history(wire: WireFormat, data: Any) -> list[Any]:
    history = wire.messages.expand([data] if isinstance(data, dict) else data)
    if not isinstance(history, list):
        raise wrong(wire.history_key, data, "a list of messages")
    return history
