"""Drafts become valid requests, changed from their own format only where a rule demands it."""

import base64
import copy
import json
import random
import struct

import pytest

from support.exchanges import RECORDED, arguments
from support.shared import rows
from support.speakers import MODELS, PNG, PNG_URL, SPEAKERS, Reply
from support.validity import problems
from turnstate._base.errors import CannotCarry, InvalidInput
from turnstate._formats import (
    FORMATS,
    answer,
    binds_thinking,
    check_params,
    encode,
    history_key,
    say,
    sent_parts,
    split,
    with_text,
)
from turnstate._formats.parts import Draft, Reasoning, Turn

HI, YES = say("user", "Hi"), say("assistant", "Yes")
THINKING = {"type": "thinking", "thinking": "Hm", "signature": "SEAL"}
IMAGE = {"type": "image_url", "image_url": {"url": PNG_URL}}
CLAUDE = "anthropic"


def text(words, **extra):
    return {"type": "text", "text": words, **extra}


def calling(*ids, name="f", arguments="{}", **extra):
    function = {"name": name, "arguments": arguments}
    calls = [{"id": id, "type": "function", "function": function} for id in ids]
    return say("assistant", {"role": "assistant", "tool_calls": calls, **extra})


def send(format, *messages, model=None, **options):
    """Encodes messages (or turns), pairing results with calls, and checks the request."""
    system, turns, waiting, taken = [], [], [], set()
    for seq, message in enumerate(messages, 1):
        turn = message if isinstance(message, Turn) else Turn(message)
        message, ids = turn.message, []
        for n, call in enumerate(message.calls):
            ids.append(call.id if call.id and call.id not in taken else f"made.{seq}.{n}")
            taken.add(ids[-1])
            waiting.append((call.id, ids[-1]))
        if message.role == "tool":
            pair = next((p for p in waiting if p[0] == message.result.call_id), waiting[0])
            waiting.remove(pair)
            ids = [pair[1]]
        turn = Turn(message, seq, tuple(ids), model=turn.model, unbound=turn.unbound)
        (system if message.role == "system" and not turns else turns).append(turn)
    draft = Draft(
        format=format, model=model or MODELS[format], system=system, turns=turns, **options
    )
    before = copy.deepcopy(draft)
    encoded = encode(draft)
    assert draft == before
    assert problems(format, encoded.body) == []
    return encoded


def sent(format, *messages, **options):
    return send(format, *messages, **options).body[history_key(format)]


def prompt(body):
    config = body.get("config", {})
    return body.get("system"), body.get("instructions"), config.get("system_instruction")


@pytest.mark.parametrize("format", RECORDED)
def test_accepted_requests_come_back_unchanged_and_convert(format):
    key, converted = history_key(format), 0
    for row in rows(f"data/wire/{format}.jsonl"):
        if row["status"] != 200:
            continue
        request = arguments(format, row)
        messages = split(format, request)
        body = send(format, *messages, model=request["model"]).body
        assert json.dumps([body[key], prompt(body)]) == json.dumps([request[key], prompt(request)])
        for other in FORMATS:
            try:
                converted += bool(send(other, *messages, marks=(0, 1)))
            except CannotCarry:
                assert other != format
    assert converted > 300


def conversation(rng):
    messages = [say("system", "Be brief.")]
    for _ in range(rng.randint(0, 6)):
        format = rng.choice(FORMATS)
        speaker, words = SPEAKERS[format], rng.choice(["", " ", "Some words"])
        if rng.random() < 0.4:
            messages += split(format, speaker.user(words, rng.random() < 0.3))
            continue
        ids = rng.sample(["call_0", "a|b", "x" * 70, "abcdefghi"], rng.choice([0, 1, 2]))
        seal = rng.choice([None, f"SEAL-{format}-{len(messages)}"])
        messages += split(format, speaker.assistant(Reply(words, [(id, {}) for id in ids], seal)))
        if rng.random() < 0.2:
            messages.append(YES)
        for id in rng.sample(ids, len(ids)):
            own = split(format, speaker.result(id, words, rng.random() < 0.3))
            value = rng.choice(["", None, 7, {"a": 1}, [IMAGE]])
            messages += rng.choice([own, [answer(id, "find", value, rng.random() < 0.2)]])
        if rng.random() < 0.1:
            messages.append(say("system", "Be kind."))
    return messages


