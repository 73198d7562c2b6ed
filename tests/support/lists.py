"""A caller's own list of messages, and its replies, in the shape of each provider."""

import json
from typing import NamedTuple

from support.validity import problems
from turnstate._session.messages.caller_list import Raw
from turnstate._session.requests.exchange import Submission, exchange

SHAPES = ("openai-chat", "openai-responses", "anthropic", "gemini")


class Said(NamedTuple):
    """The role is "user", "assistant", "call" or "result". The last two have the call's `id`."""

    role: str
    text: str
    id: str | None = None


def talk(*texts):
    return [Said(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]


def turns(count, start=0, padding=0):
    pairs = ((f"question {n}.", f"answer {n}.") for n in range(start, start + count))
    return talk(*(text + " more words" * padding for pair in pairs for text in pair))


def step(name, result):
    return [Said("call", name, name), Said("result", result, name)]


def item(format, said):
    role, text, id = said
    arguments = {"path": text}
    if format == "gemini":
        part = {
            "call": {"function_call": {"id": id, "name": "read", "args": arguments}},
            "result": {
                "function_response": {"id": id, "name": "read", "response": {"output": text}}
            },
        }.get(role, {"text": text})
        return {"role": "user" if role in ("user", "result") else "model", "parts": [part]}
    if role in ("user", "assistant"):
        return {"role": role, "content": text}
    function = {"name": "read", "arguments": json.dumps(arguments)}
    call, result = {
        "openai-chat": (
            {
                "role": "assistant",
                "tool_calls": [{"id": id, "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": id, "content": text},
        ),
        "openai-responses": (
            {"type": "function_call", "call_id": id, **function},
            {"type": "function_call_output", "call_id": id, "output": text},
        ),
        "anthropic": (
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": id, "name": "read", "input": arguments}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": id, "content": text}],
            },
        ),
    }[format]
    return call if role == "call" else result


def listed(format, messages, system=None):
    items = [item(format, said) for said in messages]
    if system is None:
        return items
    if format == "anthropic":
        return {"system": system, "messages": items}
    if format == "gemini":
        return {"config": {"system_instruction": system}, "contents": items}
    return [{"role": "system", "content": system}, *items]


def response(format, said):
    one, is_text = item(format, said), said.role == "assistant"
    if format == "gemini":
        return {"candidates": [{"content": one, "finish_reason": "STOP"}]}
    if format == "anthropic":
        content = [{"type": "text", "text": said.text}] if is_text else one["content"]
        return {
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": "end_turn",
        }
    if format == "openai-responses":
        text = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": said.text}],
        }
        return {"object": "response", "status": "completed", "output": [text if is_text else one]}
    return {"choices": [{"index": 0, "message": one, "finish_reason": "stop"}]}


def call(chat, format, messages, system=None, *, way="exchange"):
    """The request for a list, which must be valid. `way` may also be "sync"."""
    history = listed(format, messages, system)
    if way == "sync":
        chat.sync(history, format=format)
        request = chat.request(format, model="m")
    else:
        request = exchange(chat, Submission(format=format, model="m", history=Raw(history, format)))
    assert problems(format, request.body) == []
    return request
