"""What is put together from a stream, and which calls of a rejected reply are offered."""

import pytest
from google.genai import types

import turnstate
from support.speakers import MODELS, SPEAKERS, Reply
from support.validity import problems
from turnstate._formats.replies import gather


def gemini(*calls, finish="STOP"):
    parts = [{"functionCall": call} for call in calls]
    parts[0]["thoughtSignature"] = "c2ln"
    chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    chunks[-1]["candidates"][0]["finishReason"] = finish
    return chunks


def argument(path, **value):
    return {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}


START = {"name": "find", "willContinue": True}


@pytest.fixture
def chat():
    with turnstate.open(":memory:") as store:
        chat = store.session("s")
        chat.user("Go.")
        yield chat


@pytest.mark.parametrize("through_sdk", [False, True])
def test_gemini_arguments_in_pieces_add_up_to_calls(chat, through_sdk):
    chunks = gemini(
        START,
        argument("$.q", stringValue="ha", willContinue=True),
        argument("$.q", stringValue="ha"),
        argument("$.rows[0].n", numberValue=0),
        argument("$.rows[1]['a.b']", boolValue=False),
        argument("$.none", nullValue="NULL_VALUE"),
        {},
        START,
        {"partialArgs": [{"jsonPath": "$.q", "stringValue": ""}]},
    )
    if through_sdk:
        chunks = [types.GenerateContentResponse.model_validate(chunk) for chunk in chunks]
    reply = chat.stream(chat.request("gemini", model=MODELS["gemini"]), chunks).reply
    first = {"q": "haha", "rows": [{"n": 0}, {"a.b": False}], "none": None}
    assert [call.arguments for call in reply.calls] == [first, {"q": ""}]
    assert not reply.interrupted
    body = chat.request("gemini", model=MODELS["gemini"]).body
    assert problems("gemini", body) == []
    assert "c2ln" in str(body["contents"][1]["parts"][0])


@pytest.mark.parametrize(
    "pieces",
    [
        [START, argument("$.q", stringValue="he")],
        [argument("$.q", stringValue="he"), {}],
        [START, argument("$.q[7]", numberValue=1), {}],
        [START, argument("q", numberValue=1), {}],
        [START, argument("$.q", numberValue=1), argument("$.q.r", numberValue=1), {}],
    ],
)
def test_gemini_pieces_that_make_no_whole_call_are_not_offered(pieces):
    outcome = gather("gemini", gemini(*pieces))
    assert outcome.interrupted
    assert outcome.message.calls == []


def rejected(format, reason):
    response = SPEAKERS[format].response(Reply("Paying.", [("a", {}), ("c", {})], "SIGN"))
    if format == "anthropic":
        response["stop_reason"] = reason
    elif format == "gemini":
        response["candidates"][0]["finishReason"] = reason
    elif format == "openai-chat" and reason == "refusal":
        response["choices"][0]["message"]["refusal"] = "No."
    elif format == "openai-chat":
        response["choices"][0]["finish_reason"] = reason
    elif reason == "refusal":
        response["output"][1]["content"].append({"type": "refusal", "refusal": "No."})
    else:
        response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return response


@pytest.mark.parametrize(
    ("format", "reason"),
    [
        ("anthropic", "refusal"),
        ("anthropic", "schema_enforcement_failed"),
        ("gemini", "SAFETY"),
        ("gemini", "MALFORMED_FUNCTION_CALL"),
        ("openai-chat", "content_filter"),
        ("openai-chat", "refusal"),
        ("openai-responses", "content_filter"),
        ("openai-responses", "refusal"),
    ],
)
def test_no_call_of_a_rejected_reply_is_offered(chat, format, reason):
    reply = chat.record(chat.request(format, model=MODELS[format]), rejected(format, reason))
    assert reply.calls == chat.pending_calls() == []
    assert "Paying." in reply.text
    for other, model in MODELS.items():
        assert problems(other, chat.request(other, model=model).body) == []


def test_a_progress_count_is_not_stored_with_thinking():
    start = {"type": "thinking", "thinking": "", "signature": ""}
    deltas = [
        {"type": "thinking_delta", "thinking": "Hm.", "estimated_tokens": 50},
        {"type": "signature_delta", "signature": "c2ln"},
    ]
    events = [
        {"type": "content_block_start", "index": 0, "content_block": start},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    ]
    (stored,) = gather("anthropic", events).message.items[0]["content"]
    assert stored == {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}


def test_an_executed_tool_that_is_sent_twice_is_stored_once():
    ran = {"index": 0, "type": "search", "arguments": "{}", "found": {"results": [{"url": "u"}]}}
    tools = [ran, {**ran, "output": "birds"}, {**ran, "index": 1}]
    chunks = [{"choices": [{"delta": {"executed_tools": [tool]}}]} for tool in tools]
    chunks.append({"choices": [{"delta": {"content": "Birds."}, "finish_reason": "stop"}]})
    assert gather("openai-chat", chunks).message.items[0]["executed_tools"] == tools[1:]


def test_reasoning_that_comes_back_in_think_tags_is_no_edit(chat):
    said = {"role": "assistant", "content": "42.", "reasoning": "Multiply."}
    request = chat.request("openai-chat", model="zai-glm-4.7")
    chat.record(request, {"choices": [{"finish_reason": "stop", "message": said}]})
    kept = {"role": "assistant", "content": "<think>\nMultiply.\n</think>\n\n42."}
    messages = [{"role": "user", "content": "Go."}, kept, {"role": "user", "content": "Halve it."}]
    assert [event.kind for event in chat.sync(messages)] == ["user"]
