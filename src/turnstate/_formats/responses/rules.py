"""The Responses API: what it takes back, its tool definitions, and how to recognise it."""

import re

from ..parts import Reasoning, Turn
from ..record import Json, Signs, ToolRules
from .read import CALLS

_BUILT_IN = re.compile(
    r"web_search(_preview)?(_\d{4}_\d\d_\d\d)?|file_search|tool_search|code_interpreter|mcp"
    r"|computer(_use_preview)?|image_generation|(local_)?shell|apply_patch|namespace|custom"
    r"|programmatic_tool_calling|clock|video_read"
)
_BLOCKS = ("input_text", "output_text", "input_image", "input_file", "input_audio")


def takes_reasoning(turn: Turn, format: str, model: str, stored: bool, continued: bool) -> bool:
    """Reasoning needs the item that it led to, and its content unless the server kept that."""
    message = turn.message
    followed = continued or message.items[-1].get("type") != "reasoning"
    return followed and (stored or all(p.sealed for p in message.parts if type(p) is Reasoning))


def ask_for_schema(schema: Json) -> Json:
    wanted = {"type": "json_schema", "name": "answer", "schema": schema, "strict": True}
    return {"text": {"format": wanted}}


def _write_tool(named: Json, schema: Json, strict: bool) -> Json:
    # The flag is always written, because this API is strict unless it is told otherwise.
    return {"type": "function", **named, "parameters": schema, "strict": strict}


TOOLS = ToolRules(
    write=_write_tool,
    function=lambda tool: [tool] if tool.get("type") == "function" else None,
    built_in=lambda tool, kind: _BUILT_IN.fullmatch(kind),
    strict=True,
)


def _is_item(item: Json) -> bool:
    return item.get("type") is not None and (item.get("role") is None or "content" not in item)


def _is_message(item: Json) -> bool:
    """Anthropic's responses have the type "message" too, but their blocks have the type "text"."""
    if item.get("type") != "message":
        return False
    blocks = item["content"] if isinstance(item.get("content"), list) else ()
    return not any(isinstance(block, dict) and block.get("type") == "text" for block in blocks)


SIGNS = Signs(
    rank=4,
    request=lambda body: "input" in body and "messages" not in body,
    message=_is_item,
    block=lambda block: block.get("type") in _BLOCKS,
    plain_message=_is_message,
    item=lambda item: item.get("type") in ("reasoning", *CALLS),
)
