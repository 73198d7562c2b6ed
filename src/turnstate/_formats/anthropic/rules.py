"""Anthropic: what it takes back, its tool definitions, and how to recognise it."""

import re

from ..models import family
from ..parts import Message, Path, Reasoning, Text
from ..record import Json, Signs, ToolRules
from ..values import blank
from .read import THINKING

_BUILT_IN = re.compile(r".+_20\d{6}|mcp_toolset.*|tool_search_tool_.+")
_BLOCKS = (
    *("image", "document", "tool_use", "tool_result", *THINKING),
    *("server_tool_use", "mcp_tool_use", "search_result", "container_upload", "tool_addition"),
)
_SETTINGS = frozenset({"system", "stop_sequences", "output_config", "anthropic_version"})


def refused(message: Message) -> list[tuple[Path, str | None]]:
    """Blank text blocks, and thinking that lacks its signature."""
    found: list[tuple[Path, str | None]] = []
    for part in message.content:
        if type(part) is Text and part.block and blank(part.text):
            found.append((part.block, None))
        elif type(part) is Reasoning and not part.replayable:
            named = any(name for _, name in found)  # The report names the loss once.
            found.append((part.at, None if named else "reasoning"))
    return found


def ask_for_schema(schema: Json) -> Json:
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


def _function(tool: Json) -> list[Json] | None:
    return [tool] if tool.get("type") in (None, "custom") and "input_schema" in tool else None


TOOLS = ToolRules(
    write=lambda named, schema, strict: {**named, "input_schema": schema},
    function=_function,
    built_in=lambda tool, kind: _BUILT_IN.fullmatch(kind),
    allows_type=lambda kind: ":" not in kind,
    unique_names=True,
)


def _has_settings(body: Json) -> bool:
    model = body.get("model")
    claude = isinstance(model, str) and "/" not in model and family(model) == "claude"
    return not _SETTINGS.isdisjoint(body) or (claude and "max_tokens" in body)


SIGNS = Signs(
    rank=3,
    request=lambda body: "messages" in body and body.get("system") is not None,
    message=lambda item: "stop_reason" in item,
    block=lambda block: block.get("type") in _BLOCKS,
    tool=lambda tool: "name" in tool,
    settings=_has_settings,
    # Gateways take Anthropic's cache marks in chat messages too.
    hint=lambda block: "cache_control" in block or bool(block.get("citations")),
)
