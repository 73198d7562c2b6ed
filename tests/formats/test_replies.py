import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.shared import rows
from turnstate._base.errors import InvalidInput
from turnstate._events.kinds import Usage
from turnstate._formats.parts import Overflow, Reasoning
from turnstate._formats.replies import decode, describe, gather, overflow

FORMATS = ["openai-chat", "openai-responses", "anthropic", "gemini"]


def streams(format):
    return [
        [json.loads(line[5:]) for line in sse.splitlines() if line.startswith("data: {")]
        for row in rows(f"data/wire/{format}.jsonl")
        if (sse := row.get("response_sse"))
    ]


def calls(outcome):
    return [(call.name, json.loads(call.arguments)) for call in outcome.message.calls]


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def block(index, start, *deltas, stop=True):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": each} for each in deltas),
        *[{"type": "content_block_stop", "index": index}] * stop,
    ]


def candidate(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}


@pytest.mark.parametrize("format", FORMATS)
def test_recorded_responses_are_kept_whole(format):
    finished = 0
    for row in rows(f"data/wire/{format}.jsonl"):
        if (response := row["response"]) is None:
            continue
        before = copy.deepcopy(response)
        outcome = decode(format, response)
        assert response == before
        assert (outcome.error is not None) == (row["status"] != 200)
        assert overflow(outcome.error) is None
        if outcome.interrupted:
            continue
        finished += 1
        assert outcome.usage.input is not None
        match response:
            case {"choices": [{"message": said}, *_]}:
                expected = [{k: v for k, v in said.items() if v or k != "tool_calls"}]
            case {"candidates": [{"content": said}, *_]}:
                expected = [said]
            case {"output": expected}:
                pass
            case _:
                expected = [{"role": "assistant", "content": response["content"]}]
        assert outcome.message.items == expected, row["source"]
    assert finished > 55


@pytest.mark.parametrize("format", FORMATS)
def test_a_recorded_stream_cut_anywhere_keeps_its_text_and_no_half_call(format):
    for chunks in streams(format):
        before = copy.deepcopy(chunks)
        whole = gather(format, chunks)
        assert not whole.interrupted
        assert whole.usage.input
        assert whole.message.text or whole.message.calls
        seen = ""
        for end in range(len(chunks)):
            part = gather(format, chunks[:end])
            assert part.interrupted == (part.finish is None)
            assert part.message.text.startswith(seen)
            seen = part.message.text
            assert whole.message.text.startswith(seen)
            assert calls(part) == calls(whole)[: len(calls(part))]
            assert (
                not part.message.parts
                or not isinstance(part.message.parts[-1], Reasoning)
                or (seen or calls(part))
            )
        assert chunks == before


@pytest.mark.parametrize("format", [*FORMATS, "local-chat"])
def test_no_chunks_and_errors_in_place_of_a_reply(format):
    empty = gather(format, [])
    assert (empty.interrupted, empty.message.items, empty.error) == (True, [], None)
    body = {"error": {"message": "overloaded"}}
    for outcome in decode(format, body), gather(format, [body]):
        assert outcome.interrupted
        assert describe(outcome.error) == "overloaded"


@pytest.mark.parametrize(
    ("format", "response", "usage"),
    [
        (
            "anthropic",
            {"content": [], "usage": {"input_tokens": 100, "cache_read_input_tokens": 9000}},
            Usage(input=9100, cache_read=9000),
        ),
        (
            "local-chat",
            {
                "choices": [{"message": {"content": "a"}}],
                "usage": {"prompt_tokens": 9100, "prompt_tokens_details": {"cached_tokens": 9000}},
            },
            Usage(input=9100, cache_read=9000),
        ),
        (
            "openai-responses",
            {"output": [], "usage": {"input_tokens_details": {"cache_write_tokens": 7}}},
            Usage(cache_write=7),
        ),
        (
            "gemini",
            {"usage_metadata": {"candidates_token_count": 2, "thoughts_token_count": 5}},
            Usage(output=7),
        ),
        ("openai-responses", {"output": [], "usage": {"input_tokens": "many"}}, None),
    ],
)
def test_usage(format, response, usage):
    assert decode(format, response).usage == usage


