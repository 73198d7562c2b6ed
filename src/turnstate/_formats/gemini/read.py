"""Reading Gemini contents."""

from typing import Any

from ..._base.errors import InvalidInput
from ..._events.kinds import Role
from ..blocks import Content, either, read_part, spelled
from ..parts import Part, Path, Reasoning, Result, Text, ToolCall
from ..paths import get, put, remove
from ..values import as_text, maybe, need, parse, role_of, string

ROLES: dict[str, Role] = {
    "user": "user",
    "model": "assistant",
    "function": "user",
    "tool": "user",
}
CALL = ("functionCall", "function_call")
RESPONSE = ("functionResponse", "function_response")
SIGNATURE = ("thoughtSignature", "thought_signature")
SYSTEM = ("systemInstruction", "system_instruction")
_PART_KEYS = frozenset(
    """text inlinedata filedata functioncall functionresponse executablecode codeexecutionresult
    toolcall toolresponse thoughtsignature""".split()  # noqa: SIM905
)


def read(role: Role, items: list[Any]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for i, item in enumerate(items):
        if role == "system" and "system_instruction" in item:
            parts.append(Text(item["system_instruction"], (i, "system_instruction")))
        for n, part in enumerate(maybe(item.get("parts"), list, "parts") or ()):
            parts += _parts(role, need(part, dict, "a part"), (i, "parts", n))
    return tuple(parts)


def _parts(role: Role, part: dict[str, Any], at: Path) -> list[Part]:
    sealed = len(string(either(part, *SIGNATURE)) or "")
    for keys, owner in ((CALL, "assistant"), (RESPONSE, "tool")):
        key = spelled(part, *keys)
        if part.get(key) is not None:
            if role != owner:
                raise InvalidInput(f"a {key} part cannot be in a message of the role {role!r}")
            inner = need(part[key], dict, key)
            return [_call(inner, at, key, sealed) if keys is CALL else _result(inner, at, key)]
    content = read_part(part, at)
    if part.get("thought") or content is None:
        text = content.text if isinstance(content, Text) else ""
        return [Reasoning(text, sealed, at)] if content or sealed else []
    if sealed and isinstance(content, Text):
        return [Reasoning("", sealed, (*at, spelled(part, *SIGNATURE))), content]
    return [content]


def _call(call: dict[str, Any], at: Path, key: str, sealed: int) -> ToolCall:
    call_id = maybe(call.get("id"), str, "a function call's id") or None
    name = need(call.get("name"), str, "a function's name")
    arguments = as_text(maybe(call.get("args"), dict, "a function call's args") or {})
    paths = (*at, key, "id"), (*at, key, "name"), (*at, key, "args")
    return ToolCall(call_id, name, arguments, at, *paths, True, sealed=sealed)


def _result(result: dict[str, Any], at: Path, key: str) -> Result:
    call_id = maybe(result.get("id"), str, "a function response's id") or None
    name = maybe(result.get("name"), str, "a function response's name")
    value, inside = result.get("response"), (*at, key, "response")
    parts: list[Content] = []
    if value is not None:
        parts.append(Text(value if isinstance(value, str) else as_text(value), inside, parsed=True))
    for n, part in enumerate(maybe(result.get("parts"), list, "a response's parts") or ()):
        if content := read_part(part, (*at, key, "parts", n)):
            parts.append(content)
    error = isinstance(value, dict) and bool(value.get("error"))
    return Result(call_id, name, tuple(parts), error, at, (*at, key, "id"), inside)


def response(text: str, error: bool) -> dict[str, Any]:
    """The object that stands for `text` in a function response."""
    value = parse(text)
    return value if isinstance(value, dict) else {"error" if error else "output": text}


def _with_parts(item: dict[str, Any]) -> dict[str, Any]:
    """The SDK lets a string stand for a text part."""
    parts = item.get("parts")
    parts = [parts] if isinstance(parts, str | dict) else parts
    if not isinstance(parts, list):
        return item
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return item if parts == item["parts"] else {**item, "parts": parts}


def expand(history: Any) -> Any:
    """The SDK also takes a string, or a list of bare parts and strings, as one user message."""
    history = [history] if isinstance(history, str) else history
    if not isinstance(history, list):
        return history
    bare = (
        isinstance(item, str)
        or (isinstance(item, dict) and item and not item.keys() & {"role", "parts", "content"})
        for item in history
    )
    return [{"role": "user", "parts": history}] if history and all(bare) else history


def divide(item: dict[str, Any]) -> list[tuple[Role, Any]]:
    role = "user" if item.get("role") is None else role_of(item, ROLES)
    if "parts" not in item and (role == "user" or "content" in item):
        raise InvalidInput("parts is missing; it must be a list")
    item = _with_parts(item)
    if role != "user":
        return [(role, item)]
    pieces: list[tuple[Role, Any]] = []
    rest = []
    for part in maybe(item["parts"], list, "parts") or ():
        if isinstance(part, dict) and either(part, *RESPONSE) is not None:
            pieces.append(("tool", {**item, "parts": [part]}))
        else:
            rest.append(part)
    if not pieces:
        return [(role, item)]
    return [*pieces, (role, {**item, "parts": rest})] if rest else pieces


def instructions(body: dict[str, Any]) -> Any:
    system = either(body, *SYSTEM)
    if system is None:
        system = either(maybe(body.get("config"), dict, "config") or {}, *SYSTEM)
    if system is None:
        return None
    if isinstance(system, str):
        return {"system_instruction": system}
    whole = isinstance(system, dict) and "parts" in system
    return _with_parts(system if whole else {"parts": system})


def add_text(role: Role, items: list[Any], text: str) -> list[Any]:
    first = items[0] if items else {"role": "model" if role == "assistant" else "user"}
    parts: list[Any] = list(first.get("parts") or ())
    place = next((n for n, part in enumerate(parts) if either(part, *CALL)), len(parts))
    parts.insert(place, {"text": text})
    return [{**first, "parts": parts}, *items[1:]]


def enclose(role: Role, parts: list[Any]) -> dict[str, Any]:
    if not all(any(key.replace("_", "").lower() in _PART_KEYS for key in part) for part in parts):
        raise InvalidInput(
            f"the {role}'s content is an object but not a content block; "
            "to send data, pass it as text"
        )
    return {"role": "model" if role == "assistant" else "user", "parts": parts}


def drop_emptied(items: list[Any], edited: set[int]) -> list[Any]:
    return [item for i, item in enumerate(items) if i not in edited or item.get("parts")]


def set_result(items: list[Any], result: Result, text: str) -> list[Any]:
    items = put(items, result.content_at, response(text, result.error))
    holder = result.content_at[:-1]
    return remove(items, [(*holder, "parts")]) if "parts" in get(items, holder) else items
