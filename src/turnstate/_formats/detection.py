"""Telling which format a conversation is in."""

from typing import Any

from .blocks import shape
from .messages import is_request
from .models import family

_CHAT_KEYS = frozenset(
    {"tool_calls", "tool_call_id", "function_call", "reasoning_content", "reasoning_details"}
)
_CHAT_SETTINGS = frozenset({"max_completion_tokens", "n", "response_format", "stream_options"})
_ANTHROPIC_SETTINGS = frozenset({"system", "stop_sequences", "output_config", "anthropic_version"})


def detect(data: Any) -> str:
    """The format of a message, a list of them or a request; "openai-chat" if nothing tells."""
    body = data if isinstance(data, dict) and is_request(data) else None
    if body is not None and "messages" not in body:
        return "gemini" if "contents" in body else "openai-responses"
    history = data if body is None else body["messages"]
    items = history if isinstance(history, list) else [history]
    messages = [item for item in items if isinstance(item, dict)]
    if body is not None and body.get("system") is not None:
        return "anthropic"
    for message in messages:
        if found := _shown_by(message):
            return found
    if messages and messages[0].get("role") in ("system", "developer"):
        return "openai-chat"
    if body is not None and (found := _shown_by_settings(body)):
        return found
    # Gateways take Anthropic's cache marks in chat messages too, so these count for least.
    blocks = (block for message in messages for block in _blocks(message))
    marked = any("cache_control" in block or block.get("citations") for block in blocks)
    return "anthropic" if marked else "openai-chat"


def _blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content")
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _shown_by(message: dict[str, Any]) -> str | None:
    role, kind = message.get("role"), message.get("type")
    if "parts" in message or role == "model":
        return "gemini"
    if role in ("tool", "function") or not _CHAT_KEYS.isdisjoint(message):
        return "openai-chat"
    if "stop_reason" in message:
        return "anthropic"
    if kind is not None and (role is None or "content" not in message):
        return "openai-responses"
    for block in _blocks(message):
        if (found := shape(block)) and found != "gemini":
            return found
    if kind == "message" and not any(block.get("type") == "text" for block in _blocks(message)):
        return "openai-responses"
    return None


def _shown_by_settings(body: dict[str, Any]) -> str | None:
    tools = body.get("tools")
    for tool in tools if isinstance(tools, list) else ():
        if isinstance(tool, dict) and ("function" in tool or "name" in tool):
            return "openai-chat" if "function" in tool else "anthropic"
    if not _CHAT_SETTINGS.isdisjoint(body):
        return "openai-chat"
    model = body.get("model")
    claude = isinstance(model, str) and "/" not in model and family(model) == "claude"
    if not _ANTHROPIC_SETTINGS.isdisjoint(body) or (claude and "max_tokens" in body):
        return "anthropic"
    return None
