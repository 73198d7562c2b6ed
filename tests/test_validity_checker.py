"""The checker passes what real providers accepted, and each of its rules can fail."""

import base64
import struct

import pytest

from support.exchanges import accepted, arguments
from support.validity import problems


def says(role, *blocks, **fields):
    return {"role": role, "content": list(blocks) or "Hello", **fields}


def calls(*ids, name="find", arguments="{}"):
    function = {"name": name, "arguments": arguments}
    return {"role": "assistant", "tool_calls": [{"id": id, "function": function} for id in ids]}


def answers(id):
    return says("tool", tool_call_id=id)


def item(kind, call_id="a", **fields):
    return {"type": kind, "call_id": call_id, "arguments": "{}", "output": "", **fields}


def uses(id="a", input=None):
    return {"type": "tool_use", "id": id, "name": "find", "input": input or {}}


def result(id="a", content="Found"):
    return {"type": "tool_result", "tool_use_id": id, "content": content}


def text(text="Hello", **fields):
    return {"type": "text", "text": text, **fields}


def image(side=1, mime="image/png"):
    data = base64.b64encode(b"\x89PNG".ljust(16) + struct.pack(">II", side, side)).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": mime, "data": data}}


def turn(role, *parts):
    return {"role": role, "parts": list(parts)}


def response(**fields):
    return {"function_response": {"name": "find", "response": {}, **fields}}


def maker(format, field, model):
    return lambda *history, **more: (format, {"model": model, field: list(history), **more})


chat = maker("openai-chat", "messages", "gpt-5")
local = maker("local-chat", "messages", "mistral")
responses = maker("openai-responses", "input", "gpt-5")
claude = maker("anthropic", "messages", "claude-opus-5-5")
gemini = maker("gemini", "contents", "gemini-3.6-flash")

USER, ASSISTANT, SYSTEM = says("user"), says("assistant"), says("system")
NINE = "abcdefghi"
CALL, OUTPUT = item("function_call"), item("function_call_output")
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
REPLY = says("assistant", id="msg_1")
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
THINKING = {"type": "thinking", "thinking": "", "signature": "c2ln"}
USES, RESULT = says("assistant", uses()), says("user", result())
SHORT = {"cache_control": {"type": "ephemeral"}}
LONG = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
WORDS, UNSIGNED = {"text": "Hello"}, {"functionCall": {"name": "find"}}
SIGNED = {**UNSIGNED, "thought_signature": "c2ln"}
ASKS, TELLS = turn("user", WORDS), turn("model", WORDS)
STEP, RESPONDS = turn("model", SIGNED), turn("user", response())

VALID = [
    chat(SYSTEM, USER, calls("a", "b"), answers("b"), answers("a"), USER, SYSTEM, USER),
    local(SYSTEM, USER, calls(NINE), answers(NINE), ASSISTANT, USER),
    responses(USER, REASONING, {**CALL, "id": "fc_1"}, OUTPUT, REASONING, REPLY, USER),
    claude(USER, USER, says("assistant", THINKING, uses()), RESULT, USER, SYSTEM),
    claude(says("user", text(**LONG), *[text(**SHORT)] * 3, *[image(8_000)] * 20)),
    gemini(ASKS, turn("model", UNSIGNED), RESPONDS, TELLS, ASKS),
    gemini(ASKS, turn("model", SIGNED, UNSIGNED), turn("user", WORDS, response(), response())),
]