@pytest.mark.parametrize("format", FORMATS)
def test_any_mixture_of_formats_is_valid_and_keeps_its_prefix(format):
    for seed in range(150):
        messages = conversation(random.Random(seed))
        body = json.dumps(send(format, *messages, marks=(0,)).body)
        assert not any(f"SEAL-{other}" in body for other in FORMATS if other != format)
        # The reply is recorded, so it answers whatever the earlier request ended with.
        earlier = sent(format, *messages)
        later = sent(format, *messages, Turn(YES, model="m"), HI)
        assert later[: len(earlier)] == earlier, seed


def test_plain_turns_take_the_simplest_shape():
    messages = say("system", "A"), say("system", "B"), HI
    user = {"role": "user", "content": "Hi"}
    chat = {"model": "m", "messages": [{"role": "system", "content": "A\n\nB"}, user]}
    assert {format: send(format, *messages, model="m").body for format in FORMATS} == {
        "openai-chat": chat,
        "local-chat": chat,
        "openai-responses": {"model": "m", "instructions": "A\n\nB", "input": [user]},
        "anthropic": {"model": "m", "max_tokens": 4096, "system": "A\n\nB", "messages": [user]},
        "gemini": {
            "model": "m",
            "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
            "config": {"system_instruction": "A\n\nB"},
        },
    }


@pytest.mark.parametrize("format", FORMATS)
def test_blank_messages_are_silent_and_glue_is_listed(format):
    encoded = send(format, say("user", " \n"), YES, say("assistant", ""))
    assert encoded.silent == [1, 3]
    assert encoded.added == ([] if format.startswith("openai") else ["Continue."] * 2)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("broken", ['{"a": ', "[1]", '{"a": NaN}', '{"a":' * 5000])
def test_broken_calls_are_sendable(format, broken):
    call = calling("a", name="no such.tool", arguments=broken)
    body = json.dumps(sent(format, HI, call, answer("a", "f", "")))
    assert "no such" not in body
    assert ("NaN" in body) == ("NaN" in broken)


def test_a_legacy_function_call_keeps_its_form_only_in_its_own_format():
    call = {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}
    messages = HI, say("assistant", call), answer("1", "f", "x")
    turns = [Turn(message, ids=("1",)) for message in messages]
    body = encode(Draft(format="openai-chat", model="m", system=[], turns=turns)).body
    assert body["messages"][1:] == [call, {"role": "function", "name": "f", "content": "x"}]
    assert sent("local-chat", *messages)[2]["role"] == "tool"


def test_a_split_message_is_put_together_with_its_results_first():
    results = [{"type": "tool_result", "tool_use_id": id, "content": ""} for id in "ab"]
    wire = {"content": [text("Also"), *results], "role": "user"}
    last = sent(CLAUDE, HI, calling("a", "b"), *split(CLAUDE, wire))[-1]
    assert last == {"content": [*results, text("Also")], "role": "user"}


def test_gemini_calls_without_ids_are_answered_in_order_without_ids():
    reply = say("assistant", [{"functionCall": {"name": name}} for name in "fg"])
    turns = [
        Turn(HI),
        Turn(reply, ids=("1", "2")),
        Turn(answer("2", "g", {"a": 1}), ids=("2",)),
        Turn(answer("1", "f", 7), ids=("1",)),
    ]
    contents = encode(Draft(format="gemini", model="gemini-2.5-pro", system=[], turns=turns)).body
    assert contents["contents"][1] is reply.items[0]
    assert contents["contents"][2]["parts"] == [
        {"functionResponse": {"name": "f", "response": {"output": 7}}},
        {"functionResponse": {"name": "g", "response": {"a": 1}}},
    ]


def test_an_image_in_a_result_follows_all_the_results_in_chat():
    messages = HI, calling("a", "b"), answer("a", "f", [IMAGE]), answer("b", "f", "Done")
    for format, glue in (("openai-chat", []), ("local-chat", ["assistant"])):
        out = sent(format, *messages)
        assert [message["role"] for message in out[2:]] == ["tool", "tool", *glue, "user"]
        assert out[-1]["content"][-1] == IMAGE


@pytest.mark.parametrize(
    ("model", "binds"),
    [
        ("claude-3-7-sonnet-20250219", False),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", False),
        ("claude-opus-4-8", False),
        ("claude-opus-5-5", True),
        ("unknown", True),
    ],
)
def test_unbound_thinking_is_dropped_where_it_binds(model, binds):
    turn = Turn(say("assistant", [THINKING, text("Yes")]), unbound=True)
    encoded = send(CLAUDE, HI, turn, HI, model=model)
    assert binds_thinking(CLAUDE, model) == binds
    assert ("SEAL" not in json.dumps(encoded.body)) == binds
    assert encoded.omitted == [(2, "reasoning")] * binds
    assert (Reasoning not in map(type, sent_parts(turn, CLAUDE, model))) == binds


