"""What the tools of a request mean for its digest."""

from collections.abc import Iterator
from typing import Any

from .._settings.recipe import Recipe
from .._settings.tool_roles import ToolRole, role_of

RECALL_TOOL = "memory_recall"


def _definitions(tools: list[Any]) -> Iterator[dict[str, Any]]:
    """Each named definition, however deep its format or a namespace has put it."""
    for tool in (tool for tool in tools if isinstance(tool, dict)):
        yield from [tool] if isinstance(tool.get("name"), str) else []
        for key in ("function", "custom", "tools", "functionDeclarations", "function_declarations"):
            inner = tool.get(key)
            yield from _definitions(inner if isinstance(inner, list) else [inner])


def offers_recall(tools: list[Any]) -> bool:
    return any(tool["name"] == RECALL_TOOL for tool in _definitions(tools))


def recall_offer(tools: list[Any], recipe: Recipe) -> str:
    """How the model can get a message back. It must promise nothing that the request cannot do."""
    names = (tool["name"] for tool in _definitions(tools))
    if name := next((name for name in names if name.endswith(RECALL_TOOL)), None):
        return f"To read a message in full, call {name} with its number."
    if recipe.recall_command:
        command = recipe.recall_command.replace('"', "'")
        return f"To read a message in full, run `{command} 12` in the shell, with its number."
    return "For what is missing, look it up again or ask."


def annotated_roles(tools: list[Any]) -> dict[str, ToolRole]:
    """The roles that MCP's annotations give. A question or a to-do list keeps its finer role."""
    roles: dict[str, ToolRole] = {}
    for tool in _definitions(tools):
        hints = tool.get("annotations")
        reads = hints.get("readOnlyHint") if isinstance(hints, dict) else None
        if isinstance(reads, bool) and role_of(tool["name"], {}) in ("reads", "acts"):
            roles[tool["name"]] = "reads" if reads else "acts"
    return roles
