"""What a LangChain model request is aimed at. No provider's package is imported to find out."""

import re
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain.agents.structured_output import AutoStrategy, ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ..translation import ANTHROPIC, CHAT, GEMINI, RESPONSES
from ..translation.exchange import Target
from .inward import format_of

_RESPONSES_SETTINGS = ("context_management", "include", "reasoning", "text", "truncation")
_RESPONSES_MODELS = re.compile(r"gpt-5[.\d]*-(pro|sol)|.*codex")
_PARAMS = {
    CHAT: ("prompt_cache_key",),
    RESPONSES: ("prompt_cache_key", "store", "previous_response_id", "conversation"),
    ANTHROPIC: ("max_tokens", "cache_control"),
    GEMINI: ("cached_content",),
}
"""Settings that change what is assembled, or that are refused for getting past the log."""


def target(request: ModelRequest[Any]) -> Target:
    model = request.model
    classes = {kind.__name__ for kind in type(model).__mro__}
    names = (getattr(model, key, None) for key in ("model_name", "model", "model_id"))
    name = next((n for n in names if n and isinstance(n, str)), type(model).__name__)
    openai = "BaseChatOpenAI" in classes
    if "ChatAnthropic" in classes:
        format = ANTHROPIC
    elif "ChatGoogleGenerativeAI" in classes:
        format = GEMINI
    else:
        format = RESPONSES if openai and _uses_responses(request, name) else CHAT
    tools = [_definition(tool) for tool in request.tools]
    if format == CHAT:  # Another provider's own tools have no definition in this format.
        tools = [tool for tool in tools if tool.keys() & {"function", "parameters", "input_schema"}]
    output_tools, schema = _output(request)
    return Target(
        format=format,
        model=name,
        tools=tools + output_tools,
        schema=schema,
        params={key: _setting(request, key) for key in _PARAMS[format]},
        cache=openai or format == ANTHROPIC,
    )


def _setting(request: ModelRequest[Any], key: str) -> Any:
    given = {**(getattr(request.model, "model_kwargs", None) or {}), **request.model_settings}
    return given.get(key, getattr(request.model, key, None))


def _uses_responses(request: ModelRequest[Any], name: str) -> bool:
    """ChatOpenAI does not tell. If a rule of its own is missing here, its first reply shows it."""
    if isinstance(chosen := _setting(request, "use_responses_api"), bool):
        return chosen
    latest = next((m for m in reversed(request.messages) if isinstance(m, AIMessage)), None)
    kinds = {tool.get("type", "function") for tool in map(_definition, request.tools)}
    return bool(
        any(_setting(request, key) is not None for key in _RESPONSES_SETTINGS)
        or _setting(request, "output_version") == "responses/v1"
        or _setting(request, "use_previous_response_id")
        or _setting(request, "previous_response_id")
        or _RESPONSES_MODELS.match(name)
        or (kinds and name.startswith("gpt-6"))
        or kinds - {"function"}
        or (latest and format_of(latest) == RESPONSES)
    )


def _definition(tool: BaseTool | dict[str, Any]) -> dict[str, Any]:
    return tool if isinstance(tool, dict) else convert_to_openai_tool(tool)


def _output(request: ModelRequest[Any]) -> tuple[list[Any], dict[str, Any] | None]:
    """The tools or the schema that structured output adds. Either way it is counted."""
    strategy: Any = request.response_format
    if strategy is None:
        return [], None
    if not isinstance(strategy, ToolStrategy | ProviderStrategy):
        schema = strategy.schema if isinstance(strategy, AutoStrategy) else strategy
        native = (request.model.profile or {}).get("structured_output")
        strategy = ProviderStrategy(schema) if native else ToolStrategy(schema)
    if isinstance(strategy, ProviderStrategy):
        return [], strategy.schema_spec.json_schema
    return [
        convert_to_openai_tool(
            {**spec.json_schema, "title": spec.name, "description": spec.description}
        )
        for spec in strategy.schema_specs
    ], None
