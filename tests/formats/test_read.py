"""Wire data is read into messages and parts, and bad data is refused by place and cause."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.exchanges import RECORDED
from support.shared import rows
from turnstate._base.errors import CannotCarry, InvalidInput
from turnstate._formats import (
    FORMATS,
    answer,
    check_format,
    detect,
    encode,
    map_text,
    read,
    say,
    split,
    with_text,
    without_reasoning,
)
from turnstate._formats.parts import Draft, Media, Opaque, Reasoning, Text, Turn

URL = "data:image/png;base64,iVBORw+/"
IMAGES = {
    "openai-chat": {"type": "image_url", "image_url": {"url": URL}},
    "openai-responses": {"type": "input_image", "image_url": URL},
    "anthropic": {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw+/"},
    },
    "gemini": {"inline_data": {"mime_type": "image/png", "data": "iVBORw-_"}},
}


def roles(messages):
    return [(message.role, message.joined) for message in messages]


@pytest.mark.parametrize("format", RECORDED)
def test_recorded_requests_are_detected_and_read_again_from_what_is_stored(format):
    for row in rows(f"data/wire/{format}.jsonl"):
        before = copy.deepcopy(row["request"])
        assert detect(row["request"]) == format, row["source"]
        for message in split(format, row["request"]):
            stored = json.loads(json.dumps(message.items))
            assert read(message.format, message.role, stored, message.joined) == message
        assert row["request"] == before


@pytest.mark.parametrize(
    ("data", "format"),
    [
        ([], "openai-chat"),
        ([{"role": "user", "content": [{"type": "text", "text": "Hi"}]}], "openai-chat"),
        ([{"role": "user", "content": "Hi"}, {"type": "reasoning"}], "openai-responses"),
        ({"type": "custom_tool_call", "input": "x"}, "openai-responses"),
        ({"input": "Hi"}, "openai-responses"),
        ({"system": "Be brief.", "messages": []}, "anthropic"),
        ([{"role": "model", "parts": []}], "gemini"),
        *(([{"role": "user", "content": [IMAGES[name]]}], name) for name in RECORDED[:3]),
    ],
)
def test_detect(data, format):
    assert detect(data) == format


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(InvalidInput, match=", ".join(FORMATS)):
        check_format("claude")


def test_results_and_text_in_one_wire_message_are_separate_messages():
    results = [{"type": "tool_result", "tool_use_id": id, "content": id} for id in "ab"]
    content = [{"type": "text", "text": "Also"}, *results]
    messages = split("anthropic", {"role": "user", "content": content})
    assert roles(messages) == [("tool", False), ("tool", True), ("user", True)]
    assert [message.text for message in messages] == ["a", "b", "Also"]


def test_a_response_of_several_items_is_one_message():
    items = [
        {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "12345"},
        {"type": "new_trace", "id": "t"},
        {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{"},
    ]
    system, reply = split("openai-responses", {"instructions": "Be brief.", "input": items})
    assert (system.role, system.text) == ("system", "Be brief.")
    assert reply.items == items
    assert reply.parts[:2] == (Reasoning("", 5, (0,)), Opaque("new_trace", items[1], (1,)))
    assert [(call.id, call.name, call.arguments) for call in reply.calls] == [("a", "f", "{")]


@pytest.mark.parametrize("contents", ["Hi", ["Hi"], [{"text": "Hi"}], [{"parts": ["Hi"]}]])
@pytest.mark.parametrize("system", ["Be brief.", ["Be brief."], {"parts": [{"text": "Be brief."}]}])
def test_the_short_forms_of_googles_sdk(contents, system):
    messages = split("gemini", {"contents": contents, "config": {"system_instruction": system}})
    assert [(m.role, m.text) for m in messages] == [("system", "Be brief."), ("user", "Hi")]


@pytest.mark.parametrize("format", IMAGES)
def test_an_image_reads_the_same_in_every_shape(format):
    said = say("user", ["Look", IMAGES[format]])
    assert said.format == format
    for message in (said, answer("a", "f", [{"type": "text", "text": "Look"}, IMAGES[format]])):
        text, image = message.content
        assert (text.text, image.mime, image.data) == ("Look", "image/png", "iVBORw+/")


def test_blocks_of_several_providers_can_be_mixed():
    message = say("user", [{"type": "text", "text": "Look"}, IMAGES["gemini"]])
    assert message.format == "plain"
    assert [type(part) for part in message.parts] == [Text, Media]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (7, "is a number"),
        ({"city": "Durban"}, "not a content block"),
        ({"role": "assistant", "content": "Hi"}, "expected one user message"),
        ([{"type": "tool_result", "tool_use_id": "a"}], "chat.tool_result"),
    ],
)
def test_what_a_user_cannot_say(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        say("user", content)


@pytest.mark.parametrize(
    "value",
    [
        None,
        0,
        [],
        {"é": 1},
        [{"text": "hit", "score": 1}],
        [{"type": "text", "text": "hit", "source": "manual"}],
        [{"type": "file", "filename": "a.txt"}],
        [{"type": "image", "data": "x", "mimeType": "image/png"}, 1],
    ],
)
def test_a_result_that_is_not_wholly_blocks_is_its_json(value):
    assert answer("a", "f", value).text == json.dumps(value, ensure_ascii=False)


@pytest.mark.parametrize(
    ("format", "item", "cause"),
    [
        ("openai-chat", "Hi", "is a string"),
        ("openai-chat", {"content": "Hi"}, "role is missing"),
        ("openai-chat", {"role": "human", "content": "Hi"}, "'human'"),
        ("openai-chat", {"role": "assistant", "tool_calls": [{"id": "a"}]}, "function is missing"),
        ("anthropic", {"role": "user", "content": [{"type": "text"}]}, "text is missing"),
        ("anthropic", {"role": "user", "content": [{"type": "tool_use"}]}, "tool_use block"),
        ("openai-responses", {"type": "function_call"}, "name is missing"),
        ("gemini", {"role": "user", "content": "Hi"}, "parts is missing"),
    ],
)
def test_malformed_input_names_the_index_and_the_cause(format, item, cause):
    first = {"role": "user", **({"parts": []} if format == "gemini" else {"content": "Hi"})}
    with pytest.raises(InvalidInput, match=rf"\[1\].*{cause}"):
        split(format, [first, item])


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


CALL = {"name": "f", "arguments": "{}"}
SAMPLES = {
    "openai-chat": [
        {"role": "user", "content": [IMAGES["openai-chat"], {"type": "text", "text": "a"}]},
        {"role": "assistant", "reasoning": "r", "tool_calls": [{"id": "a", "function": CALL}]},
        {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "a"}]},
    ],
    "openai-responses": [
        {"role": "user", "content": [IMAGES["openai-responses"]]},
        {"type": "reasoning", "id": "r", "summary": [{"text": "r"}]},
        {"type": "function_call", "call_id": "a", **CALL},
        {"type": "function_call_output", "call_id": "a", "output": "a"},
    ],
    "anthropic": [
        {"role": "system", "content": [{"type": "text", "text": "a"}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "", "signature": "s"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f"}]},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": [IMAGES["anthropic"]]}
            ],
        },
    ],
    "gemini": [
        {"role": "user", "parts": [IMAGES["gemini"], {"text": "a"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "f"}, "thoughtSignature": "s"}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"a": 1}}}]},
    ],
}
ODD = [None, True, 7, "", "x", [], [[]], [7], ["x"], [{}], {}, {"type": []}, {"text": 7}]


def use(messages):
    """Whatever was accepted can be edited, and is sent or refused in every format."""
    for message in messages:
        assert "new" in with_text(message, "new").text
        assert Reasoning not in map(type, without_reasoning(message).parts)
        assert map_text(message, str.upper).role == message.role
    turns = [Turn(message, seq) for seq, message in enumerate(messages)]
    for format in FORMATS:
        draft = Draft(format=format, model="gpt-6", system=[], turns=turns, marks=(0, 1))
        try:
            assert encode(draft).body["model"] == "gpt-6"
        except CannotCarry:
            continue


@pytest.mark.parametrize("format", SAMPLES)
def test_a_wrong_value_anywhere_is_refused_or_usable(format):
    refused = 0
    for path in list(places(SAMPLES[format]))[1:]:
        for value in ODD:
            data = parent = copy.deepcopy(SAMPLES[format])
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = value
            assert detect(data) in FORMATS
            try:
                messages = split(format, data)
            except InvalidInput:
                refused += 1
            else:
                use(messages)
    assert refused > 100


KEYS = "role type content parts text input instructions messages contents system source output"
WORDS = "user assistant model system tool text image message reasoning function_call_output"
JSON = st.recursive(
    st.sampled_from([None, 1, *WORDS.split()]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(JSON)
def test_any_json_is_refused_or_usable(data):
    readers = [lambda name=name: split(name, data) for name in FORMATS]
    for reader in (*readers, lambda: [say("user", data)], lambda: [answer("a", "f", data)]):
        try:
            messages = reader()
        except InvalidInput:
            continue
        use(messages)
