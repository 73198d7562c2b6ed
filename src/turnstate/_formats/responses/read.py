"""Reading Responses items."""

from typing import Any

from ..._base.errors import InvalidInput
from ..._events.kinds import Role
from ..blocks import Content, read_block, read_content, read_output
from ..parts import Message, Opaque, Part, Reasoning, Result, Text, ToolCall
from ..paths import without
from ..ties import HISTORY, settings_in
from ..values import as_text, given, maybe, need, role_of, string

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
CALLS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "tool_search_call": "arguments",
    "computer_call": "action",
    "shell_call": "action",
    "local_shell_call": "action",
    "apply_patch_call": "operation",
    "video_read_call": "",
    "video_metadata_call": "",
}
"""Calls that the application answers, and the field that holds each one's arguments. Those with no
such field have their arguments beside `_ENVELOPE`."""
_ENVELOPE = ("type", "id", "call_id", "status", "execution")
OUTPUTS = {
    "function_call_output": "output",
    "custom_tool_call_output": "output",
    "tool_search_output": "tools",
    "computer_call_output": "output",
    "shell_call_output": "output",
    "local_shell_call_output": "output",
    "apply_patch_call_output": "output",
    "video_read_call_output": "output",
    "video_metadata_call_output": "output",
}
_STRUCTURED = ("tool_search_output", "computer_call_output", "shell_call_output")
_FROM_USER = ("mcp_approval_response", "compaction_trigger")
_TRACES = (
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
    "mcp_list_tools",
)
"""Items that are not valid without their id."""
_REFERRED_TO = ("mcp_approval_request", "item_reference")


def _on_server(item: dict[str, Any]) -> bool:
    return item["type"].startswith(("tool_search", "video_")) and item.get("execution") != "client"


def _delivered(item: dict[str, Any]) -> bool:
    """A task or a report from another of the client's agents. A hosted one is part of a reply."""
    content = item.get("content")
    return (
        item.get("type") == "agent_message"
        and not item.get("agent")
        and isinstance(content, list)
        and any(isinstance(block, dict) and block.get("type") == "input_text" for block in content)
    )


def read(role: Role, items: list[Any]) -> tuple[Part, ...]:
    if role == "tool":
        return (_result(items[0]),)
    parts: list[Part] = []
    for i, item in enumerate(items):
        kind = item.get("type")
        if kind is None and "role" not in item and "instructions" in item:
            parts.append(Text(need(item["instructions"], str, "instructions"), (i, "instructions")))
        elif kind == "message" or (kind is None and "role" in item):
            parts += read_content(item.get("content"), (i, "content"))
        elif role == "user" and _delivered(item):
            parts += read_content(item["content"], (i, "content"))
        elif kind == "reasoning":
            parts.append(_reasoning(item, i))
        elif kind in CALLS and not _on_server(item) and not _answered(item, items):
            parts.append(_call(item, i))
        else:
            parts.append(Opaque(kind or "item_reference", item, (i,)))
    return tuple(parts)


def _answered(call: dict[str, Any], items: list[Any]) -> bool:
    """A hosted shell's call comes with its output, in the same response."""
    return call["type"] == "shell_call" and any(
        item.get("type") == "shell_call_output" and item.get("call_id") == call.get("call_id")
        for item in items
    )


def _reasoning(item: dict[str, Any], i: int) -> Reasoning:
    blocks = [b for key in ("summary", "content") for b in maybe(item.get(key), list, key) or ()]
    words = [string(block.get("text")) for block in blocks if isinstance(block, dict)]
    sealed = len(string(item.get("encrypted_content")) or "")
    return Reasoning("\n".join(filter(None, words)), sealed, (i,))


