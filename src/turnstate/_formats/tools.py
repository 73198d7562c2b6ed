"""Tool definitions, from any format's shape to the one that a request needs."""

from typing import Any

from .._base.errors import CannotCarry, InvalidInput
from .record import Json, ToolGroup, WireFormat
from .registry import by_rank, wire_format

_SCHEMAS = (
    "parameters",
    "input_schema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "inputSchema",
)


def convert_tools(format: str, tools: list[Any]) -> list[Any]:
    """`tools` in the shape of `format`. Those already in it are passed on as the same objects."""
    target = wire_format(format)
    if not isinstance(tools, list):
        raise InvalidInput(f"tools must be a list of definitions, not {type(tools).__name__}")
    wires = [wire for wire in by_rank() if not wire.variant_of] if tools else []
    converted: list[Any] = []
    grouped: list[Json] = []
    names: set[str] = set()
    for at, tool in enumerate(tools):
        source, (functions, built_in) = _classify(tool, at, target, wires)
        own = source is not None and source.shape == target.shape
        if built_in is not None and not own:
            owner = f"built into {source.name}" if source else "not a function"
            raise CannotCarry(
                f"tools[{at}] ({built_in:.80}) is {owner}, so {format} cannot carry it"
            )
        for function in functions:
            _check(function, at, target, names)
        if own:
            converted.append(tool)
            continue
        written = [_write(function, source, target, wires) for function in functions]
        if target.tools.write_group is None:
            converted += written
        else:
            if written and not grouped:
                converted.append(target.tools.write_group(grouped))
            grouped += written
    return converted


def _classify(
    tool: Any, at: int, target: WireFormat, wires: list[WireFormat]
) -> tuple[WireFormat | None, ToolGroup]:
    """The format that a definition is written for, if that can be told, and what it defines."""
    if not isinstance(tool, dict):
        raise InvalidInput(f"tools[{at}] must be an object, not {type(tool).__name__}")
    kind = tool.get("type")
    if kind is not None and not isinstance(kind, str):
        raise InvalidInput(f"tools[{at}] has a type that is not a string")
    for wire in wires:
        if functions := wire.tools.function(tool):
            return wire, ToolGroup(functions)
    if kind is not None:
        # A new kind is taken to be the target's own, if the target's tools can look like this.
        likely = target if target.tools.allows_type(kind) else None
        owner = next((wire for wire in wires if wire.tools.built_in(tool, kind)), likely)
        return owner, ToolGroup([], kind)
    if "name" in tool:
        return None, ToolGroup([tool])
    for wire in wires:
        if group := wire.tools.read_group(tool, at, wire.shape == target.shape):
            return wire, group
    raise InvalidInput(f"tools[{at}] is not a tool definition: it has no name and no type")


def _check(function: Any, at: int, target: WireFormat, names: set[str]) -> None:
    name = function.get("name") if isinstance(function, dict) else None
    if not isinstance(name, str):
        raise InvalidInput(f"tools[{at}] defines a function that has no name")
    format, rule = target.name, target.tools.name
    if not rule.fullmatch(name):
        raise InvalidInput(f"tools[{at}] is named {name!r:.140}; {format} needs {rule.pattern}")
    if name in names and target.tools.unique_names:
        raise InvalidInput(f"tools[{at}] repeats the name {name!r}, which {format} refuses")
    names.add(name)
    if not isinstance(function.get("description"), str | None):
        raise InvalidInput(f"tools[{at}] ({name}) has a description that is not a string")
    if not isinstance(_schema(function), dict | None):
        raise InvalidInput(f"tools[{at}] ({name}) has parameters that are not a schema object")


def _schema(function: Json) -> Any:
    for key in _SCHEMAS:
        if (schema := function.get(key)) is not None:
            return schema
    return None


def _write(
    function: Json, source: WireFormat | None, target: WireFormat, wires: list[WireFormat]
) -> Json:
    schema = _schema(function) or {"properties": {}}
    for wire in [source] if source else wires:
        schema = wire.tools.json_schema(function, schema, source is not None)
    if "type" not in schema:
        schema = {"type": "object", **schema}
    named = {"name": function["name"]}
    if function.get("description"):
        named["description"] = function["description"]
    # Each provider allows different schemas in strict mode, so the flag stays with its provider.
    strict = (source is None or source.tools.strict) and function.get("strict") is True
    return target.tools.write(named, schema, strict)
