"""Messages from what an application hands over without naming a format."""

from typing import Any

from .._base.errors import InvalidInput
from .._events.kinds import Role
from . import plain
from .blocks import recognise, shape
from .detection import detect
from .messages import read, split
from .parts import Message
from .responses.read import CALLS
from .values import wrong

_PART_KEYS = frozenset(
    """text inlinedata filedata functioncall functionresponse executablecode codeexecutionresult
    toolcall toolresponse thoughtsignature""".split()  # noqa: SIM905
)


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
    if typed and not shapes & {"openai-chat", "anthropic"}:  # Both of these have that block.
        shapes.add(detect({"role": "user", "content": typed}))
    format = next(iter(shapes)) if len(shapes) == 1 else "openai-chat"
    blocks = [_text(format, role, block) if isinstance(block, str) else block for block in blocks]
    if len(shapes) > 1 or any(_is_mcp_image(block) for block in blocks):
        if not recognise(blocks, ()):
            raise InvalidInput(
                f"the {role}'s content mixes the blocks of {' and '.join(sorted(shapes))}, "
                "and not all of them are text or media"
            )
        return read("plain", role, [{"content": blocks}])
    if format == "gemini":
        item = {"role": "model" if role == "assistant" else "user", "parts": blocks}
        if not all(_is_part(block) for block in blocks):
            raise InvalidInput(
                f"the {role}'s content is an object but not a content block; "
                "to send data, pass it as text"
            )
        return read(format, role, [item]) if role == "system" else _only(role, split(format, item))
    return _only(role, split(format, {"role": role, "content": blocks}))


def _is_item(block: dict[str, Any]) -> bool:
    return "role" in block or "parts" in block or block.get("type") in ("reasoning", *CALLS)


def _is_part(block: dict[str, Any]) -> bool:
    return any(key.replace("_", "").lower() in _PART_KEYS for key in block)


def _is_mcp_image(block: dict[str, Any]) -> bool:
    return block.get("type") == "image" and "mimeType" in block


def _text(format: str, role: Role, text: str) -> dict[str, Any]:
    if format == "gemini":
        return {"text": text}
    if format == "openai-responses":
        return {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return {"type": "text", "text": text}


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
