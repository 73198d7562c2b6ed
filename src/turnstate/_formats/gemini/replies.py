"""Replies from Gemini's generateContent, with keys as the wire or as the SDK spells them."""

from itertools import groupby
from typing import Any

from ..._events.kinds import Usage
from ..record import ScriptedCalls
from ..replies.reading import Json, Reading, child, children, reported, tokens, total
from .partial_calls import joined

_SNAKE = {
    "promptFeedback": "prompt_feedback",
    "blockReason": "block_reason",
    "blockReasonMessage": "block_reason_message",
    "finishReason": "finish_reason",
    "functionCall": "function_call",
    "usageMetadata": "usage_metadata",
    "promptTokenCount": "prompt_token_count",
    "candidatesTokenCount": "candidates_token_count",
    "thoughtsTokenCount": "thoughts_token_count",
    "cachedContentTokenCount": "cached_content_token_count",
}
# The provider has rejected what the model wrote, so none of its calls may be run.
_REJECTED = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "MODEL_ARMOR"),
    *("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"),
)


def is_response(response: Json) -> bool:
    fields = ("candidates", "promptFeedback", "usageMetadata")
    return any(response.get(_key(response, field)) is not None for field in fields)


def is_chunk(chunk: Json) -> bool:
    return is_response(chunk)


def decode(response: Json) -> Reading:
    return _read([response], streamed=False)


def gather(chunks: list[Json]) -> Reading:
    return _read(chunks, streamed=True)


def _read(chunks: list[Json], *, streamed: bool) -> Reading:
    content: Json = {}
    parts: list[Json] = []
    usage = finish = error = None
    for chunk in chunks:
        usage = _usage(_get(chunk, "usageMetadata")) or usage
        error = chunk.get("error") or _blocked(chunk) or error
        for candidate in children(chunk, "candidates"):
            if not candidate.get("index"):
                said = child(candidate, "content")
                content |= said
                parts += children(said, "parts")
                finish = _get(candidate, "finishReason") or finish
                break
    # The SDK's own dump spells out every absent field as null; a part with no field is refused.
    parts = [{key: value for key, value in part.items() if value is not None} for part in parts]
    whole, lost = joined([part for part in parts if part])
    if finish in _REJECTED:
        whole = [part for part in whole if _get(part, "functionCall") is None]
    cut = finish != "STOP" if finish else streamed or not whole
    cut = cut or error is not None or lost
    if streamed:
        whole = _join(whole)
    while cut and whole and whole[-1].get("thought"):
        whole.pop()
    items = [{**content, "role": content.get("role") or "model", "parts": whole}] if whole else []
    return Reading(items, usage, finish, cut, error)


def _join(parts: list[Json]) -> list[Json]:
    """Runs of bare text become one part. A part with a signature, or anything else, stays apart."""

    def run(part: Json) -> bool | None:
        bare = "text" in part and part.keys() <= {"text", "thought"}
        return bool(part.get("thought")) if bare else None

    merged: list[Json] = []
    for thought, group in groupby(parts, run):
        members = list(group)
        if thought is None:
            merged += members
        elif text := "".join(part["text"] for part in members):
            merged.append({**members[0], "text": text})
    return merged


def _blocked(chunk: Json) -> Json | None:
    feedback = child(chunk, _key(chunk, "promptFeedback"))
    reason = _get(feedback, "blockReason")
    if not reason:
        return None
    return {
        "code": reason,
        "message": _get(feedback, "blockReasonMessage") or "the prompt was blocked",
    }


def _usage(usage: Any) -> Usage | None:
    if not isinstance(usage, dict):
        return None

    def count(field: str) -> int | None:
        return tokens(_get(usage, field))

    return reported(
        Usage(
            input=count("promptTokenCount"),
            output=total(count("candidatesTokenCount"), count("thoughtsTokenCount")),
            cache_read=count("cachedContentTokenCount"),
        )
    )


def _key(source: Json, field: str) -> str:
    return field if field in source else _SNAKE.get(field, field)


def _get(source: Json, field: str) -> Any:
    return source.get(_key(source, field))


def compose(text: str, calls: ScriptedCalls) -> Json:
    """The response in which a model says this."""
    parts: list[Json] = [{"text": text}] if text else []
    parts += [{"functionCall": {"id": id, "name": name, "args": a}} for id, name, a in calls]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
