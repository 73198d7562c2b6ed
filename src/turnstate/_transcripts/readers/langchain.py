"""LangChain messages, as `messages_to_dict`, `dumpd` and `model_dump` write them."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import dialogue as d
from ..runs import Run
from ..source import Reader, Source

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "function",
    "chat": None,  # It names its own role.
}
_CALLS = ("tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call", "function_call")


def _unwrap(value: d.Json) -> tuple[str, Any]:
    """A message's kind and fields. `dumpd` and streamed chunks give the kind as a class name."""
    if "lc" in value and isinstance(value.get("id"), list) and value["id"]:
        kind, fields = value["id"][-1], value.get("kwargs")
    else:
        kind, fields = value.get("type"), value.get("data", value)
    return str(kind).removesuffix("Chunk").removesuffix("Message").lower(), fields


def _recognises(first: Sequence[Any]) -> bool:
    message = d.first_message(first)
    kind, fields = _unwrap(message)
    if kind not in _ROLES or not isinstance(fields, dict):
        return False
    if "role" in message and kind != "chat":
        return False
    # Other programs' logs also have records of the type "system" or "tool".
    wrapped = fields is not message and "content" in fields
    return kind in ("human", "ai") or wrapped or "additional_kwargs" in fields


def _read(source: Source) -> Iterator[Run]:
    for id, start, nodes in d.message_lists(source):
        dialogue = d.Dialogue()
        for node in nodes:
            with d.expecting(node, "a LangChain message"):
                _add(dialogue, *_unwrap(node.value))
        yield dialogue.run(start, id)


def _add(dialogue: d.Dialogue, kind: str, fields: d.Json) -> None:
    role = _ROLES[kind] or _ROLES.get(fields["role"]) or fields["role"]
    content, extra = fields["content"], fields.get("additional_kwargs") or {}
    blocks: list[str | d.Json] = []
    thoughts = [extra.get("reasoning_content")]
    for block in content if isinstance(content, list) else [content or ""]:
        if isinstance(block, str):
            blocks.append(block)
        elif block.get("type") in ("thinking", "reasoning"):
            thoughts += [block.get(block["type"]), *(s["text"] for s in block.get("summary", ()))]
        elif block.get("type") not in _CALLS:  # The message's `tool_calls` repeat these.
            blocks.append(_block(block))
    listed = [*(fields.get("tool_calls") or ()), *(fields.get("invalid_tool_calls") or ())]
    calls = [d.tool_call(call.get("id"), call["name"] or "", call["args"]) for call in listed]
    message = d.reasoned(d.said(role, blocks, calls or extra.get("tool_calls") or ()), thoughts)
    if role == "tool":
        message["tool_call_id"] = fields["tool_call_id"]
    elif fields.get("name"):
        message["name"] = fields["name"]
    if extra.get("function_call") and "tool_calls" not in message:
        message["function_call"] = extra["function_call"]
    about, usage = fields.get("response_metadata") or {}, fields.get("usage_metadata") or {}
    cache = usage.get("input_token_details") or {}
    counts = (usage.get("input_tokens"), usage.get("output_tokens"))
    dialogue.add(
        message,
        about.get("created_at"),
        about.get("model_name") or about.get("model"),
        d.reported(*counts, cache.get("cache_read"), cache.get("cache_creation")),
    )


def _block(block: d.Json) -> str | d.Json:
    kind = block.get("type")
    if kind in ("text", "text-plain") and "text" in block:
        return d.written(block["text"])
    if kind in ("image", "audio", "video", "file") and not {"source", "file"} & block.keys():
        data = block.get("base64") or block.get("data")
        return d.media(kind, mime=block.get("mime_type"), data=data, url=block.get("url"))
    return block


READER = Reader("langchain", "LangChain messages", _recognises, _read)
