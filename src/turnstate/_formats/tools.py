"""Tool definitions, from any format's shape to the one that a request needs."""

import re
from typing import Any, NamedTuple

from .._base.errors import CannotCarry, InvalidInput
from .messages import check_format

_Json = dict[str, Any]

_CHAT, _RESPONSES, _ANTHROPIC, _GEMINI = "openai-chat", "openai-responses", "anthropic", "gemini"
_SHAPES = {shape: shape for shape in (_CHAT, _RESPONSES, _ANTHROPIC, _GEMINI)} | {
    "local-chat": _CHAT
}
_NAMES = {
    _CHAT: re.compile(r"[A-Za-z0-9_-]{1,64}"),
    _RESPONSES: re.compile(r"[A-Za-z0-9_-]{1,128}"),
    _ANTHROPIC: re.compile(r"[A-Za-z0-9_-]{1,128}"),
    _GEMINI: re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}"),
}
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_SCHEMAS = (
    "parameters",
    "input_schema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "inputSchema",
)

_ANTHROPIC_BUILT_IN = re.compile(r".+_20\d{6}|mcp_toolset.*|tool_search_tool_.+")
_RESPONSES_BUILT_IN = re.compile(
    r"web_search(_preview)?(_\d{4}_\d\d_\d\d)?|file_search|tool_search|code_interpreter|mcp"
    r"|computer(_use_preview)?|image_generation|(local_)?shell|apply_patch|namespace|custom"
    r"|programmatic_tool_calling|clock|video_read"
)
_GEMINI_BUILT_IN = re.compile(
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


class _Kind(NamedTuple):
    shape: str | None
    """The format that it is written for; None where that cannot be told."""
    functions: list[Any]
    built_in: str | None = None


def convert_tools(format: str, tools: list[Any]) -> list[Any]:
    """`tools` in the shape of `format`. Those already in it are passed on as the same objects."""
    check_format(format)
    target = _SHAPES[format]
    if not isinstance(tools, list):
        raise InvalidInput(f"tools must be a list of definitions, not {type(tools).__name__}")
    converted: list[Any] = []
    declarations: list[_Json] = []
    names: set[str] = set()
    for at, tool in enumerate(tools):
        shape, functions, built_in = _classify(tool, at, target)
        if built_in is not None and shape != target:
            owner = f"built into {shape}" if shape else "not a function"
            raise CannotCarry(
                f"tools[{at}] ({built_in:.80}) is {owner}, so {format} cannot carry it"
            )
        for function in functions:
            _check(function, at, format, names)
        if shape == target:
            converted.append(tool)
        elif target == _GEMINI:
            # Some Gemini models refuse more than one group of declarations.
            if functions and not declarations:
                converted.append({"function_declarations": declarations})
            declarations += [_write(function, shape, target) for function in functions]
        else:
            converted += [_write(function, shape, target) for function in functions]
    return converted


def _classify(tool: Any, at: int, target: str) -> _Kind:
    if not isinstance(tool, dict):
        raise InvalidInput(f"tools[{at}] must be an object, not {type(tool).__name__}")
    kind = tool.get("type")
    if kind is not None and not isinstance(kind, str):
        raise InvalidInput(f"tools[{at}] has a type that is not a string")
    if kind in (None, "function") and "function" in tool:
        return _Kind(_CHAT, [tool["function"]])
    if kind == "function":
        return _Kind(_RESPONSES, [tool])
    if kind in (None, "custom") and "input_schema" in tool:
        return _Kind(_ANTHROPIC, [tool])
    if kind is not None:
        return _Kind(_owner(tool, kind, target), [], kind)
    if "name" in tool:
        return _Kind(None, [tool])
    fields = [key for key, value in tool.items() if value is not None]
    others = [key for key in fields if key not in _DECLARATIONS]
    declared = len(others) < len(fields)
    could_be_new = target == _GEMINI and all(isinstance(tool[key], dict | list) for key in others)
    if not fields or not (declared or could_be_new or any(map(_GEMINI_BUILT_IN.fullmatch, others))):
        raise InvalidInput(f"tools[{at}] is not a tool definition: it has no name and no type")
    groups = [tool[key] for key in _DECLARATIONS if key in fields]
    if not all(isinstance(group, list) for group in groups):
        raise InvalidInput(f"tools[{at}] must hold its function declarations in a list")
    return _Kind(_GEMINI, [each for group in groups for each in group], ", ".join(others) or None)


def _owner(tool: _Json, kind: str, target: str) -> str | None:
    """The format of a tool that has a type and is not a function."""
    if kind in tool:  # only Chat Completions nests a tool's settings under the name of its type
        return _CHAT
    if _ANTHROPIC_BUILT_IN.fullmatch(kind):
        return _ANTHROPIC
    if _RESPONSES_BUILT_IN.fullmatch(kind):
        return _RESPONSES
    # A new kind is taken to be the target's own, if the target's tools can look like this.
    if target == _GEMINI or (target == _ANTHROPIC and ":" in kind):
        return None
    return target


def _check(function: Any, at: int, format: str, names: set[str]) -> None:
    name = function.get("name") if isinstance(function, dict) else None
    if not isinstance(name, str):
        raise InvalidInput(f"tools[{at}] defines a function that has no name")
    rule = _NAMES[_SHAPES[format]]
    if not rule.fullmatch(name):
        raise InvalidInput(f"tools[{at}] is named {name!r:.140}; {format} needs {rule.pattern}")
    if name in names and format in (_ANTHROPIC, _GEMINI):
        raise InvalidInput(f"tools[{at}] repeats the name {name!r}, which {format} refuses")
    names.add(name)
    if not isinstance(function.get("description"), str | None):
        raise InvalidInput(f"tools[{at}] ({name}) has a description that is not a string")
    if not isinstance(_schema(function), dict | None):
        raise InvalidInput(f"tools[{at}] ({name}) has parameters that are not a schema object")


def _schema(function: _Json) -> Any:
    for key in _SCHEMAS:
        if (schema := function.get(key)) is not None:
            return schema
    return None


def _write(function: _Json, shape: str | None, target: str) -> _Json:
    schema = _schema(function) or {"properties": {}}
    in_dialect = shape == _GEMINI or (shape is None and schema.get("type") == "OBJECT")
    if in_dialect and function.get("parameters"):
        schema = _json_schema(schema)
    if "type" not in schema:
        schema = {"type": "object", **schema}
    written = {"name": function["name"]}
    if function.get("description"):
        written["description"] = function["description"]
    if target == _ANTHROPIC:
        return {**written, "input_schema": schema}
    if target == _GEMINI:
        return {**written, "parameters_json_schema": schema}
    # Each provider allows different schemas in strict mode, so the flag stays with its provider.
    strict = shape in (_CHAT, _RESPONSES, None) and function.get("strict") is True
    written["parameters"] = schema
    if target == _RESPONSES:  # which is strict unless told otherwise
        return {"type": "function", **written, "strict": strict}
    return {"type": "function", "function": {**written, "strict": True} if strict else written}


def _json_schema(schema: Any) -> Any:
    """JSON Schema for a schema in Gemini's OpenAPI dialect."""
    if isinstance(schema, list):
        return [_json_schema(option) for option in schema]
    if not isinstance(schema, dict):
        return schema
    result: _Json = {}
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
