"""Reading Anthropic messages."""

from typing import Any

from ..._base.errors import InvalidInput
from ..._events.kinds import Role
from ..blocks import read_block, read_content
from ..parts import Message, Opaque, Part, Path, Reasoning, Result, ToolCall
from ..paths import without
from ..ties import HISTORY, settings_in
from ..values import as_text, given, maybe, need, role_of, string

ROLES: dict[str, Role] = {"system": "system", "user": "user", "assistant": "assistant"}
THINKING = ("thinking", "redacted_thinking")
REJECTED = ("refusal", "schema_enforcement_failed")
"""The stop reasons after which none of a reply's calls may be run."""


def read(role: Role, items: list[Any]) -> tuple[Part, ...]:
    if not items:
        return ()
    content = items[0].get("content")
    config = items[0].get("output_config") if role == "system" else None
    controls = [Opaque("output_config", config, (0, "output_config"))] if config else []
    if not isinstance(content, list):
        return (*read_content(content, (0, "content")), *controls)
    parts = [_part(role, block, (0, "content", n)) for n, block in enumerate(content)]
    # These calls were withdrawn. The log keeps them, but nobody runs them or answers them.
    for n in range(
        len(parts) if items[0].get("stop_reason") in REJECTED else last_fallback(content)
    ):
        if type(parts[n]) is ToolCall:
            parts[n] = Opaque("tool_use", content[n], (0, "content", n))
    return (*parts, *controls)


def last_fallback(blocks: list[Any]) -> int:
    """The index at which the model that finished the reply took it over from one that declined."""
    return max((n for n, block in enumerate(blocks) if block.get("type") == "fallback"), default=0)


def has_signed_compaction(message: Message) -> bool:
    blocks = (p.block for p in message.parts if type(p) is Opaque and p.name == "compaction")
    return any(block.get("signature") for block in blocks)


def pins(message: Message) -> list[str]:
    """A compaction that did not fail, and what a system message changes besides instructions."""
    found = []
    for part in message.parts:
        if type(part) is not Opaque:
            continue
        if part.name == "compaction" and part.block.get("content"):
            found.append(HISTORY)
        elif part.name == "output_config":
            found += settings_in(part.block, part.name)
        elif message.role == "system":
            # A removal does not replace an addition, whose definition earlier calls may need.
            found.append(as_text(without(part.block, "cache_control")))
    return found


def _part(role: Role, block: Any, at: Path) -> Part:
    kind = need(block, dict, "a content block").get("type")
    if kind == "tool_result" and role == "tool":
        call_id = need(block.get("tool_use_id"), str, "tool_use_id")
        inside = (*at, "content")
        parts = read_content(block.get("content"), inside)
        error = bool(block.get("is_error"))
        return Result(call_id, None, parts, error, at, (*at, "tool_use_id"), inside)
    if kind == "tool_use" and role == "assistant":
        use_id = maybe(block.get("id"), str, "a tool call's id") or None
        name = need(block.get("name"), str, "a tool's name")
        value = block.get("input")
        text = value if isinstance(value, str) else as_text({} if value is None else value)
        paths = (*at, "id"), (*at, "name"), (*at, "input")
        origin = given(block, toolset_name=str, caller=dict)
        return ToolCall(use_id, name, text, at, *paths, isinstance(value, dict), origin=origin)
    if kind in THINKING and role == "assistant":
        seal = string(block.get("signature" if kind == "thinking" else "data")) or ""
        return Reasoning(string(block.get("thinking")) or "", len(seal), at, bool(seal))
    if kind in ("tool_use", "tool_result"):
        raise InvalidInput(f"a {kind} block cannot be in a message of the role {role!r}")
    return read_block(block, at)


def divide(item: dict[str, Any]) -> list[tuple[Role, Any]]:
    role, content = role_of(item, ROLES), item.get("content")
    if item.get("tool_calls"):
        raise InvalidInput("tool_calls belongs to the format 'openai-chat'")
    if role != "user" or not isinstance(content, list):
        return [(role, item)]
    pieces: list[tuple[Role, Any]] = []
    rest = []
    for block in content:
        if isinstance(block, dict) and block.get("type") == "tool_result":
            pieces.append(("tool", {**item, "content": [block]}))
        else:
            rest.append(block)
    if not pieces:
        return [(role, item)]
    return [*pieces, (role, {**item, "content": rest})] if rest else pieces


def instructions(body: dict[str, Any]) -> Any:
    system = body.get("system")
    return None if system is None else {"role": "system", "content": system}


def add_text(role: Role, items: list[Any], text: str) -> list[Any]:
    item = items[0] if items else {"role": role}
    blocks: list[Any] = list(item.get("content") or ())
    place = next((n for n, block in enumerate(blocks) if block["type"] == "tool_use"), len(blocks))
    blocks.insert(place, {"type": "text", "text": text})
    return [{**item, "content": blocks}]