def test_unsigned_thinking_is_never_sent():
    reply = say("assistant", [{**THINKING, "signature": ""}, text("Yes")])
    assert sent(CLAUDE, HI, reply, HI)[1]["content"] == [text("Yes")]


def test_a_system_turn_stays_in_place_or_is_hoisted_at_the_cost_of_earlier_thinking():
    [note] = split(CLAUDE, {"role": "system", "content": "Be kind."})
    start = HI, say("assistant", [THINKING, text("Yes")])
    kept, hoisted = send(CLAUDE, *start, HI, note).body, send(CLAUDE, *start, note, HI).body
    assert (kept["messages"][-1], "SEAL" in json.dumps(kept)) == (note.items[0], True)
    assert (hoisted["system"], "SEAL" in json.dumps(hoisted)) == ("Be kind.", False)
    assert send(CLAUDE, HI, note, model="claude-sonnet-5").body["system"] == "Be kind."


@pytest.mark.parametrize(
    ("writer", "reader", "kept"),
    [
        ("deepseek-v4", "deepseek-reasoner", "Hm"),
        (None, "qwen3", "Hm"),
        ("deepseek-v4", "gpt-5", None),
        ("qwen3", "deepseek-v4", ""),
    ],
)
def test_chat_reasoning_stays_in_its_family(writer, reader, kept):
    turn = Turn(calling("a", reasoning_content="Hm"), model=writer)
    out = sent("openai-chat", HI, turn, answer("a", "f", "x"), model=reader)
    assert out[1].get("reasoning_content") == kept


@pytest.mark.parametrize("piecemeal", [False, True])
def test_responses_reasoning_needs_a_follower_and_a_way_to_be_found(piecemeal):
    format = "openai-responses"
    reasoning = {"type": "reasoning", "id": "rs", "summary": []}
    reply = {"type": "message", "role": "assistant", "content": "Yes"}
    items = [reasoning, {**reply, "id": "msg"}]
    said = [say("assistant", item) for item in (items if piecemeal else [items])]
    assert sent(format, HI, *said)[1:] == items
    assert sent(format, HI, *said, params={"store": False})[1:] == [reply]
    assert send(format, HI, say("assistant", reasoning), HI).silent == [2]


@pytest.mark.parametrize(
    ("kind", "value", "output"),
    [
        ("custom_tool_call", "x", "custom_tool_call_output"),
        ("shell_call", "x", "shell_call_output"),
        ("apply_patch_call", "x", "apply_patch_call_output"),
        ("computer_call", [IMAGE], "computer_call_output"),
        ("computer_call", "Denied", "function_call_output"),
    ],
)
def test_a_result_matches_its_kind_of_call(kind, value, output):
    call = say("assistant", {"type": kind, "call_id": "a", "name": "f"})
    out = sent("openai-responses", HI, call, answer("a", "f", value))
    assert [item["type"] for item in out[1:]] == [output.removesuffix("_output"), output]
    [result] = split("openai-responses", out[2])
    assert "stub" in json.dumps(sent("openai-responses", HI, call, with_text(result, "stub")))


def png(side):
    start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", side, 1)
    return {"inlineData": {"mimeType": "image/png", "data": base64.b64encode(start).decode()}}


JPEG = b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08" + struct.pack(">HH", 9000, 1)


