"""Reading Chat Completions messages."""

from typing import Any

from ..._base.data import strings
from ..._events.kinds import Role
from ..blocks import read_content, read_output
from ..parts import Opaque, Part, Path, Reasoning, Result, Text, ToolCall
from ..values import as_text, maybe, need, role_of, string

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
LEGACY = "legacy"
"""The kind of a `function_call`, which has no id and is answered in the role "function"."""

_CONTENT = (0, "content")
_REASONING = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks")


def read(role: Role, items: list[Any]) -> tuple[Part, ...]:
    if not items:
        return ()
    item = items[0]
    if role == "tool":
        call_id = maybe(item.get("tool_call_id"), str, "tool_call_id") or None
        output = read_output(item.get("content"), _CONTENT)
        name = string(item.get("name"))
        return (Result(call_id, name, output, False, (0,), (0, "tool_call_id"), _CONTENT),)
    content = read_content(item.get("content"), _CONTENT)
    if role != "assistant":
        return content
    parts: list[Part] = [
        _reasoning(item[key], (0, key)) for key in _REASONING if item.get(key) is not None
    ]
    for part in content:
        if isinstance(part, Opaque) and part.name == "thinking":
            parts.append(_reasoning([part.block], part.at))
        else:
            parts.append(part)
    if refusal := string(item.get("refusal")):
        parts.append(Text(refusal, (0, "refusal"), (0, "refusal")))
    if item.get("audio"):
        parts.append(Opaque("audio", item["audio"], (0, "audio")))
    for n, call in enumerate(maybe(item.get("tool_calls"), list, "tool_calls") or ()):
        parts.append(_call(need(call, dict, "a tool call"), (0, "tool_calls", n)))
    # Some providers fill this field with blanks when there is no call.
    if (legacy := item.get("function_call")) and legacy != {"name": "", "arguments": ""}:
        parts.append(_function(legacy, None, (0,), "function_call", LEGACY))
    return tuple(parts)


def _reasoning(value: Any, at: Path) -> Reasoning:
    if not isinstance(value, list):
        return Reasoning("\n".join(strings(value)), at=at)
    details = [detail for detail in value if isinstance(detail, dict)]
    words = strings([d.get(key) for d in details for key in ("text", "summary", "thinking")])
    sealed = strings([d.get(key) for d in details for key in ("data", "signature")])
    return Reasoning("\n".join(words), sum(map(len, sealed)), at)


def _call(call: dict[str, Any], at: Path) -> ToolCall:
    call_id = maybe(call.get("id"), str, "a tool call's id") or None
    kind = "custom" if call.get("type") == "custom" else "function"
    return _function(call.get(kind), call_id, at, kind, kind)


def _function(function: Any, call_id: str | None, at: Path, key: str, kind: str) -> ToolCall:
    name = need(need(function, dict, f"a tool call's {key}").get("name"), str, "a tool's name")
    field = "input" if kind == "custom" else "arguments"
    arguments = function.get(field)
    parsed = not isinstance(arguments, str)
    if parsed:
        arguments = "{}" if arguments is None else as_text(arguments)
    paths = (*at, "id"), (*at, key, "name"), (*at, key, field)
    return ToolCall(call_id, name, arguments, at, *paths, parsed, kind)


def divide(item: dict[str, Any]) -> list[tuple[Role, Any]]:
    return [(role_of(item, ROLES), item)]


def add_text(role: Role, items: list[Any], text: str) -> list[Any]:
    item = items[0] if items else {"role": role}
    content = item.get("content")
    blocks = content if isinstance(content, list) else None
    return [{**item, "content": [*blocks, {"type": "text", "text": text}] if blocks else text}]