def test_fields_added_by_the_sdks_are_dropped_and_new_ones_kept():
    function = {"name": "f", "arguments": "{}"}
    call = {"id": "c", "type": "function", "function": function}
    sent = {**call, "function": {**function, "parsed_arguments": {}}}
    said = {"role": "assistant", "content": "1", "novel": {"parsed": 1}}
    response = {"choices": [{"message": {**said, "parsed": 1, "tool_calls": [sent]}}]}
    assert decode("openai-chat", response).message.items == [{**said, "tool_calls": [call]}]

    text = {"type": "text", "text": "1"}
    outcome = decode("anthropic", {"content": [{**text, "parsed_output": 1}, {"type": "novel"}]})
    assert outcome.message.items[0]["content"] == [text, {"type": "novel"}]

    text = {"type": "output_text", "text": "1"}
    said = {"type": "message", "role": "assistant", "content": [text]}
    call = {"type": "function_call", "call_id": "c", **function}
    output = [{**said, "content": [{**text, "parsed": 1}]}, {**call, "parsed_arguments": {}}]
    assert decode("openai-responses", {"output": output}).message.items == [said, call]


@pytest.mark.parametrize("reason", ["max_tokens", "model_context_window_exceeded", None])
def test_a_plausible_call_at_the_cut_is_dropped_with_the_thinking_that_led_to_it(reason):
    content = [
        {"type": "text", "text": "Deleting"},
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "tool_use", "id": "t", "name": "delete", "input": {}},
    ]
    outcome = decode("anthropic", {"content": content, "stop_reason": reason})
    assert outcome.interrupted
    assert outcome.message.items[0]["content"] == content[:1]


def test_the_output_limit_keeps_finished_calls_only():
    chunks = [piece('{"a":1}', "f", index=0, id="x"), piece('{"a":', "g", index=1, id="y")]
    outcome = gather("openai-chat", [*chunks, delta("length")])
    assert (outcome.interrupted, outcome.finish) == (True, "length")
    assert calls(outcome) == [("f", {"a": 1})]


def test_reasoning_goes_with_the_half_call_after_it():
    said = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "a"}],
    }
    output = [
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a'},
        {**said, "id": "msg"},
    ]
    why = {"reason": "max_output_tokens"}
    response = {"status": "incomplete", "incomplete_details": why, "output": output}
    outcome = decode("openai-responses", response)
    assert (outcome.message.items, outcome.finish) == ([said], "max_output_tokens")


@pytest.mark.parametrize(
    "chunks",
    [
        [piece('{"a"', "f", id="x"), piece(":1}"), piece("{}", "g", id="y")],
        [piece('{"a":1}', "f", index=0, id="x"), piece("{}", "g", index=0, id="y")],
        [piece('{"a":1}', "f", index=0, id=""), piece("{}", "g", index=0, id="")],
        [piece('{"a":1}', "f"), piece("{}", "g")],
        [piece('{"a"', "f", index=0), piece("{}", "g", index=1), piece(":1}", "f", index=0)],
    ],
    ids=["no index", "one index", "empty ids", "neither", "interleaved, name repeated"],
)
def test_calls_from_compatible_servers(chunks):
    outcome = gather("local-chat", [*chunks, delta("tool_calls")])
    assert calls(outcome) == [("f", {"a": 1}), ("g", {})]


def test_unknown_delta_fields_survive():
    detail = {"type": "reasoning.text", "index": 0, "format": "v1"}
    extra = {"google": {"thought_signature": "c2ln"}}
    chunks = [
        delta(reasoning_content="ha", reasoning_details=[{**detail, "text": "ha"}], voice="low"),
        delta(reasoning_content="ha", reasoning_details=[{**detail, "text": "ha"}], voice="low"),
        delta(reasoning_content=None, reasoning_details=[{**detail, "signature": "s"}]),
        {"type": "chunk", "chunk": delta(content="Hi", extra_content=extra), "snapshot": {}},
        {"type": "content.delta", "delta": "Hi"},
        {"choices": [{"index": 1, "delta": {"content": "a second choice"}}]},
        delta("stop"),
    ]
    assert gather("openai-chat", chunks).message.items == [
        {
            "role": "assistant",
            "content": "Hi",
            "reasoning_content": "haha",
            "reasoning_details": [{**detail, "text": "haha", "signature": "s"}],
            "voice": "low",
            "extra_content": extra,
        }
    ]