BROKEN = [
    ("no messages", chat()),
    ("cannot be sent", chat(says("user", text("\ud83d")))),
    ("unknown role", chat(says("model"))),
    ("has no result", chat(USER, calls("a"))),
    ("has no result", chat(USER, calls("a"), USER, answers("a"))),
    ("has no call", chat(USER, answers("a"))),
    ("has no call", chat(USER, calls("a"), answers("a"), answers("a"))),
    ("not unique", chat(USER, calls("a", "a"), answers("a"), answers("a"))),
    ("tool_calls is empty", chat(USER, says("assistant", tool_calls=[]))),
    ("call id", chat(USER, calls("a" * 41), answers("a" * 41))),
    ("no content", chat(USER, {"role": "assistant", "content": None})),
    ("an image", chat(USER, calls("a"), says("tool", {"type": "image_url"}, tool_call_id="a"))),
    ("tool name", chat(USER, calls("a", name="orders.find"), answers("a"))),
    ("tool name", chat(USER, tools=[{"function": {"name": "a" * 65}}])),
    ("not a string", chat(USER, calls("a", arguments={}), answers("a"))),
    ("breakpoint", chat(says("user", **BREAKPOINT))),
    ("has no result", local(USER, calls(NINE))),
    ("one system message", local(SYSTEM, SYSTEM, USER)),
    ("one system message", local(USER, SYSTEM)),
    ("no user message", local(SYSTEM)),
    ("do not alternate", local(USER, USER)),
    ("does not start", local(calls(NINE), answers(NINE))),
    ("user directly follows tool", local(USER, calls(NINE), answers(NINE), USER)),
    ("assistant directly follows", local(USER, ASSISTANT, calls(NINE), answers(NINE))),
    ("not a string", local(says("user", text()))),
    ("call id", local(USER, calls("call_1234"), answers("call_1234"))),
    ("reasoning_content", local(USER, calls(NINE), answers(NINE), model="deepseek-reasoner")),
    ("has no result", responses(USER, CALL)),
    ("no call before it", responses(USER, OUTPUT, CALL)),
    ("not unique", responses(USER, CALL, OUTPUT, CALL, OUTPUT)),
    ("call id", responses(USER, *({**x, "call_id": "a" * 65} for x in (CALL, OUTPUT)))),
    ("not a string", responses(USER, {**CALL, "arguments": {}}, OUTPUT)),
    ("neither a string", responses(USER, CALL, {**OUTPUT, "output": None})),
    ("following item", responses(USER, REASONING)),
    ("following item", responses(USER, REASONING, says("user", id="msg_1"))),
    ("following item", responses(USER, REASONING, ASSISTANT, USER)),
    ("encrypted_content", responses(USER, REASONING, REPLY, USER, store=False)),
    ("an input part", responses(USER, says("assistant", {"type": "input_text"}))),
    ("breakpoint", responses(USER, says("assistant", {"type": "output_text", **BREAKPOINT}))),
    ("does not start", claude(ASSISTANT, USER)),
    ("ends with the assistant", claude(USER, ASSISTANT)),
    ("unknown role", claude(USER, says("tool"))),
    ("temperature", claude(USER, temperature=0)),
    ("no content", claude(USER, {"role": "user", "content": []})),
    ("has no result", claude(USER, USES, USER)),
    ("has no result", claude(USER, USES, model="claude-sonnet-4-5")),
    ("has no call", claude(USER, USES, RESULT, RESULT)),
    ("come first", claude(USER, USES, USER, RESULT)),
    ("a result is in", claude(USER, says("assistant", result()), USER)),
    ("own block", claude(says("user", THINKING))),
    ("not unique", claude(USER, USES, RESULT, USES, RESULT)),
    ("call id", claude(USER, says("assistant", uses("a.1")), says("user", result("a.1")))),
    ("not an object", claude(USER, says("assistant", uses(input="{}")), RESULT)),
    ("neither a string", claude(USER, USES, says("user", result(content=7)))),
    ("blank", claude(says("user", text(" \n")))),
    ("blank", claude(USER, system=[text("")])),
    ("blank", claude(USER, USES, says("user", result(content=[text("")])))),
    ("takes no system", claude(USER, SYSTEM, model="claude-sonnet-5")),
    ("not between", claude(USER, SYSTEM, USER)),
    ("not between", claude(USER, ASSISTANT, SYSTEM)),
    ("no signature", claude(USER, says("assistant", {**THINKING, "signature": ""}), USER)),
    ("image type", claude(USER, USES, says("user", result(content=[image(mime="image/bmp")])))),
    ("8000 pixels", claude(says("user", image(8_001)))),
    ("2000 pixels", claude(says("user", *[image(2_001)] * 21))),
    ("600 images", claude(says("user", *[image()] * 601))),
    ("four cache markers", claude(says("user", *[text(**SHORT)] * 3), tools=[SHORT], **SHORT)),
    ("on thinking", claude(USER, says("assistant", {**THINKING, **SHORT}), USER)),
    ("longer cache lifetime", claude(says("user", text(**LONG)), system=[text(**SHORT)])),
    ("unknown role", gemini(turn("system", WORDS), ASKS)),
    ("instruction has no parts", gemini(ASKS, config={"system_instruction": {"parts": []}})),
    ("a turn has no parts", gemini(turn("user"))),
    ("no fields", gemini(turn("user", WORDS, {"text": None}))),
    ("wrong role", gemini(ASKS, turn("user", SIGNED), RESPONDS)),
    ("ends with the model", gemini(ASKS, TELLS)),
    ("does not follow a user", gemini(STEP, RESPONDS)),
    ("does not follow a user", gemini(ASKS, TELLS, STEP, RESPONDS)),
    ("has no result", gemini(ASKS, turn("model", SIGNED, UNSIGNED), RESPONDS, RESPONDS)),
    ("has no call", gemini(ASKS, STEP, turn("user", response(id="other")))),
    ("after the responses", gemini(ASKS, STEP, turn("user", response(), WORDS))),
    ("response is not an object", gemini(ASKS, STEP, turn("user", response(response="Found")))),
    ("args are not", gemini(ASKS, turn("model", {"functionCall": {"args": "{}"}}))),
    ("signature", gemini(ASKS, turn("model", UNSIGNED), RESPONDS, STEP, RESPONDS)),
]


@pytest.mark.parametrize(("format", "body"), VALID)
def test_a_valid_request_passes(format, body):
    assert problems(format, body) == []


@pytest.mark.parametrize(("words", "case"), BROKEN, ids=[f"{f}: {w}" for w, (f, _) in BROKEN])
def test_a_broken_rule_is_named(words, case):
    assert words in "\n".join(problems(*case))


@pytest.mark.parametrize(("format", "row"), accepted())
def test_what_a_provider_accepted_passes(format, row):
    assert problems(format, arguments(format, row)) == []
