"""Anthropic: what it takes back, its tool definitions, and how to recognise it."""

import re

from ..models import family, quirks
from ..parts import Message, Opaque, Path, Reasoning, Text
from ..record import Json, Signs, ToolRules
from ..values import blank
from .read import THINKING, last_fallback

_BUILT_IN = re.compile(r".+_20\d{6}|mcp_toolset.*|tool_search_tool_.+")
_BLOCKS = (
    *("image", "document", "tool_use", "tool_result", *THINKING),
    *("server_tool_use", "mcp_tool_use", "search_result", "container_upload", "tool_addition"),
)
_SERVER_CALLS = ("server_tool_use", "mcp_tool_use")
_SETTINGS = frozenset({"system", "stop_sequences", "output_config", "anthropic_version"})


def refused(message: Message) -> list[tuple[Path, str | None]]:
    """Blank text blocks, unsigned thinking, and what a model that declined had begun."""
    found = _declined(message)
    for part in message.content:
        if type(part) is Text and part.block and blank(part.text):
            found.append((part.block, None))
        elif type(part) is Reasoning and not part.replayable:
            named = any(name for _, name in found)  # The report names the loss once.
            found.append((part.at, None if named else "reasoning"))
    return found


def _declined(message: Message) -> list[tuple[Path, str | None]]:
    """Of the blocks before a fallback, only text and finished uses of server tools go back."""
    others = [part for part in message.parts if type(part) is Opaque]
    if message.role != "assistant" or not others:
        return []
    blocks = message.items[0]["content"]
    answered = [block.get("tool_use_id") for block in blocks]
    found: list[tuple[Path, str | None]] = [(p.at, p.name) for p in others if p.name == "tool_use"]
    for n, block in enumerate(blocks[: last_fallback(blocks)]):
        kind = block.get("type")
        unanswered = kind in _SERVER_CALLS and block.get("id") not in answered
        if unanswered or kind in (*THINKING, "connector_text"):
            found.append(((0, "content", n), "reasoning" if kind in THINKING else kind))
    return found


def ends_paused(message: Message) -> bool:
    last = message.parts[-1] if message.parts else None
    return type(last) is Opaque and last.name in (*_SERVER_CALLS, "compaction")


def takes_prefill(model: str, params: Json) -> bool:
    thinking = params.get("thinking")
    thinks = isinstance(thinking, dict) and thinking.get("type") != "disabled"
    return quirks(model).prefill and not thinks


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
