"""Gemini's tool definitions: groups of declarations, with schemas in a dialect of its own."""

import re
from typing import Any

from ..._base.errors import InvalidInput
from ..record import Json, ToolGroup, ToolRules

_DECLARATIONS = ("functionDeclarations", "function_declarations")
_BUILT_IN = re.compile(
    r"google_?(search|maps).*|code_?execution|url_?context|file_?search|computer_?use|retrieval"
    r"|enterprise_?web_?search|mcp_?servers|(parallel|exa)_?ai_?search",
    re.IGNORECASE,
)

# Keywords of Gemini's own schema dialect that JSON Schema spells differently.
_KEYWORDS = {"any_of": "anyOf", "additional_properties": "additionalProperties"}
_KEYWORDS |= {"defs": "$defs", "ref": "$ref"}
_BOUNDS = {
    f"{end}{spelling}": f"{end}{what.title()}"
    for end in ("min", "max")
    for what in ("items", "length", "properties")
    for spelling in (f"_{what}", what.title())
}


def _read_group(tool: Json, at: int, wanted: bool) -> ToolGroup | None:
    fields = [key for key, value in tool.items() if value is not None]
    others = [key for key in fields if key not in _DECLARATIONS]
    declared = len(others) < len(fields)
    could_be_new = wanted and all(isinstance(tool[key], dict | list) for key in others)
    if not fields or not (declared or could_be_new or any(map(_BUILT_IN.fullmatch, others))):
        return None
    groups = [tool[key] for key in _DECLARATIONS if key in fields]
    if not all(isinstance(group, list) for group in groups):
        raise InvalidInput(f"tools[{at}] must hold its function declarations in a list")
    return ToolGroup([each for group in groups for each in group], ", ".join(others) or None)


def _standard_schema(function: Json, schema: Json, own: bool) -> Json:
    in_dialect = (own or schema.get("type") == "OBJECT") and function.get("parameters")
    return _json_schema(schema) if in_dialect else schema


def _json_schema(schema: Any) -> Any:
    """JSON Schema for a schema in Gemini's OpenAPI dialect."""
    if isinstance(schema, list):
        return [_json_schema(option) for option in schema]
    if not isinstance(schema, dict):
        return schema
    result: Json = {}
    for key, value in schema.items():
        key = _KEYWORDS.get(key, key)
        if value is None or key in ("nullable", "propertyOrdering", "property_ordering"):
            continue
        if key in _BOUNDS:  # 64-bit numbers are strings on Google's wire
            key = _BOUNDS[key]
            value = int(value) if isinstance(value, str) and value.isdecimal() else value
        elif key in ("properties", "$defs") and isinstance(value, dict):
            value = {name: _json_schema(member) for name, member in value.items()}
        elif key in ("items", "anyOf", "additionalProperties"):
            value = _json_schema(value)
        elif key == "$ref" and isinstance(value, str):
            value = value.replace("#/defs/", "#/$defs/")
        elif key == "type" and isinstance(value, str):
            if value == "TYPE_UNSPECIFIED":
                continue
            value = value.lower()
        result[key] = value
    return {"anyOf": [result, {"type": "null"}]} if schema.get("nullable") else result


TOOLS = ToolRules(
    write=lambda named, schema, strict: {**named, "parameters_json_schema": schema},
    allows_type=lambda kind: False,
    read_group=_read_group,
    # Some Gemini models refuse more than one group of declarations.
    write_group=lambda declarations: {"function_declarations": declarations},
    json_schema=_standard_schema,
    name=re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}"),
    unique_names=True,
    lone=True,
)
