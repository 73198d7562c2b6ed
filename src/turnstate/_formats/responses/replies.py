"""Replies from OpenAI's Responses API."""

import json
from typing import Any

from ..._events.kinds import Usage
from ..parts import ToolCall
from ..record import ScriptedCalls
from ..replies.reading import (
    Json,
    Reading,
    child,
    children,
    finished_arguments,
    reported,
    tokens,
    without,
)
from .read import read

ENDS = ("response.completed", "response.incomplete", "response.failed")
# The type of content that each kind of delta writes, and its field.
_DELTAS = {
    "response.output_text.delta": ("output_text", "text"),
    "response.refusal.delta": ("refusal", "refusal"),
}
_ID_OPTIONAL = ("message", "function_call", "custom_tool_call")


def is_response(response: Json) -> bool:
    return isinstance(response.get("output"), list) or response.get("object") == "response"


def is_chunk(chunk: Json) -> bool:
    return str(chunk.get("type")).startswith("response.")


def decode(response: Json) -> Reading:
    status, error = response.get("status"), response.get("error") or None
    if status == "failed" and error is None:
        error = {"message": "the response failed, and the provider gave no reason"}
    cut = status not in (None, "completed") or error is not None
    items = [_tidy(item) for item in children(response, "output")]
    finish = child(response, "incomplete_details").get("reason") or status
    if finish == "content_filter" or any(map(_refuses, items)):
        calls = {part.at[0] for part in read("assistant", items) if type(part) is ToolCall}
        # As unfinished items, they take with them the reasoning that led to them.
        items = [{**i, "status": "incomplete"} if n in calls else i for n, i in enumerate(items)]
        cut = cut or bool(calls)
    return Reading(_finished(items) if cut else items, _usage(response), finish, cut, error)


def _refuses(item: Json) -> bool:
    said = item.get("type") == "message" and isinstance(item.get("content"), list)
    return said and any(part.get("type") == "refusal" for part in item["content"])


def gather(chunks: list[Json]) -> Reading:
    slots: list[_Slot] = []
    by_key: dict[Any, _Slot] = {}
    end: Json = {"status": "in_progress"}
    ended, error = False, None
    for event in chunks:
        kind = event.get("type")
        if kind in ENDS:
            response = child(event, "response")
            end = {**response, "status": response.get("status") or str(kind).partition(".")[2]}
            ended = True
        elif kind in ("error", "response.error") or (kind is None and event.get("error")):
            error = event.get("error") or event
        elif kind in _DELTAS or kind in ("response.output_item.added", "response.output_item.done"):
            item, key = child(event, "item"), item_key(event)
            slot = by_key.get(key)
            if slot is None or (slot.done and item and item.get("id") != slot.item.get("id")):
                slot = by_key[key] = _Slot()
                slots.append(slot)
            slot.add(event, item)
    output = children(end, "output")
    # The terminal event repeats the items, except from servers that leave its output empty.
    if len(output) <= sum(slot.done for slot in slots) or not ended:
        output = [value for slot in slots if (value := slot.value())]
    reading = decode({**end, "output": output, "error": error or end.get("error")})
    finish = reading.finish if ended else None
    return Reading(reading.items, reading.usage, finish, reading.interrupted, reading.error)


def item_key(event: Json) -> Any:
    """What tells which output item an event is about."""
    # llama.cpp sends no output_index, and some proxies change an item's id as they go.
    key, item = event.get("output_index"), child(event, "item")
    return event.get("item_id") or item.get("id") or item.get("call_id") if key is None else key


class _Slot:
    """One output item of a stream."""

    def __init__(self) -> None:
        self.item: Json = {}
        self.done = False
        self._texts: dict[tuple[Any, str], list[str]] = {}

    def add(self, event: Json, item: Json) -> None:
        if event["type"] in _DELTAS:
            key = (event.get("content_index"), event["type"])
            self._texts.setdefault(key, []).append(event.get("delta") or "")
        else:
            self.item, self.done = item, event["type"].endswith(".done")

    def value(self) -> Json | None:
        """The finished item, or the text of an unfinished message."""
        if self.done:
            return self.item
        content: list[Json] = []
        for (_, delta), pieces in self._texts.items():
            kind, field = _DELTAS[delta]
            extra: Json = {"annotations": []} if kind == "output_text" else {}
            content.append({"type": kind, field: "".join(pieces), **extra})
        if not content:
            return None
        message = {"type": "message", "role": "assistant", **self.item}
        return {**message, "status": "incomplete", "content": content}


def _tidy(item: Json) -> Json:
    """The item without the fields that the SDK's `parse` adds."""
    if item.get("type") == "function_call":
        return without(item, "parsed_arguments")
    if item.get("type") == "message" and isinstance(item.get("content"), list):
        return {**item, "content": [without(part, "parsed") for part in children(item, "content")]}
    return item


def _finished(items: list[Json]) -> list[Json]:
    """What can be sent back of a response that was cut short.

    Reasoning needs the item after it, and an item's id needs the reasoning before it.
    """
    keep = [False] * (len(items) + 1)
    for at, item in reversed(list(enumerate(items))):
        keep[at] = _usable(item) and (item.get("type") != "reasoning" or keep[at + 1])
    kept, orphaned = [], False
    for item, wanted in zip(items, keep, strict=False):
        if item.get("type") == "reasoning":
            orphaned = not wanted
        if wanted:
            loose = orphaned and item.get("type") in _ID_OPTIONAL
            kept.append(without(item, "id") if loose else item)
    return kept


def _usable(item: Json) -> bool:
    if item.get("type") == "message":
        return bool(item.get("content"))
    if item.get("status") not in (None, "completed", "failed"):
        return False
    is_call = item.get("type") == "function_call"
    return not is_call or finished_arguments(item.get("arguments")) is not None


def _usage(response: Json) -> Usage | None:
    usage = response.get("usage")
    return reported(
        Usage(
            input=tokens(usage, "input_tokens"),
            output=tokens(usage, "output_tokens"),
            cache_read=tokens(usage, "input_tokens_details", "cached_tokens"),
            cache_write=tokens(usage, "input_tokens_details", "cache_write_tokens"),
        )
    )


def compose(text: str, calls: ScriptedCalls) -> Json:
    """The response in which a model says this."""
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "role": "assistant", "content": content}] if text else []
    output += [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(a)}
        for id, name, a in calls
    ]
    return {"object": "response", "status": "completed", "output": output}