def test_anthropic_stream_with_a_new_block_and_a_call_cut_by_the_limit():
    start = {"usage": {"input_tokens": 5, "cache_read_input_tokens": 10, "output_tokens": 1}}
    end = {"input_tokens": None, "output_tokens": 9}
    chunks = [
        {"type": "message_start", "message": start},
        *block(0, {"type": "novel", "note": None}, {"type": "novel_delta", "note": "new"}),
        {"type": "never_seen"},
        *block(1, {"type": "tool_use", "id": "t", "name": "f", "input": {}}),
        {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": end},
    ]
    outcome = gather("anthropic", chunks)
    assert outcome.message.items[0]["content"] == [{"type": "novel", "note": "new"}]
    assert outcome.usage == Usage(input=15, output=9, cache_read=10)
    chunks[-1]["delta"]["stop_reason"] = "tool_use"
    assert calls(gather("anthropic", chunks)) == [("f", {})]


def test_errors_inside_a_stream_keep_the_text():
    error = {"code": "context_length_exceeded", "message": "no room"}
    written = {"type": "response.output_text.delta", "output_index": 0, "delta": "Hi"}
    for format, chunks in [
        ("openai-chat", [delta(content="Hi"), {"error": error}]),
        ("openai-responses", [written, {"type": "error", **error}]),
        ("openai-responses", [written, {"type": "response.failed", "response": {"error": error}}]),
        (
            "anthropic",
            [*block(0, {"type": "text", "text": "Hi"}), {"type": "error", "error": error}],
        ),
        ("gemini", [candidate({"text": "Hi"}), {"error": error}]),
    ]:
        outcome = gather(format, chunks)
        assert (outcome.message.text, outcome.interrupted) == ("Hi", True)
        assert overflow(outcome.error) == Overflow()


def test_gemini_joins_text_but_never_a_signed_part():
    signed = {"text": "", "thoughtSignature": "c2ln"}
    chunks = [
        candidate({"text": "a"}),
        candidate({"text": "b"}, {}),
        candidate(signed, finishReason="STOP"),
    ]
    assert gather("gemini", chunks).message.items[0]["parts"] == [{"text": "ab"}, signed]


def test_a_blocked_gemini_prompt_is_an_error():
    outcome = decode("gemini", {"promptFeedback": {"blockReason": "SAFETY"}})
    assert describe(outcome.error) == "SAFETY: the prompt was blocked"


def test_another_format_is_named():
    with pytest.raises(InvalidInput, match="looks like gemini"):
        decode("anthropic", candidate({"text": "a"}))
    with pytest.raises(InvalidInput, match="looks like openai-chat"):
        gather("anthropic", [delta(content="a")])
    with pytest.raises(InvalidInput, match="chunk of a stream"):
        decode("openai-chat", delta(content="a"))
    with pytest.raises(InvalidInput, match="chunk 1 is str"):
        gather("gemini", ["text"])


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_replies_are_read_or_refused_clearly(format):
    whole = [row["response"] for row in rows(f"data/wire/{format}.jsonl") if row["response"]]
    samples = [json.dumps(sample) for sample in whole + streams(format)]

    @settings(derandomize=True, max_examples=150, deadline=None, database=None)
    @given(st.randoms(use_true_random=True))
    def check(random):
        sample = json.loads(random.choice(samples))
        for parent, key in random.choices(list(places(sample)), k=4):
            parent[key] = random.choice([None, 3, "x", [], [1], {}, {"type": []}, True])
        try:
            outcome = (gather if isinstance(sample, list) else decode)(format, sample)
        except InvalidInput as refusal:
            said = str(refusal)
            assert f"in the {format} format" in said
        else:
            assert isinstance(outcome.message.text, str)

    check()


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("prompt is too long: 210,000 tokens > 200,000 maximum", Overflow(210_000, 200_000)),
        (
            "input length and `max_tokens` exceed context limit: 900 + 200 > 1000",
            Overflow(900, 800),
        ),
        (
            "This model's maximum context length is 4097 tokens. However, your messages "
            "resulted in 5000 tokens.",
            Overflow(5000, 4097),
        ),
        (
            "This model's maximum context length is 4096 tokens. However, you requested 5000 "
            "tokens (4000 in the messages, 1000 in the completion).",
            Overflow(4000, 3096),
        ),
        (
            "The input token count (1200) exceeds the maximum number of tokens allowed (1000).",
            Overflow(1200, 1000),
        ),
        (
            {"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 9, "n_ctx": 8}},
            Overflow(9, 8),
        ),
        (RuntimeError("Your input exceeds the context window of this model."), Overflow()),
        ({"error": {"type": "request_too_large"}}, Overflow()),
        ({"error": {"code": 429, "message": "prompt is too long for your tier"}}, None),
        ({"error": {"message": "bad call", "failed_generation": "prompt is too long"}}, None),
        (TimeoutError(), None),
    ],
)
def test_overflow(error, expected):
    assert overflow(error) == expected


def test_a_description_is_one_bounded_printable_line():
    line = describe(ValueError("a\nb\x1b[2J\ud800\u2028" + "c" * 100_000))
    assert line.startswith("ValueError: a b")
    assert line.isprintable()
    assert len(line) == 500
    assert describe(TimeoutError()) == "TimeoutError"
    assert describe({"odd": 1}) == "{'odd': 1}"
