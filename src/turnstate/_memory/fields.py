"""A JSON schema's fields, put briefly for a model that is to fill them in."""

from collections.abc import Collection
from typing import Any, NamedTuple

_DEEPEST = 4


class Field(NamedTuple):
    line: str
    text: bool
    """Its value is a string, and not JSON to be parsed."""
    choices: frozenset[str]


def describe_fields(schema: dict[str, Any], without: Collection[str]) -> dict[str, Field]:
    fields = {}
    for name, spec in _resolved(schema, schema).get("properties", {}).items():
        if name not in without:
            choices: set[str] = set()
            shape = _shape(spec, schema, choices, _DEEPEST)
            about = f": {spec['description']}" if spec.get("description") else ""
            kinds = {_resolved(s, schema).get("type") for s in spec.get("anyOf", [spec])} - {"null"}
            fields[name] = Field(
                f"- {name} ({shape}){about}", kinds == {"string"}, frozenset(choices)
            )
    return fields


def _resolved(spec: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    return root["$defs"][spec["$ref"].rpartition("/")[2]] if "$ref" in spec else spec


def _shape(spec: Any, root: dict[str, Any], choices: set[str], room: int) -> str:
    if not isinstance(spec, dict) or not room:
        return "any"
    spec = _resolved(spec, root)
    if options := spec.get("enum") or ([spec["const"]] if "const" in spec else None):
        choices.update(map(str, options))
        return "one of " + " | ".join(map(str, options))
    if "anyOf" in spec:
        some = (option for option in spec["anyOf"] if option.get("type") != "null")
        return " or ".join(_shape(option, root, choices, room - 1) for option in some)
    if spec.get("type") == "array":
        return f"JSON list of {_shape(spec.get('items'), root, choices, room - 1)}"
    if spec.get("type") == "object":
        keys = spec.get("properties") or {"any key": spec.get("additionalProperties")}
        inner = (f"{key}: {_shape(item, root, choices, room - 1)}" for key, item in keys.items())
        return f"JSON object with {', '.join(inner)}"
    return str(spec.get("format") or spec.get("type", "any"))
