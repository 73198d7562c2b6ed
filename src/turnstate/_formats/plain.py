"""Content that came from no provider: a string, or whatever a tool returned."""

from typing import Any

from .._events.kinds import Role
from .blocks import Content, recognise
from .parts import Part, Result, Text
from .values import as_text

_CONTENT = (0, "content")


def read(role: Role, items: list[Any]) -> tuple[Part, ...]:
    if not items:
        return ()
    item = items[0]
    content = item.get("content")
    parts: tuple[Content, ...]
    if isinstance(content, str):
        parts = (Text(content, _CONTENT),)
    else:
        parts = recognise(content, _CONTENT) or (Text(as_text(content), _CONTENT, parsed=True),)
    if role != "tool":
        return parts
    call_id, error = item.get("call_id"), bool(item.get("error"))
    return (Result(call_id, item.get("name"), parts, error, (0,), (0, "call_id"), _CONTENT),)


def result(call_id: str | None, name: str | None, content: Any, error: bool) -> list[Any]:
    item = {"call_id": call_id, "content": content}
    if call_id is None and name is not None:  # Then only the name says which call it answers.
        item["name"] = name
    if error:
        item["error"] = True
    return [item]