@pytest.mark.parametrize(
    ("content", "thing"),
    [
        ([{"type": "input_file", "file_id": "file-1"}], "file-1"),
        ([{"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}], "audio"),
        ([{"type": "hologram"}], "hologram"),
        ([{"inlineData": {"mimeType": "image/heic", "data": PNG}}], "image/heic"),
        ([png(8001)], "8001 pixels"),
        ([png(2001)] * 21, "2001 pixels"),
        ([png(1)] * 601, "601 images"),
        (
            [{"inlineData": {"mimeType": "image/jpeg", "data": base64.b64encode(JPEG).decode()}}],
            "9000",
        ),
    ],
)
def test_what_cannot_be_carried_is_named(content, thing):
    with pytest.raises(CannotCarry, match=rf"event 2 .*anthropic.*{thing}.*exclude.*correct"):
        send(CLAUDE, HI, say("user", content))


def test_foreign_traces_and_reasoning_are_listed():
    reply = say("assistant", [THINKING, {"type": "server_tool_use", "id": "s"}])
    encoded = send("gemini", HI, reply)
    assert (encoded.omitted, encoded.silent) == ([(2, "reasoning"), (2, "server_tool_use")], [2])


@pytest.mark.parametrize(
    "params",
    [
        {"system": "x"},
        {"previous_response_id": "r"},
        {"extra_body": {"messages": []}},
        {"generationConfig": {"cachedContent": "c"}},
        {"config": {"http_options": {"extra_body": {"contents": []}}}},
    ],
)
def test_params_cannot_get_past_the_log(params):
    with pytest.raises(InvalidInput, match="past the log"):
        check_params("gemini", params)


def test_params_land_where_the_sdk_takes_them():
    params = {"messages": None, "extra_body": {"messages": None}, "temperature": 0, "max_tokens": 9}
    body = send(CLAUDE, HI, model="claude-haiku-4-5", params=params).body
    assert (body["max_tokens"], body["extra_body"]) == (9, {"temperature": 0})
    with pytest.raises(InvalidInput, match="temperature"):
        send(CLAUDE, HI, params=params)
    params = {"seed": 1, "generationConfig": {"topK": 2}}
    assert send("gemini", HI, params=params).body["config"] == {"seed": 1, "topK": 2}


def marked(data, key="cache_control"):
    """The text or name of each block that has a cache mark."""
    if isinstance(data, list):
        return [found for item in data for found in marked(item, key)]
    if not isinstance(data, dict):
        return []
    own = [data.get("text") or data.get("name") or "request"] if key in data else []
    return marked(list(data.values()), key) + own


def test_anthropic_marks():
    turns = say("user", "A"), say("assistant", [text("B"), THINKING]), say("user", "C")
    tools = [{"name": "f", "input_schema": {}}, {"name": "g", "defer_loading": True}]
    system = say("system", "S")
    assert marked(send(CLAUDE, system, *turns).body) == []
    assert marked(send(CLAUDE, system, *turns, marks=(0, 2, 3)).body) == ["S", "B", "C"]
    assert marked(send(CLAUDE, *turns, tools=tools, marks=(0,)).body) == ["f"]
    params = {"cache_control": {"type": "ephemeral"}}
    assert marked(send(CLAUDE, *turns, params=params, marks=(1, 3)).body) == ["request"]


def test_the_callers_own_marks_count_and_keep_their_order():
    def own(words, ttl="5m"):
        return say("user", [text(words, cache_control={"type": "ephemeral", "ttl": ttl})])

    assert marked(send(CLAUDE, *map(own, "ABCDE"), HI, marks=(1, 6)).body) == [*"CDE", "Hi"]
    assert marked(send(CLAUDE, own("A"), own("B", "1h"), HI, marks=(3,)).body) == ["B", "Hi"]


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses"])
@pytest.mark.parametrize(
    ("model", "points", "key"),
    [("gpt-6-sol", ["A"], "k"), ("gpt-5-2025-08-07", [], "k"), ("o3", [], "k"), ("qwen", [], None)],
)
def test_openai_marks(format, model, points, key):
    turns = say("user", "A"), YES, HI
    body = send(format, *turns, model=model, marks=(2, 3), cache_key="k").body
    assert (marked(body, "prompt_cache_breakpoint"), body.get("prompt_cache_key")) == (points, key)
    assert "prompt_cache" not in json.dumps(send(format, *turns, model=model, cache_key="k").body)


@pytest.mark.parametrize(
    ("mime", "header"),
    [
        ("image/webp", b"RIFF\0\0\0\0WEBPVP8X" + bytes(8) + struct.pack("<HxHx", 8_999, 9)),
        (
            "image/jpeg",
            b"\xff\xd8\xff\xe1\x80\x02" + bytes(0x8000) + b"\xff\xc0\0\x11\x08\0\x0a\x23\x28",
        ),
    ],
    ids=["webp", "jpeg after long metadata"],
)
def test_an_image_too_long_for_anthropic_is_refused_whatever_its_header(mime, header):
    source = {"type": "base64", "media_type": mime, "data": base64.b64encode(header).decode()}
    turn = Turn(say("user", {"type": "image", "source": source}))
    with pytest.raises(CannotCarry, match="9000 pixels long"):
        encode(Draft(format="anthropic", model="claude-opus-5", system=[], turns=[turn]))
