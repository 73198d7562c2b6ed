"""Providers that speak Chat Completions with rules and wordings of their own."""

import re

import pytest

import turnstate
from turnstate._formats.parts import Overflow
from turnstate._formats.replies import overflow

LOOK = {"name": "look", "arguments": "{}"}


@pytest.fixture
def chat():
    with turnstate.open(":memory:") as store:
        chat = store.session("s")
        chat.user("Look it up.")
        yield chat


def step(chat, model, id, *, call=None, **fields):
    call = {"id": id, **({"type": "function"} if call is None else call), "function": LOOK}
    said = {"role": "assistant", "content": "Looking.", "tool_calls": [call], **fields}
    reply = {"choices": [{"finish_reason": "tool_calls", "message": said}]}
    chat.record(chat.request("openai-chat", model=model), reply)
    chat.tool_result(id, "found")
    return said


def sent(chat, model, format="openai-chat"):
    return chat.preview(format, model=model).body["messages"]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("deepseek-flash", ""),
        ("deepseek-v4-pro", ""),
        ("deepseek-next", ""),
        ("deepseek-r1-distill-llama-70b", None),
    ],
)
def test_deepseeks_own_models_get_reasoning_content(chat, model, expected):
    step(chat, "gpt-5.5", "call_1")
    assert sent(chat, model)[1].get("reasoning_content") == expected


@pytest.mark.parametrize("format", ["openai-chat", "local-chat"])
@pytest.mark.parametrize("model", ["mistral-large-4", "voxtral-small", "mistralai/Devstral-2"])
def test_mistral_gets_ids_of_nine_letters_and_digits(chat, format, model):
    for id in ("a1B2c3D4e", "a1B2c3D4e", "call_from_elsewhere"):
        step(chat, "gpt-5.5", id)
    messages = sent(chat, model, format)
    ids = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    assert ids == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert (ids[0], len(set(ids))) == ("a1B2c3D4e", 3)
    assert all(re.fullmatch("[A-Za-z0-9]{9}", id) for id in ids)


@pytest.mark.parametrize("call", [{"index": 0}, {"index": 0, "type": None}])
def test_a_call_without_a_type_gets_one_for_other_providers(chat, call):
    said = step(chat, "mistral-large-4", "abcdefghi", call=call)
    assert sent(chat, "mistral-large-4")[1] == said
    assert sent(chat, "unknown")[1]["tool_calls"][0]["type"] == "function"
    typed = {"id": "abcdefghi", "type": "function", "function": LOOK}
    assert sent(chat, "gpt-5.5")[1]["tool_calls"] == [typed]


def test_a_makers_own_fields_go_back_only_to_it(chat):
    said = step(chat, "gpt-5.5", "call_1", refusal=None, annotations=[], audio=None)
    assert sent(chat, "gpt-5.6")[1] == said
    common = {key: said[key] for key in ("role", "content", "tool_calls")}
    assert sent(chat, "llama-3.3-70b-versatile")[1] == common


@pytest.mark.parametrize(
    ("words", "figures"),
    [
        ("Prompt exceeds max length", ()),
        ("Your request exceeded model token limit: 262144", (None, 262144)),
        ("invalid params, context window exceeds limit", ()),
        ("prompt too long; exceeded max context length by 90 tokens", ()),
        ("Prompt too long: 5000 tokens is over the max context window of 3000", (5000, 3000)),
        ("prompt token count of 5,000 exceeds the limit of 3,000", (5000, 3000)),
        ("model_max_prompt_tokens_exceeded", ()),
        ("The request exceeds this model's context window.", ()),
        ("Input length 9000 exceeds the maximum allowed input length", ()),
        ("Input tokens exceed the configured limit of 272000 tokens", (None, 272000)),
        ("Range of input length should be [1, 30720]", ()),
        ("Please reduce the length of the messages or completion.", ()),
        ("Context size has been exceeded.", ()),
        ("Too many input tokens", ()),
        ("Request too large on tokens per minute: Limit 3000, Requested 5000", (None, 3000)),
    ],
)
def test_wordings_of_too_long(words, figures):
    assert overflow({"error": {"message": words}}) == Overflow(*figures)
    assert overflow({"status_code": 429, "error": {"message": words}}) is None


@pytest.mark.parametrize(
    "words",
    [
        "Rate limit reached on tokens per min: Limit 3000, Used 2000, Requested 1500",
        "Request too large on tokens per minute: Limit 3000, Requested 2000",
        "ThrottlingException: Too many input tokens, please wait",
        "Input tokens exceed the limit of 30000 tokens per minute",
        "max_tokens is too large: 90000",
        "max_tokens exceeds the model's limit of 8192",
        "Invalid 'tools[0].function.name': string too long",
        "tool_use.input is too long",
        "context deadline exceeded",
        "You exceeded your current quota",
    ],
)
def test_other_limits_are_not_too_long(words):
    assert overflow(RuntimeError(words)) is None
