"""Messages from what an application hands over without naming a format."""

from typing import Any

from .._base.errors import InvalidInput
from .._events.kinds import Role
from . import plain
from .blocks import recognise, shape
from .detection import detect
from .messages import read, split
from .parts import Message
from .registry import DEFAULT_FORMAT, wire_format, wire_formats
from .values import wrong


def say(role: Role, content: Any) -> Message:
    """A message from a string, from blocks in any provider's shape, or from a wire message."""
    if isinstance(content, str):
        return read("plain", role, [{"content": content}])
    blocks = content if isinstance(content, list) else [content]
    for block in blocks:
        if not isinstance(block, str | dict):
            raise wrong(f"the {role}'s content", block, "text, a content block or a list of them")
    if any(isinstance(block, dict) and _is_item(block) for block in blocks):
        return _only(role, split(detect(blocks), blocks))
    shapes = {found for block in blocks if (found := shape(block))}
    typed = [block for block in blocks if isinstance(block, dict) and block.get("type") == "text"]
    if typed and not any(_has_text_type(name, role) for name in shapes):
        shapes.add(detect({"role": "user", "content": typed}))
    format = next(iter(shapes)) if len(shapes) == 1 else DEFAULT_FORMAT
    rules = wire_format(format).messages
    blocks = [
        rules.text_block(role, block) if isinstance(block, str) else block for block in blocks
    ]
    if len(shapes) > 1 or any(_is_mcp_image(block) for block in blocks):
        if not recognise(blocks, ()):
            raise InvalidInput(
                f"the {role}'s content mixes the blocks of {' and '.join(sorted(shapes))}, "
                "and not all of them are text or media"
            )
        return read("plain", role, [{"content": blocks}])
    item = rules.enclose(role, blocks)
    if role == "system" and not rules.system_role:
        return read(format, role, [item])
    return _only(role, split(format, item))


def _is_item(block: dict[str, Any]) -> bool:
    return "role" in block or any(wire.signs.item(block) for wire in wire_formats())


def _has_text_type(format: str, role: Role) -> bool:
    """Whether its text blocks have the type "text", as those of several formats do."""
    return wire_format(format).messages.text_block(role, "").get("type") == "text"


def _is_mcp_image(block: dict[str, Any]) -> bool:
    return block.get("type") == "image" and "mimeType" in block


def _only(role: Role, messages: list[Message]) -> Message:
    roles = [message.role for message in messages]
    if roles != [role]:
        raise InvalidInput(
            f"expected one {role} message, but the content holds: {', '.join(roles)}; "
            "chat.add takes any messages, and chat.tool_result takes a result"
        )
    return messages[0]


def answer(call_id: str | None, name: str | None, content: Any, error: bool = False) -> Message:
    """A tool's result: any JSON value, or a list of text and media blocks."""
    return read("plain", "tool", plain.result(call_id, name, content, error))
