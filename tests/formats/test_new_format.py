"""A new wire format takes one folder and one registration, and no edit to the core."""

import ast
from pathlib import Path

import pytest

import turnstate
from support import telegram
from support.validity import problems
from turnstate._formats import FORMATS, format_at, register, registry, wire_format
from turnstate.testing import Say, ScriptedModel

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = {"name": "weather", "input_schema": SCHEMA}


@pytest.fixture
def chat(store, monkeypatch):
    monkeypatch.setattr(registry, "_REGISTERED", dict(registry._REGISTERED))
    register(telegram.FORMAT)
    chat = store.session("toy", recipe=turnstate.Recipe(budget=1_500))
    chat.instruct("Be brief.")
    return chat


def ask(chat):
    return chat.request("telegram", model="morse", tools=[WEATHER])


def test_a_conversation_with_calls_a_budget_streams_and_replays(chat):
    model = ScriptedModel(Say(calls=[("weather", {"city": "Oslo"})]), repeat=True)
    sent = []
    for day in range(12):
        chat.user(f"How is day {day}?")
        sent.append(request := ask(chat))
        (call,) = chat.record(request, model(request)).calls
        assert (call.name, call.arguments) == ("weather", {"city": "Oslo"})
        chat.tool_result(call.id, f"Day {day}: " + "rain, then more rain. " * 60)
        sent.append(request := ask(chat))
        *_, asked, answered = request.body["lines"]
        assert asked["asks"][0]["ref"] == answered["ref"] != call.id  # The format's own ids.
        assert answered["ref"].isupper()
        chunks = [{"word": "Wet"}, {"word": "again."}, {"stop": True}]
        reply = chat.stream(request, chunks).reply
        assert (reply.text, reply.interrupted) == ("Wet again.", False)

    assert sent[0].body == {
        "model": "morse",
        "briefing": "Be brief.",
        "lines": [{"from": "user", "says": "How is day 0?"}],
        "tools": [{"tool": "weather", "takes": SCHEMA}],
    }
    assert all(request.report.tokens <= 1_500 for request in sent)
    assert str(sent[-1].body).count("more rain") < 6 * 60
    assert [chat.replay(request.id).body for request in sent] == [r.body for r in sent]
    for format in FORMATS:
        body = chat.preview(format, model="any", tools=[WEATHER]).body
        assert "Wet again." in str(body)
        assert not problems(format, body)


def test_it_is_detected_and_its_history_cannot_pass_the_log(chat):
    chat.add({"lines": [{"from": "user", "says": "Hello"}]})
    assert ask(chat).body["lines"] == [{"from": "user", "says": "Hello"}]
    for key in ("lines", "briefing"):
        with pytest.raises(turnstate.InvalidInput, match="would get past the log"):
            chat.request("telegram", model="morse", params={key: []})


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v1/chat/completions", "openai-chat"),
        ("/v1/responses", "openai-responses"),
        ("/v1/messages", "anthropic"),
        ("/v1beta/models/gemini-3-pro:streamGenerateContent", "gemini"),
        ("/v1/messages/count_tokens", None),
    ],
)
def test_a_url_path_tells_the_format(path, name):
    assert format_at(path) is (name and wire_format(name))


def test_a_name_cannot_be_registered_twice():
    with pytest.raises(ValueError, match="'gemini' is taken"):
        register(wire_format("gemini"))


@pytest.mark.parametrize("folder", ["_state", "_curator", "_tokens", "_assembly", "_session"])
def test_the_core_names_no_format(folder):
    names = {*FORMATS, "openai", "local"}  # The last two are how a prefix would be tested.
    files = list((Path(turnstate.__file__).parent / folder).rglob("*.py"))
    assert files
    assert not [
        f"{file}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in names
    ]
