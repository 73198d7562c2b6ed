"""Asking for an answer of bounded length, and in a JSON schema."""

from typing import Any

from .record import Json
from .registry import wire_format, wire_formats


def answer_params(format: str, model: str, schema: Json | None, most: int, given: Json) -> Json:
    """The caller's own settings win. `schema` must be closed, with every property required."""
    rules = wire_format(format).params
    params: Json = {}
    if not any(key in given for wire in wire_formats() for key in wire.params.length_keys):
        params[rules.length_key(model) or rules.length_keys[0]] = most + rules.thinking_room
    if schema is not None:
        params |= rules.ask_for_schema(schema)
    return {key: value for key, value in (params | given).items() if value is not None}


def schemas_in(params: Json) -> list[Any]:
    """The settings that may hold an answer's schema, which the provider counts as input."""
    keys = {wire.params.schema_key for wire in wire_formats()}
    return [value for key, value in params.items() if key in keys]
