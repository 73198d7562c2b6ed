"""Telling which format a conversation is in, from the signs that each format lists."""

from collections.abc import Iterator
from typing import Any

from .messages import is_request
from .record import Json, WireFormat
from .registry import DEFAULT_FORMAT, by_rank


def detect(data: Any) -> str:
    """The format of a message, a list of them or a request; the default one if nothing tells."""
    found = next(_candidates(data), None)
    return found.name if found else DEFAULT_FORMAT


def _candidates(data: Any) -> Iterator[WireFormat]:
    """The formats whose signs `data` shows, starting with the surest sign."""
    wires = by_rank()
    body = data if isinstance(data, dict) and is_request(data) else None
    if body is not None:
        yield from (wire for wire in wires if wire.signs.request(body))
        # What is left is a key that several formats share.
        keys = [wire.history_key for wire in wires if wire.history_key in body]
        data = body[max(keys, key=keys.count)]
    messages = _objects(data if isinstance(data, list) else [data])
    for message in messages:
        yield from (wire for wire in wires if wire.signs.message(message))
        for block in _objects(message.get("content")):
            if isinstance(block.get("type"), str):
                yield from (wire for wire in wires if wire.signs.block(block))
        yield from (wire for wire in wires if wire.signs.plain_message(message))
    if messages:
        yield from (wire for wire in wires if wire.signs.opening(messages[0]))
    if body is not None:
        for tool in _objects(body.get("tools")):
            yield from (wire for wire in wires if wire.signs.tool(tool))
        yield from (wire for wire in wires if wire.signs.settings(body))
    for message in messages:
        for block in _objects(message.get("content")):
            yield from (wire for wire in wires if wire.signs.hint(block))


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
