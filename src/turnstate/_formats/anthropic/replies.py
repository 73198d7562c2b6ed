"""Replies from Anthropic's Messages API."""

from typing import Any

from ..._events.kinds import Usage
from ..record import ScriptedCalls
from ..replies.deltas import Growing
from ..replies.reading import (
    Json,
    Reading,
    child,
    children,
    finished_arguments,
    reported,
    tokens,
    total,
    without,
)
from .read import REJECTED, THINKING

# None is what the SDK's `get_final_message` gives after a stream that ended early.
_CUT = (None, "max_tokens", "model_context_window_exceeded", *REJECTED)
_SDK_FIELDS = ("parsed_output", "__json_buf")
# What each kind of delta adds to its block. Its other fields, such as a count that shows progress,
# are not valid in a request. All the fields of a kind that is not listed here are kept.
_DELTA_FIELDS = {
    "text_delta": ("text",),
    "input_json_delta": ("partial_json",),
    "thinking_delta": ("thinking", "signature"),
    "signature_delta": ("signature",),
}


def is_response(response: Json) -> bool:
    return (
        isinstance(response.get("content"), list)
        and response.get("role", "assistant") == "assistant"
    )


def is_chunk(chunk: Json) -> bool:
    return str(chunk.get("type")).startswith(("message_", "content_block_"))


def decode(response: Json) -> Reading:
    finish = response.get("stop_reason", "")
    blocks = [_tidy(block) for block in children(response, "content")]
    # A half call has a plausible input here. It is the last block, unless the API set it aside.
    if (
        finish in _CUT
        and blocks
        and _is_call(blocks[-1])
        and not response.get("incomplete_content")
    ):
        blocks.pop()
    return _reading(blocks, response.get("usage"), finish, finish in _CUT, None)


def _tidy(block: Json) -> Json:
    """The block without the fields that the SDK's helpers add."""
    return {key: value for key, value in block.items() if key not in _SDK_FIELDS}


def gather(chunks: list[Json]) -> Reading:
    blocks: list[_Block] = []
    by_index: dict[Any, _Block] = {}
    usage: Json = {}
    finish = error = None
    for event in chunks:
        kind, index = event.get("type"), event.get("index")
        if kind == "message_start":
            message = child(event, "message")
            # Its output count is a placeholder until message_delta brings the real one.
            usage = without(child(message, "usage"), "output_tokens")
            blocks += [_Block(block, stopped=True) for block in children(message, "content")]
            finish = message.get("stop_reason")
        elif kind == "content_block_start":
            blocks.append(_Block(child(event, "content_block")))
            by_index[index] = by_index[None] = blocks[-1]
        elif kind == "content_block_delta":
            if index not in by_index:
                blocks.append(_Block({}))
                by_index[index] = blocks[-1]
            by_index[index].add(child(event, "delta"))
        elif kind == "content_block_stop" and index in by_index:
            by_index[index].stopped = True
            by_index[index].broken = bool(event.get("incomplete"))
        elif kind == "message_delta":
            finish = child(event, "delta").get("stop_reason") or finish
            usage |= {key: n for key, n in child(event, "usage").items() if n is not None}
        elif kind == "error" or (kind is None and event.get("error")):
            error = event.get("error") or event
    cut = finish in _CUT or error is not None
    values = [block.value(cut, finish is not None and block is blocks[-1]) for block in blocks]
    content = [value for value in values if value is not None]
    # A block that was cut off when another model took over is no fault of the finished reply.
    hops = [n for n, value in enumerate(values) if value and value["type"] == "fallback"]
    lost = None in values[max(hops, default=0) :]
    return _reading(content, usage, finish, cut or lost, error)


class _Block:
    """One content block of a stream."""

    def __init__(self, start: Json, *, stopped: bool = False) -> None:
        self.stopped = stopped
        self.broken = False
        self._start = start
        self._grown = Growing()
        self._citations: list[Any] = []

    def add(self, delta: Json) -> None:
        if not self._start:
            self._start = {"type": str(delta.get("type")).removesuffix("_delta")}
        if delta.get("type") == "citations_delta":
            self._citations.append(delta.get("citation"))
        elif fields := _DELTA_FIELDS.get(str(delta.get("type"))):
            self._grown.add({key: delta[key] for key in fields if key in delta})
        else:
            self._grown.add(without(delta, "type"))

    def value(self, cut: bool, at_limit: bool) -> Json | None:
        """The block, or None if it is unfinished and is not text.

        A block that the output limit cut short is stopped like any other; `at_limit` marks it.
        """
        block, grown = dict(self._start), self._grown.value()
        arguments = grown.pop("partial_json", "")
        for key, value in grown.items():
            before = block.get(key)
            block[key] = before + value if key in ("text", "thinking") and before else value
        if self._citations:
            block["citations"] = [*(block.get("citations") or []), *self._citations]
        if block.get("type") == "text":
            return {**block, "text": block.get("text") or ""}
        if self.broken or (cut and not self.stopped) or "type" not in block:
            return None
        if arguments.strip():
            block["input"] = finished_arguments(arguments)
            return None if block["input"] is None else block
        return None if cut and at_limit and _is_call(block) else block


def _reading(blocks: list[Json], usage: Any, finish: Any, cut: bool, error: Any) -> Reading:
    if finish in REJECTED:
        blocks = [block for block in blocks if block.get("type") != "tool_use"]
    if cut:
        blocks = _finished(blocks)
    items = [{"role": "assistant", "content": blocks}] if blocks or not cut else []
    return Reading(items, _usage(usage), finish, cut, error)


def _finished(blocks: list[Json]) -> list[Json]:
    """What can be sent back of a reply that was cut short."""
    answered = {block.get("tool_use_id") for block in blocks}
    kept = []
    for block in blocks:
        kind = block.get("type")
        empty = kind == "text" and not block.get("text")
        # The provider runs these calls itself, and nobody else can supply the result.
        unanswered = kind != "tool_use" and _is_call(block) and block.get("id") not in answered
        if not empty and not unanswered:
            kept.append(block)
    # Thinking that nothing follows is unfinished, or at least cannot end a message.
    while kept and kept[-1].get("type") in THINKING:
        kept.pop()
    return kept


def _is_call(block: Json) -> bool:
    return str(block.get("type")).endswith("tool_use")


def _usage(usage: Any) -> Usage | None:
    fresh = tokens(usage, "input_tokens")
    read = tokens(usage, "cache_read_input_tokens")
    written = tokens(usage, "cache_creation_input_tokens")
    return reported(
        Usage(
            input=None if fresh is None else total(fresh, read, written),
            output=tokens(usage, "output_tokens"),
            cache_read=read,
            cache_write=written,
        )
    )


def compose(text: str, calls: ScriptedCalls) -> Json:
    """The response in which a model says this."""
    content: list[Json] = [{"type": "text", "text": text}] if text else []
    content += [{"type": "tool_use", "id": id, "name": name, "input": a} for id, name, a in calls]
    stop = "tool_use" if calls else "end_turn"
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}
