"""Replies from Chat Completions, and from the many servers that imitate it."""

import json
from typing import Any

from ..._base.errors import InvalidInput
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
    without,
)

_CUT = (
    "length",
    "model_length",
    "content_filter",
    "error",
    "abort",
    "insufficient_system_resource",
)
_REASONING = ("reasoning", "reasoning_content", "reasoning_text", "reasoning_details")


def is_response(response: Json) -> bool:
    choices = response.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    return isinstance(first, dict) and isinstance(first.get("message"), dict)


def is_chunk(chunk: Json) -> bool:
    choices = chunk.get("choices")
    if not isinstance(choices, list):
        return chunk.get("type") == "chunk"
    return chunk.get("object") == "chat.completion.chunk" or any(
        isinstance(choice, dict) and "delta" in choice for choice in choices
    )


def decode(response: Json) -> Reading:
    choice = response["choices"][0]
    error = response.get("error") or choice.get("error") or None
    finish = choice.get("finish_reason", "")
    # The SDK's stream helper builds a response with a null reason from a stream that ended early.
    cut = finish is None or finish in _CUT or error is not None
    return Reading([_tidy(choice["message"], cut, finish)], _usage(response), finish, cut, error)


def gather(chunks: list[Json]) -> Reading:
    message, calls = Growing(), Calls()
    usage = finish = error = None
    for chunk in chunks:
        if chunk.get("type") == "chunk":  # as the SDK's stream helper wraps it
            chunk = child(chunk, "chunk")
        error = chunk.get("error") or (chunk if chunk.get("object") == "error" else error)
        usage = _usage(chunk) or usage
        for choice in children(chunk, "choices"):
            if choice.get("index"):
                continue
            if choice.get("delta") is None and choice.get("message"):
                raise InvalidInput("it holds a whole response")
            delta = child(choice, "delta")
            message.add(without(delta, "tool_calls"))
            for fragment in children(delta, "tool_calls"):
                calls.add(fragment)
            finish = choice.get("finish_reason") or finish
            error = choice.get("error") or error
    cut = finish is None or finish in _CUT or error is not None
    said = {"role": "assistant", "content": None, **message.value(), "tool_calls": calls.value()}
    return Reading([_tidy(said, cut, finish)] if chunks else [], usage, finish, cut, error)


class Calls:
    """Groups fragments into calls. Some servers omit `index`, or give every call the same one."""

    def __init__(self) -> None:
        self._calls: list[Growing] = []
        self._by_index: dict[Any, Growing] = {}
        self._by_id: dict[Any, Growing] = {}
        self._closed: set[Growing] = set()
        """Calls whose arguments so far end in a closing brace."""

    def add(self, fragment: Json) -> Growing:
        """Returns the call that the fragment belongs to."""
        index, call_id = fragment.get("index"), fragment.get("id")
        function = child(fragment, "function") or child(fragment, "custom")
        arguments = function.get("arguments")
        arguments = arguments.strip() if isinstance(arguments, str) else ""
        call = self._by_id.get(call_id) if index is None else None
        call = call or self._by_index.get(index)
        if call is not None and function.get("name"):
            begins_again = call in self._closed and arguments[:1] == "{"
            if call.differs("id", fragment) or begins_again or (index is None and not call_id):
                call = None
        if call is None:
            call = Growing()
            self._calls.append(call)
        self._by_index[index] = self._by_index[None] = call
        if call_id:
            self._by_id[call_id] = call
        if arguments:
            (self._closed.add if arguments[-1] == "}" else self._closed.discard)(call)
        call.add(without(fragment, "index"))
        return call

    def value(self) -> list[Json]:
        calls = [call.value() for call in self._calls]
        for call in calls:
            call["type"] = call.get("type") or ("custom" if call.get("custom") else "function")
            if call.get("function"):
                call["function"].setdefault("arguments", "")
        return [call for call in calls if call.get("function") or call["type"] != "function"]


def _tidy(message: Json, cut: bool, finish: Any) -> Json:
    """The message as its provider will take it back."""
    if finish == "content_filter" or message.get("refusal"):
        message = without(without(message, "tool_calls"), "function_call")
    calls = [
        {**call, "function": without(child(call, "function"), "parsed_arguments")}
        if call.get("function")
        else call
        for call in children(message, "tool_calls")
        if not cut or _finished(child(call, "function"))
    ]
    message = without(message, "parsed")
    message["role"] = message.get("role") or "assistant"
    if calls:
        message["tool_calls"] = calls
    else:
        message.pop("tool_calls", None)
    if cut and not _finished(child(message, "function_call")):
        message.pop("function_call", None)
    # Reasoning comes first, so it is finished once anything has followed it.
    if cut and not (calls or message.get("content") or message.get("function_call")):
        for key in _REASONING:
            message.pop(key, None)
    return message


def _finished(function: Json) -> bool:
    return finished_arguments(function.get("arguments")) is not None


def _usage(response: Json) -> Usage | None:
    usage = response.get("usage") or child(response, "x_groq").get("usage")
    if not usage:
        return None
    cached = tokens(usage, "prompt_tokens_details", "cached_tokens")
    return reported(
        Usage(
            input=tokens(usage, "prompt_tokens"),
            output=tokens(usage, "completion_tokens"),
            cache_read=tokens(usage, "prompt_cache_hit_tokens") if cached is None else cached,
            cache_write=tokens(usage, "prompt_tokens_details", "cache_write_tokens"),
        )
    )


def compose(text: str, calls: ScriptedCalls) -> Json:
    """The response in which a model says this."""
    message: Json = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
            for id, name, a in calls
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "choices": [choice]}
