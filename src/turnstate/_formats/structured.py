"""Asking for an answer of bounded length, and in a JSON schema, as each format spells it."""

from typing import Any

from .models import served_by_openai

_LIMITS = {
    "openai-chat": "max_tokens",
    "local-chat": "max_tokens",
    "openai-responses": "max_output_tokens",
    "anthropic": "max_tokens",
    "gemini": "max_output_tokens",
}
_ANY_LIMIT = {*_LIMITS.values(), "max_completion_tokens", "maxOutputTokens"}
_THINKING_ROOM = 4_000


def answer_params(
    format: str, model: str, schema: dict[str, Any] | None, most: int, given: dict[str, Any]
) -> dict[str, Any]:
    """The caller's own settings win. `schema` must be closed, with every property required."""
    params: dict[str, Any] = {}
    if not _ANY_LIMIT & given.keys():
        chat = format == "openai-chat" and served_by_openai(model)
        # A hosted model's reasoning counts against the limit too.
        room = most if format == "local-chat" else most + _THINKING_ROOM
        params["max_completion_tokens" if chat else _LIMITS[format]] = room
    if schema is not None:
        params |= _schema(format, schema)
    return {key: value for key, value in (params | given).items() if value is not None}


def _schema(format: str, schema: dict[str, Any]) -> dict[str, Any]:
    named = {"name": "answer", "schema": schema, "strict": True}
    if format == "openai-responses":
        return {"text": {"format": {"type": "json_schema", **named}}}
    if format == "anthropic":
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
    if format == "gemini":
        return {"response_mime_type": "application/json", "response_json_schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": named}}
