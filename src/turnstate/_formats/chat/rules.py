"""Chat Completions: what it takes back, its tool definitions, and how to recognise it."""

import re

from ..models import family
from ..parts import Media, Message, Path, Turn
from ..record import Json, Signs, ToolRules

CHATS = ("openai-chat", "local-chat")

_KEYS = frozenset(
    {"tool_calls", "tool_call_id", "function_call", "reasoning_content", "reasoning_details"}
)
_ALWAYS = ("role", "content")
_IF_FILLED = ("name", "tool_calls", "function_call", "audio")
_OF_A_CALL = ("id", "type", "function", "custom")
_SETTINGS = frozenset({"max_completion_tokens", "n", "response_format", "stream_options"})


def same_maker(turn: Turn, format: str, model: str) -> bool:
    """Many providers speak Chat Completions, so there the format does not say whose it is."""
    writer, reader = family(turn.model), family(model)
    if writer is None or reader is None:
        return turn.message.format == format or reader == "deepseek"  # It insists on having it.
    return writer == reader


def other_maker(turn: Turn, model: str) -> bool:
    """Whether the turn is known to be a reply from a model of another family."""
    writer, reader = family(turn.model), family(model)
    return writer is not None and reader is not None and writer != reader


def common_fields(item: Json) -> Json:
    """A reply without the fields that only its maker knows. Strict servers refuse those."""
    kept = {k: v for k, v in item.items() if k in _ALWAYS or (v and k in _IF_FILLED)}
    if calls := kept.get("tool_calls"):
        kept["tool_calls"] = [{k: v for k, v in c.items() if k in _OF_A_CALL} for c in calls]
    return kept


def refused(message: Message) -> list[tuple[Path, str | None]]:
    """Only a user's message can hold media."""
    if message.role == "user":
        return []
    return [(part.at, part.kind) for part in message.parts if type(part) is Media]


def ask_for_schema(schema: Json) -> Json:
    named = {"name": "answer", "schema": schema, "strict": True}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def _function(tool: Json) -> list[Json] | None:
    own = tool.get("type") in (None, "function") and "function" in tool
    return [tool["function"]] if own else None


def _write_tool(named: Json, schema: Json, strict: bool) -> Json:
    function = {**named, "parameters": schema}
    return {"type": "function", "function": {**function, "strict": True} if strict else function}


TOOLS = ToolRules(
    write=_write_tool,
    function=_function,
    # No other format nests a tool's settings under the name of its type.
    built_in=lambda tool, kind: kind in tool,
    name=re.compile(r"[A-Za-z0-9_-]{1,64}"),
    strict=True,
)


def _is_block(block: Json) -> bool:
    kind = block.get("type")
    if kind == "thinking":
        return isinstance(block.get("thinking"), list)  # Mistral's
    if kind == "input_audio":
        return "input_audio" in block
    return kind in ("image_url", "file", "document_url")


SIGNS = Signs(
    rank=2,
    message=lambda item: item.get("role") in ("tool", "function") or not _KEYS.isdisjoint(item),
    block=_is_block,
    opening=lambda item: item.get("role") in ("system", "developer"),
    tool=lambda tool: "function" in tool,
    settings=lambda body: not _SETTINGS.isdisjoint(body),
)
