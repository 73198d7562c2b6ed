"""One edit works on every format, and leaves the original and the unknown fields alone."""

import copy
import json

import pytest

from support.exchanges import RECORDED
from support.shared import rows
from turnstate._formats import (
    answer,
    map_text,
    say,
    split,
    with_arguments,
    with_text,
    without_reasoning,
)
from turnstate._formats.parts import Media, Reasoning, Text


def of(kind, message):
    return [part for part in message.content if isinstance(part, kind)]


def calls(message):
    return [(call.id, call.name, call.arguments, call.sealed) for call in message.calls]


@pytest.mark.parametrize("format", RECORDED)
def test_edits_of_recorded_messages(format):
    for row in rows(f"data/wire/{format}.jsonl"):
        for message in split(format, row["request"]):
            before = copy.deepcopy(message.items)
            short = with_text(message, '{"stub": 1}')
            assert [part.text for part in of(Text, short)] == ['{"stub": 1}']
            assert not of(Media, short)
            assert calls(short) == calls(message)
            assert len(of(Reasoning, short)) == len(of(Reasoning, message))
            assert (short.role, short.joined) == (message.role, message.joined)
            if message.role == "tool":
                assert short.result.call_id == message.result.call_id

            masked = map_text(message, lambda text: text.replace("o", "0"))
            assert masked.text == message.text.replace("o", "0")

            bare = without_reasoning(message)
            assert not of(Reasoning, bare)
            assert (bare.text, calls(bare)) == (message.text, calls(message))

            for index in range(len(message.calls)):
                changed = with_arguments(message, index, '{"x": 1}')
                expected = [call.arguments for call in message.calls]
                expected[index] = '{"x": 1}'
                assert [call.arguments for call in changed.calls] == expected
            assert message.items == before


def test_other_fields_stay_in_their_order():
    image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    content = [image, {"type": "text", "text": "a", "new": 1}, {"type": "text", "text": "b"}]
    message = say("user", {"name": "x", "content": content, "role": "user"})
    assert json.dumps(with_text(message, "c").items) == json.dumps(
        [{"name": "x", "content": [{"type": "text", "text": "c", "new": 1}], "role": "user"}]
    )


def test_new_text_goes_between_thinking_and_calls():
    thinking = {"type": "thinking", "thinking": "", "signature": "s"}
    call = {"type": "tool_use", "id": "a", "name": "f", "input": {}}
    edited = with_text(say("assistant", [thinking, call]), "Hi")
    assert edited.items[0]["content"] == [thinking, {"type": "text", "text": "Hi"}, call]


def test_an_unknown_block_is_content_for_a_user_and_a_trace_for_the_assistant():
    blocks = [{"type": "new_kind"}, {"type": "text", "text": "a"}]
    assert len(with_text(say("user", blocks), "b").parts) == 1
    assert len(with_text(say("assistant", blocks), "b").parts) == 2


def test_a_gemini_response_stays_an_object():
    part = {"function_response": {"name": "f", "response": {"city": "Durban"}}}
    [message] = split("gemini", {"role": "user", "parts": [part]})

    def response(change):
        return map_text(message, change).items[0]["parts"][0]["function_response"]["response"]

    assert response(lambda text: text.replace("Durban", "X")) == {"city": "X"}
    assert response(lambda text: text[:7]) == {"output": '{"city"'}


def test_a_plain_result_stays_json_while_it_parses():
    message = answer("a", "f", {"n": [1]}, error=True)
    assert map_text(message, str.upper).items[0]["content"] == {"N": [1]}
    broken = map_text(message, lambda text: text[:3])
    assert broken.items == [{"call_id": "a", "content": '{"n', "error": True}]


def test_arguments_that_do_not_parse_are_kept_where_an_object_is_needed():
    message = say("assistant", [{"functionCall": {"name": "f", "args": {"a": 1}}}])
    assert json.loads(with_arguments(message, 0, '{"a').calls[0].arguments) == {"arguments": '{"a'}


def test_responses_items_lose_their_ids_with_their_reasoning():
    text = {"type": "message", "role": "assistant", "content": "Hi", "phase": "commentary"}
    call = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
    items = [
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "web_search_call", "id": "ws"},
        {**text, "id": "msg"},
        {**call, "id": "fc"},
    ]
    assert without_reasoning(say("assistant", items)).items == [text, call]
    assert without_reasoning(say("assistant", items[1:])).items == items[1:]


def test_gemini_keeps_only_the_signatures_on_calls():
    call = {"functionCall": {"name": "f"}, "thoughtSignature": "s2"}
    parts = [{"text": "Hm", "thought": True}, {"text": "Hi", "thoughtSignature": "s1"}, call]
    assert without_reasoning(say("assistant", parts)).items[0]["parts"] == [{"text": "Hi"}, call]
