"""Real exchanges go through the log unchanged, and convert to every other format."""

import json
import re

import pytest

import turnstate
from support.exchanges import accepted, arguments, chunks
from support.speakers import MODELS
from support.validity import FORMATS, problems

pytestmark = pytest.mark.parametrize(("format", "row"), accepted())

FUNCTION = {"function", "strict", "input_schema", "functionDeclarations"}
"""Keys of the application's own tools. A provider's built-in ones cannot change provider."""


def history(body):
    return body.get("messages") or body.get("input") or body["contents"]


def instructions(body):
    config = body.get("config", {})
    return body.get("system") or body.get("instructions") or config.get("system_instruction")


def tools(body):
    return body.get("config", body).get("tools") or []


@pytest.fixture
def chat():
    with turnstate.open(":memory:") as store:
        yield store.session("recorded")


def ask(chat, format, body):
    return chat.request(format, model=body["model"], tools=tools(body), cache=False)


def exchange(chat, format, row):
    """Logs the request and its response, and gives the next request something to answer."""
    body = arguments(format, row)
    chat.add(body, format=format)
    request = ask(chat, format, body)
    if row["response"] is None:
        stream = chat.stream(request, chunks(row))
        assert list(stream) == chunks(row)
        reply = stream.reply
    else:
        reply = chat.record(request, row["response"])
    for call in chat.pending_calls():
        chat.tool_result(call.id, "Done.")
    if not reply.calls:
        chat.user("Go on.")
    return request, reply


def test_the_request_comes_back_equal(chat, format, row):
    body = arguments(format, row)
    chat.add(body, format=format)
    request = ask(chat, format, body)
    assert history(request.body) == history(body)
    assert instructions(request.body) == instructions(body)
    assert tools(request.body) == tools(body)
    assert json.dumps(chat.replay(request.id).body) == json.dumps(request.body)


def test_the_response_is_in_the_next_request(chat, format, row):
    request, reply = exchange(chat, format, row)
    body = ask(chat, format, arguments(format, row)).body
    assert problems(format, body) == []
    before = history(request.body)
    if '"type": "compaction"' in json.dumps(row["response"]):
        before = []  # It stands for them.
    assert history(body)[: len(before)] == before
    added = history(body)[len(before) :]
    if row["response"] is None:
        assert not reply.interrupted
        check_streamed(format, chunks(row), added)
    else:
        check_whole(format, row["response"], added)


def check_whole(format, response, added):
    if format == "openai-responses":
        assert added[: len(response["output"])] == response["output"]
    elif format == "anthropic":
        assert added[0] == {"role": "assistant", "content": response["content"]}
    elif format == "gemini":
        assert added[0] == response["candidates"][0]["content"]
    else:
        # Empty fields say nothing, and a request may not hold some of them.
        message = response["choices"][0]["message"]
        if message.get("audio"):  # A request may only refer to it.
            message = message | {"audio": {"id": message["audio"]["id"]}}
        assert {k: v for k, v in added[0].items() if v} == {k: v for k, v in message.items() if v}


def values(data, *keys):
    """The strings under any of `keys`, in order."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield from [item] if key in keys and isinstance(item, str) else values(item, *keys)
    elif isinstance(data, list):
        for item in data:
            yield from values(item, *keys)


def check_streamed(format, chunks, added):
    if format == "openai-responses":
        done = [chunk["item"] for chunk in chunks if chunk["type"] == "response.output_item.done"]
        assert added[: len(done)] == done
        return
    keys = {
        "openai-chat": ["content", "arguments", "name"],
        "anthropic": ["text", "thinking", "signature", "data", "name"],
        "gemini": ["text", "thoughtSignature", "name"],
    }
    if format == "gemini":
        chunks = [chunk["candidates"][0].get("content") for chunk in chunks]
    for key in keys[format]:
        assert "".join(values(added[0], key)) == "".join(values(chunks, key))
    assert any(values(added[0], *keys[format]))


def test_it_converts_or_says_what_cannot_be_carried(chat, format, row):
    _, reply = exchange(chat, format, row)
    functions = [tool for tool in tools(arguments(format, row)) if FUNCTION & tool.keys()]
    for other in FORMATS:
        if other == format:
            continue
        try:
            converted = chat.preview(other, model=MODELS[other], tools=functions).body
        except turnstate.CannotCarry as error:
            refusal = str(error)
        else:
            assert problems(other, converted) == [], other
            sent = "".join(values(converted, "text", "content"))
            assert all(line in sent for line in reply.text.splitlines()), other
            continue
        assert other in refusal
        assert re.search(r"event \d+ .*(image|document|audio|video|file|'\w+' block)", refusal)