def _call(item: dict[str, Any], i: int) -> ToolCall:
    kind = item["type"]
    key = "actions" if kind == "computer_call" and item.get("actions") else CALLS[kind]
    named = kind in ("function_call", "custom_tool_call")
    name = need(item.get("name"), str, "a tool's name") if named else kind.removesuffix("_call")
    value: Any = item.get(key) if key else {k: v for k, v in item.items() if k not in _ENVELOPE}
    parsed = not isinstance(value, str)
    text = as_text({} if value is None else value) if parsed else value
    call_id = maybe(item.get("call_id"), str, "call_id") or None
    paths = (i, "call_id"), (i, "name") if named else (), (i, key) if key else (i,)
    sort = "function" if kind == "function_call" else kind
    origin = given(item, namespace=str, caller=dict)
    return ToolCall(call_id, name, text or "", (i,), *paths, parsed, sort, origin=origin)


def _result(item: dict[str, Any]) -> Result:
    kind = item["type"]
    id_key = "id" if kind == "local_shell_call_output" and "call_id" not in item else "call_id"
    call_id = maybe(item.get(id_key), str, id_key) or None
    at, value = (0, OUTPUTS[kind]), item.get(OUTPUTS[kind])
    parts: tuple[Content, ...]
    if kind == "computer_call_output":
        parts = (read_block(value, at),)
    elif kind.startswith("video_") and isinstance(value, dict):
        parts = (Opaque(kind, value, at),)
    elif kind in _STRUCTURED:
        parts = (Text(as_text(value), at, parsed=True),)
    else:
        parts = read_output(value, at)
    error = item.get("status") == "failed"
    inside = () if kind in _STRUCTURED else at
    return Result(call_id, string(item.get("name")), parts, error, (0,), (0, id_key), inside)


def divide(item: dict[str, Any]) -> list[tuple[Role, Any]]:
    kind = maybe(item.get("type"), str, "the type")
    if kind in OUTPUTS and not _on_server(item):
        return [("tool", item)]
    if item.get("tool_calls"):
        raise InvalidInput("tool_calls belongs to the format 'openai-chat'")
    if kind in CALLS or kind == "reasoning":
        return [("assistant", item)]
    if kind == "additional_tools" and string(item.get("role")) not in ROLES:
        return [("assistant", item)]  # In a response it can have roles that no message has.
    if kind == "message" or "role" in item or (kind is None and "id" not in item):
        return [(role_of(item, ROLES), item)]
    if kind == "configuration_update":
        return [("system", item)]
    return [("user" if kind in _FROM_USER or _delivered(item) else "assistant", item)]


def pins(message: Message) -> list[str]:
    """A compaction, and the items that change the settings or the tools from there on."""
    found = []
    for part in message.parts:
        if type(part) is not Opaque:
            continue
        if part.name == "compaction":
            found.append(HISTORY)
        elif part.name in ("configuration_update", "additional_tools"):
            for key, value in part.block.items():
                if isinstance(value, list):  # Changes to the tools add up.
                    found.append(as_text(value))
                elif key not in ("type", "id", "role"):
                    found += settings_in(value, key)
    return found


def instructions(body: dict[str, Any]) -> Any:
    text = body.get("instructions")
    return None if text is None else {"instructions": text}


def add_text(role: Role, items: list[Any], text: str) -> list[Any]:
    # In front, where it cannot come between reasoning and the item that has to follow it.
    return [{"role": role, "content": text}, *items]


def unlinked(items: list[Any]) -> list[Any]:
    """What is left of a response without its reasoning, which the server would look for by id."""
    return [
        item if item.get("type", "message") in _REFERRED_TO else without(item, "id")
        for item in items
        if item.get("type") != "reasoning" and item.get("type") not in _TRACES
    ]


def drop_emptied(items: list[Any], edited: set[int]) -> list[Any]:
    """Reasoning cannot stay without the item that it led to."""
    hollow = {i for i in edited if not items[i].get("content")}
    orphans = any(i and items[i - 1].get("type") == "reasoning" for i in hollow)
    items = [item for i, item in enumerate(items) if i not in hollow]
    return unlinked(items) if orphans else items


def expand(history: Any) -> Any:
    return [{"role": "user", "content": history}] if isinstance(history, str) else history


def text_block(role: Role, text: str) -> dict[str, Any]:
    return {"type": "output_text" if role == "assistant" else "input_text", "text": text}
