"""pydantic-ai messages, as `all_messages_json` and `ModelMessagesTypeAdapter` write them."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import dialogue as d
from ..runs import Run
from ..source import Reader, Source

_ATTACHMENTS = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")
_ROLES = {"system-prompt": "system", "instruction": "system", "instruction-delta": "system"}
_BOOKKEEPING = (
    "capability-load-delta",
    "instruction-baseline",
    "instruction-digest",
    "model-settings-delta",
    "tool-availability-delta",
)
_URL_SAFE = str.maketrans("-_", "+/")


def _recognises(first: Sequence[Any]) -> bool:
    message = d.first_message(first)
    return message.get("kind") in ("request", "response") and "parts" in message


def _read(source: Source) -> Iterator[Run]:
    for id, start, nodes in d.message_lists(source):
        dialogue, instructions = d.Dialogue(), None
        for node in nodes:
            with d.expecting(node, "a pydantic-ai message"):
                message = node.value
                # Every request repeats the instructions.
                if message.get("instructions") and message["instructions"] != instructions:
                    instructions = message["instructions"]
                    dialogue.add(d.said("system", [d.written(instructions)]))
                {"request": _request, "response": _response}[message["kind"]](dialogue, message)
        yield dialogue.run(start, id)


def _request(dialogue: d.Dialogue, message: d.Json) -> None:
    for part in message["parts"]:
        kind = part["part_kind"]
        if kind in _BOOKKEEPING:
            continue
        content = part.get("content", part.get("transcript"))
        if kind == "tool-return" or (kind == "retry-prompt" and part.get("tool_name")):
            said = d.tool_result(part["tool_call_id"], _blocks(content))
        elif content:
            said = d.said(_ROLES.get(kind, "user"), _blocks(content, prompt=kind == "user-prompt"))
        else:
            continue
        dialogue.add(said, part.get("timestamp") or message.get("timestamp"))


def _response(dialogue: d.Dialogue, message: d.Json) -> None:
    blocks: list[str | d.Json] = []
    calls, thoughts = [], []
    for part in message["parts"]:
        kind = part["part_kind"]
        if kind == "tool-call":
            calls.append(d.tool_call(part["tool_call_id"], part["tool_name"], part.get("args")))
        elif kind == "thinking":
            thoughts.append(part["content"])
        elif kind in ("text", "file"):
            blocks += _blocks(part["content"])
        else:  # Such as the trace of a tool that the provider ran.
            blocks.append({**part, "type": kind})
    usage = message.get("usage") or {}
    counts = d.reported(
        usage.get("input_tokens", usage.get("request_tokens")),
        usage.get("output_tokens", usage.get("response_tokens")),
        usage.get("cache_read_tokens"),
        usage.get("cache_write_tokens"),
    )
    reply = d.reasoned(d.said("assistant", blocks, calls), thoughts)
    dialogue.add(reply, message.get("timestamp"), message.get("model_name"), counts)


def _blocks(content: Any, prompt: bool = False) -> list[str | d.Json]:
    # A list that a tool returned is one value, unless there are attachments in it.
    several = isinstance(content, list) and (prompt or any(map(_is_attachment, content)))
    return [_block(item, prompt) for item in (content if several else [content])]


def _is_attachment(item: Any) -> bool:
    return isinstance(item, dict) and item.get("kind") in _ATTACHMENTS


def _block(item: Any, prompt: bool) -> str | d.Json:
    if _is_attachment(item):
        kind, data = item["kind"].removesuffix("-url"), item.get("data", "").translate(_URL_SAFE)
        return d.media(kind, mime=item.get("media_type"), data=data, url=item.get("url"))
    if prompt and isinstance(item, dict):  # Text with metadata, or a cache point, which has none.
        return d.written(item.get("content", ""))
    return "" if item is None else d.written(item)


READER = Reader("pydantic-ai", "pydantic-ai messages", _recognises, _read)
