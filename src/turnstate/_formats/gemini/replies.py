"""Replies from Gemini's generateContent, with keys as the wire or as the SDK spells them."""

from itertools import groupby
from typing import Any

from ..._events.kinds import Usage
from ..record import ScriptedCalls
from ..replies.reading import Json, Reading, child, children, reported, tokens, total

_SNAKE = {
    "promptFeedback": "prompt_feedback",
    "blockReason": "block_reason",
    "blockReasonMessage": "block_reason_message",
    "finishReason": "finish_reason",
    "functionCall": "function_call",
    "willContinue": "will_continue",
    "partialArgs": "partial_args",
    "usageMetadata": "usage_metadata",
    "promptTokenCount": "prompt_token_count",
    "candidatesTokenCount": "candidates_token_count",
    "thoughtsTokenCount": "thoughts_token_count",
    "cachedContentTokenCount": "cached_content_token_count",
}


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
    whole = [part for part in parts if part and not _is_fragment(part)]
    cut = finish != "STOP" if finish else streamed or not whole
    cut = cut or error is not None or any(map(_is_fragment, parts))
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

    joined: list[Json] = []
    for thought, group in groupby(parts, run):
        members = list(group)
        if thought is None:
            joined += members
        elif text := "".join(part["text"] for part in members):
            joined.append({**members[0], "text": text})
    return joined


def _is_fragment(part: Json) -> bool:
    """Whether this is only a piece of a call, which must never be run as if it were whole."""
    key = _key(part, "functionCall")
    if key not in part:
        return False
    call = child(part, key)
    return bool(_get(call, "willContinue") or _get(call, "partialArgs") or not call.get("name"))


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
