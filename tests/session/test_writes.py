import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

import turnstate
from support.talk import FORMATS, ask, completion, contents


@pytest.fixture
def chat(store):
    return store.session("s")


def test_a_retried_write_is_one_event_and_other_content_is_an_error(chat):
    first = chat.user("Hi", key="m1")
    request = chat.request("openai-chat", model="m", key="r1")
    reply = chat.record(request, completion("Hello"))
    assert chat.user("Hi", key="m1") == first
    assert chat.request("openai-chat", model="m", key="r1").body == request.body
    assert chat.record(request, completion("Hello")) == reply
    with pytest.raises(turnstate.Conflict, match="'m1'"):
        chat.user("Bye", key="m1")
    assert len(chat.events()) == 3


def test_a_message_can_be_dated(chat):
    when = datetime(2020, 5, 17, 9, 30, 0, 250, tzinfo=UTC)
    assert chat.user("a", time=when).time == when
    chat.user("b", time=when.isoformat())
    assert [event.time for event in chat.events()] == [when, when]


def test_a_preview_writes_nothing_and_is_the_next_request(chat):
    chat.user("Hi")
    preview = chat.preview("anthropic", model="m")
    assert len(chat.events()) == 1
    assert preview.body == chat.request("anthropic", model="m").body
    with pytest.raises(turnstate.InvalidInput, match="preview"):
        chat.record(preview, {})


def test_a_session_keeps_its_recipe_and_subject(store):
    store.session("s", turnstate.Recipe(budget=700), subject="p").user("Hi")
    store.session("s", turnstate.Recipe(budget=700), subject="p")
    chat = store.session("s")
    assert (len(chat.events()), ask(chat).report.budget, chat.subject) == (2, 700, "p")
    with pytest.raises(turnstate.Conflict, match="another subject"):
        store.session("s", subject="q")


def test_changing_what_was_passed_or_returned_changes_nothing_logged(chat):
    message = {"role": "user", "content": "Hi"}
    chat.add([message])[0].data["items"][0]["content"] = "changed"
    message["content"] = "changed"
    request = ask(chat)
    request.body["messages"][0]["content"] = "changed"
    assert contents(ask(chat)) == contents(chat.replay(request.id)) == ["Hi"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("padding", [0, 5000])
def test_awkward_text_is_kept_and_can_be_sent(chat, format, padding):
    text = "@1.0 nul\0 half\ud83d sep\u2028 \x1b[31m" + "x" * padding
    chat.user(text)
    assert chat.events()[0].text == text
    request = ask(chat, format)
    assert "half\ufffd".encode() in json.dumps(request.body, ensure_ascii=False).encode()
    assert chat.replay(request.id).body == request.body


def loop():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.add([{"role": "user", "content": "ok"}, {"role": "robot"}]), "1"),
        (lambda c: c.tool_result("a", {"n": float("nan")}), r"\['n'\] is nan"),
        (lambda c: c.tool_result("a", loop()), "nested more than 100"),
        (lambda c: c.tool_result("a", object()), "of type object"),
        (lambda c: c.user("Hi", time="last week"), "time must be"),
        (lambda c: c.user("Hi", key=""), "key must be"),
        (lambda c: c.request("claude", model="m"), "anthropic"),
        (lambda c: c.request("anthropic", model="m", params={"system": "x"}), "system"),
        (lambda c: c.request("anthropic", model="m"), "nothing to send"),
        (lambda c: c.exclude(9), "no event 9"),
        (lambda c: c.rewind(before="1"), "event or its number"),
        (lambda c: c.recall("the file"), "not a handle"),
        (lambda c: turnstate.Recipe(budget=0), "Recipe.budget"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(store, chat, call, cause):
    with pytest.raises(turnstate.TurnstateError, match=cause):
        call(chat)
    assert store.sessions() == []


def test_threads_share_one_order(chat):
    with ThreadPoolExecutor(4) as pool:
        events = list(pool.map(lambda n: chat.user(f"m{n}"), range(40)))
    assert sorted(events, key=lambda event: event.seq) == chat.events()
    assert contents(ask(chat)) == [event.text for event in chat.events()[:40]]


def chunks(*texts):
    for text in texts:
        yield {"choices": [{"index": 0, "delta": {"content": text}}]}


def test_a_stream_left_early_is_logged_and_a_retry_replaces_it(chat):
    chat.user("Hi")
    request = ask(chat)
    for _ in chat.stream(request, chunks("Hel", "lo")):
        break
    half = chat.events()[-1]
    assert (half.text, half.interrupted) == ("Hel", True)
    chat.record(request, completion("Hello"))
    assert contents(ask(chat)) == [event.text for event in chat.timeline()] == ["Hi", "Hello"]


def test_a_stream_that_raises_keeps_its_text_and_logs_the_error(chat):
    def broken():
        yield from chunks("Hel")
        raise ConnectionError("reset")

    chat.user("Hi")
    stream = chat.stream(ask(chat), broken())
    with pytest.raises(ConnectionError):
        list(stream)
    assert (stream.reply.text, stream.reply.interrupted) == ("Hel", True)
    assert "reset" in chat.events()[-1].data["error"]
