"""JSON values inside messages: checking their types, and moving between values and text."""

import json
from typing import Any, TypeVar

from .._base.data import is_too_deep, loads
from .._base.errors import InvalidInput
from .._events.kinds import Role

T = TypeVar("T")

_NAMES: dict[type, str] = {
    str: "a string",
    dict: "an object",
    list: "a list",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    type(None): "missing",
}

as_text = json.JSONEncoder(ensure_ascii=False).encode


def wrong(what: str, value: Any, wanted: str) -> InvalidInput:
    found = _NAMES.get(type(value), type(value).__name__)
    return InvalidInput(f"{what} is {found}; it must be {wanted}")


def need(value: Any, kind: type[T], what: str) -> T:
    if isinstance(value, kind):
        return value
    raise wrong(what, value, _NAMES[kind])


def maybe(value: Any, kind: type[T], what: str) -> T | None:
    return None if value is None else need(value, kind, what)


def string(value: Any) -> str | None:
    """`value` if it is a string with something in it."""
    return value if isinstance(value, str) and value else None


def blank(text: str) -> bool:
    return not text or text.isspace()


def parse(text: str) -> Any:
    """The value that `text` spells, or None if it spells none that could be stored and sent."""
    try:
        value = loads(text)
        return None if is_too_deep(text) else value
    except (ValueError, RecursionError):
        return None


def as_object(arguments: str) -> dict[str, Any]:
    """A call's arguments for a format that takes only an object. Broken ones are kept as text."""
    value = parse(arguments)
    if isinstance(value, dict):
        return value
    return {} if blank(arguments) else {"arguments": arguments}


def role_of(item: dict[str, Any], roles: dict[str, Role]) -> Role:
    if "role" not in item and ("choices" in item or "candidates" in item):
        raise InvalidInput("the role is missing; if this is a response, add only its messages")
    name = need(item.get("role"), str, "the role")
    if name not in roles:
        raise InvalidInput(f"the role is {name[:40]!r}; this format has {', '.join(roles)}")
    return roles[name]


def given(item: dict[str, Any], **kinds: type) -> dict[str, Any] | None:
    """Those of the named fields that the item has, each of its kind. None if it has none."""
    found = {key: item[key] for key, kind in kinds.items() if isinstance(item.get(key), kind)}
    return found or None
