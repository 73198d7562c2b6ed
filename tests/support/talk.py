"""Short ways to say things to a session, in the shapes that providers use."""

import json

from support.validity import problems

FORMATS = ("openai-chat", "openai-responses", "anthropic", "gemini", "local-chat")


def calling(*ids, name="look_up", text=None, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    calls = [{"id": id, "type": "function", "function": function} for id in ids]
    return {"role": "assistant", "content": text, "tool_calls": calls}


def completion(message, *, prompt_tokens=None, finish="stop"):
    if isinstance(message, str):
        message = {"role": "assistant", "content": message}
    response = {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    if prompt_tokens is not None:
        response["usage"] = {"prompt_tokens": prompt_tokens, "completion_tokens": 5}
    return response


def thinking_reply(thought, *blocks):
    content = [{"type": "thinking", "thinking": thought, "signature": f"sig-{thought}"}, *blocks]
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}


def ask(chat, format="openai-chat", *, model="m", **options):
    """The next request, which must be valid and within its budget."""
    request = chat.request(format, model=model, **options)
    assert problems(format, request.body) == []
    assert request.report.budget is None or request.report.tokens <= request.report.budget
    return request


def sent(request):
    return json.dumps(request.body, ensure_ascii=False)


def contents(request):
    return [message.get("content") for message in request.body["messages"]]


def words(count, seed="word"):
    return " ".join(f"{seed} number {n}" for n in range(count // 3))


def tool_steps(chat, count, *, size=300, start=0, format="openai-chat"):
    """Runs an agent's loop, and returns its requests."""
    requests = []
    for n in range(start, start + count):
        requests.append(ask(chat, format))
        chat.add([calling(f"call{n}", page=n)])
        chat.tool_result(f"call{n}", words(size, f"page{n}"))
    return requests
