"""How much of a request's tools the model is shown from the start."""

from typing import Any

_CLAUDE_PREAMBLE = 500


def preamble(model: str) -> int:
    """The tokens of the provider's own instructions on calling tools, sent whenever there are any.

    It goes by the model, because gateways serve Claude in other formats with the same preamble.
    """
    return _CLAUDE_PREAMBLE if "claude" in model.lower() else 0


def deferred(tools: list[Any]) -> dict[str, Any]:
    """The definitions, by name, that stay out of the context until a message refers to them."""
    return {str(tool.get("name")): tool for tool in tools if _is_deferred(tool)}


def shown(tools: list[Any], *, nested: bool = False) -> list[Any]:
    """The definitions without what is deferred."""
    kept = []
    for tool in tools:
        if not _is_deferred(tool):
            inner = tool.get("tools") if isinstance(tool, dict) else None
            group = isinstance(inner, list)
            kept.append({**tool, "tools": shown(inner or [], nested=True)} if group else tool)
        elif not nested and "input_schema" not in tool:
            # OpenAI still lists it, and holds back only the parameters.
            kept.append({key: tool[key] for key in tool if key not in ("parameters", "tools")})
    return kept


def _is_deferred(tool: Any) -> bool:
    return isinstance(tool, dict) and tool.get("defer_loading") is True
