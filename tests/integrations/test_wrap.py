"""An application's own loop and growing list, through wrapped official clients."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest
from pydantic import BaseModel

import turnstate
from support.provider import INPUT, Refuse, Say
from support.validity import problems
from support.wrapping import (
    FORMATS,
    HELLO,
    answered,
    arguments,
    ask,
    connect,
    kinds,
    resource,
    settled,
)
from turnstate import Recipe

BUDGET = 3000


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("format", FORMATS)
def test_thirty_tool_steps_with_a_restart(provider, tmp_path, format, asynchronous, streamed):
    provider.script(*(Say(calls=[("read", {"page": n})]) for n in range(30)), Say("Done."))
    messages = [{"role": "user", "content": "Read the whole book."}]

    async def process(steps):
        with turnstate.open(tmp_path / "s.db") as store:
            chat = store.session("s", Recipe(budget=BUDGET))
            client = turnstate.wrap(connect(provider, format, asynchronous), chat)
            for _ in range(steps):
                messages.extend(answered(format, await ask(client, format, messages, streamed)))
            await settled(client.close())

    asyncio.run(process(16))
    asyncio.run(process(15))

    with turnstate.open(tmp_path / "s.db") as store:
        chat = store.session("s")
        requests = [chat.replay(event) for event in chat.events() if event.kind == "request"]
        assert [request.body for request in requests] == provider.bodies
        assert max(request.report.tokens for request in requests) <= BUDGET
        assert [problems(format, body) for body in provider.bodies] == [[]] * 31
        logged = kinds(chat)
        assert "rebuild" in logged
        assert [logged.count(kind) for kind in ("assistant", "tool_result", "rewind")] == [
            31,
            30,
            0,
        ]
        assert "Read the whole book." in json.dumps(provider.bodies[-1])


@pytest.mark.parametrize("format", FORMATS)
def test_a_plain_stream_is_the_sdks_own_and_is_logged(provider, chat, format):
    provider.script(Say("Good day to you."), Say("Good day to you."))
    calls = resource(turnstate.wrap(connect(provider, format), chat), format)
    stream = calls.create(**arguments(format, [HELLO]), stream=True)
    assert isinstance(stream, openai.Stream | anthropic.Stream)
    assert stream.response.status_code == 200
    assert len(list(stream)) > 3
    assert (chat.events()[-1].text, chat.events()[-1].interrupted) == ("Good day to you.", False)

    with calls.create(**arguments(format, [HELLO]), stream=True) as stream:
        next(stream)
    assert chat.events()[-1].interrupted


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_raw_responses(provider, chat, format, streamed, asynchronous):
    provider.script(Say("Good day."))

    async def run():
        client = turnstate.wrap(connect(provider, format, asynchronous), chat)
        create = resource(client.with_options(timeout=9), format).with_raw_response.create
        raw = await settled(create(**arguments(format, [HELLO]), stream=streamed))
        parsed = await settled(raw.parse())
        if streamed:
            assert [chunk async for chunk in parsed] if asynchronous else list(parsed)
        await settled(client.close())

    asyncio.run(run())
    assert (chat.events()[-1].text, chat.events()[-1].data["request"]) == ("Good day.", 3)


def test_structured_output_is_parsed_and_logged(provider, chat):
    class Order(BaseModel):
        number: int

    provider.script(Say('{"number": 7}'))
    client = turnstate.wrap(connect(provider, "openai-chat"), chat)
    done = client.chat.completions.parse(model="m", messages=[HELLO], response_format=Order)
    assert done.choices[0].message.parsed == Order(number=7)
    assert chat.replay(2).body == provider.bodies[0]
    assert chat.events()[-1].usage.input == INPUT


def test_beta_calls_extra_settings_and_files(provider, chat, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    source = {"type": "base64", "media_type": "application/pdf", "data": tmp_path / "a.pdf"}
    message = {"role": "user", "content": [{"type": "document", "source": source}]}
    provider.script(Say("Read."))
    client = turnstate.wrap(connect(provider, "anthropic"), chat)
    client.beta.messages.create(**arguments("anthropic", [message]), extra_body={"top_k": 3})
    (body,) = provider.bodies
    assert (body["top_k"], body["messages"][0]["content"][0]["source"]["data"]) == (
        3,
        "JVBERi0xLjQ=",
    )
    assert kinds(chat)[-2:] == ["request", "assistant"]


def test_the_original_client_is_untouched_and_wrapping_twice_logs_once(provider, chat):
    provider.script(Say("One."), Say("Two."))
    client = connect(provider, "openai-chat")
    twice = turnstate.wrap(turnstate.wrap(client, chat), chat)
    client.chat.completions.create(model="m", messages=[HELLO])
    assert chat.events() == []
    twice.chat.completions.create(model="m", messages=[HELLO])
    assert kinds(chat) == ["user", "request", "assistant"]


def test_an_error_is_logged_and_raised_and_the_retry_works(provider, chat):
    provider.script(Refuse(500, {"error": {"message": "down"}}), Say("Back."))
    create = turnstate.wrap(connect(provider, "openai-chat"), chat).chat.completions.create
    with pytest.raises(openai.InternalServerError):
        create(model="m", messages=[HELLO])
    create(model="m", messages=[HELLO])
    assert kinds(chat) == ["user", "request", "failure", "request", "assistant"]


def test_masked_values_and_the_working_set_reach_the_wire_as_logged(provider):
    provider.script(Say("Noted."), Say("Yes."))
    with turnstate.open(":memory:") as store:
        chat = store.session("s", Recipe(mask=True))
        create = turnstate.wrap(connect(provider, "openai-chat"), chat).chat.completions.create
        messages = [{"role": "user", "content": "Write to ada@mail.org"}]
        messages += [create(model="m", messages=messages).choices[0].message, HELLO]
        chat.work.constrain("tone", "formal")
        create(model="m", messages=messages)
        assert "rewind" not in kinds(chat)
    assert "ada@" not in json.dumps(provider.bodies)
    assert "formal" in json.dumps(provider.bodies[1])


def test_the_strict_local_form(provider, chat):
    provider.script(Say("Hi."))
    client = turnstate.wrap(connect(provider, "openai-chat"), chat, format="local-chat")
    client.chat.completions.create(model="m", messages=[HELLO, HELLO])
    assert len(provider.bodies[0]["messages"]) == 1


def test_history_held_by_the_server_is_refused_before_anything_is_logged(provider, chat):
    client = turnstate.wrap(connect(provider, "openai-responses"), chat)
    with pytest.raises(turnstate.InvalidInput, match="previous_response_id"):
        client.responses.create(model="m", input="Hello", previous_response_id="resp_1")
    assert (chat.events(), provider.bodies) == ([], [])


def test_what_cannot_be_wrapped(provider, chat):
    with pytest.raises(turnstate.InvalidInput, match="OpenAI or Anthropic client, not dict"):
        turnstate.wrap({}, chat)
    with pytest.raises(turnstate.InvalidInput, match=r"store\.session"):
        turnstate.wrap(connect(provider, "anthropic"), "chats.db")


@pytest.mark.parametrize("streamed", [False, True])
def test_anthropics_tool_runner(provider, chat, streamed):
    @anthropic.beta_tool
    def read(page: int) -> str:
        """Reads a page."""
        return f"Page {page}"

    provider.script(*(Say(calls=[("read", {"page": n})]) for n in (1, 2)), Say("Done."))
    calls = turnstate.wrap(connect(provider, "anthropic"), chat).beta.messages
    calls.tool_runner(**arguments("anthropic", [HELLO]), tools=[read], stream=streamed).until_done()
    assert [len(body["messages"]) for body in provider.bodies] == [1, 3, 5]
    assert not any("thread" in body for body in provider.bodies)
    assert "rewind" not in kinds(chat)


def test_a_thread_held_by_anthropic_is_refused(provider, chat):
    calls = turnstate.wrap(connect(provider, "anthropic"), chat).beta.messages
    thread = {"type": "continue", "previous_message_id": "msg_1"}
    with pytest.raises(turnstate.InvalidInput, match="thread"):
        calls.create(**arguments("anthropic", [HELLO]), thread=thread)
    assert (chat.events(), provider.bodies) == ([], [])


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_helper_that_is_left_early_logs_at_once(provider, chat, format):
    provider.script(Say("Good day to you."))
    calls = resource(turnstate.wrap(connect(provider, format), chat), format)
    with calls.stream(**arguments(format, [HELLO])) as stream:
        next(event for event in stream if "Good" in repr(event))
    assert (chat.events()[-1].text, chat.events()[-1].interrupted) == ("Good", True)


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_can_be_read_on_after_a_break(provider, chat, format):
    provider.script(Say("Good day to you."))
    calls = resource(turnstate.wrap(connect(provider, format), chat), format)
    stream = calls.create(**arguments(format, [HELLO]), stream=True)
    for chunk in stream:
        if "Good" in repr(chunk):
            break
    assert (chat.events()[-1].text, chat.events()[-1].interrupted) == ("Good", True)
    assert "you." in repr(list(stream))
    assert [event.text for event in chat.timeline()] == ["Hello", "Good day to you."]


def test_a_stream_that_is_closed_late_does_not_answer_a_later_message(provider, chat):
    provider.script(Say("Good day to you."), Say("Yes."))
    create = turnstate.wrap(connect(provider, "openai-chat"), chat).chat.completions.create
    with create(model="m", messages=[HELLO], stream=True) as stream:
        next(stream), next(stream)
        heard = {"role": "assistant", "content": "Good"}
        create(model="m", messages=[HELLO, heard, {"role": "user", "content": "Stop"}])
    assert [event.text for event in chat.timeline()] == ["Hello", "Good", "Stop", "Yes."]


def test_a_cache_mark_that_moves_along_leaves_the_system_prompts_in_place(provider, chat):
    create = turnstate.wrap(connect(provider, "anthropic"), chat).messages.create
    system = [{"type": "text", "text": "S", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
    messages = []
    for n in range(6):
        provider.script(Say("Yes."))
        block = {"type": "text", "text": f"Q{n}", "cache_control": {"type": "ephemeral"}}
        asked = [*messages, {"role": "user", "content": [block]}]
        reply = create(model="m", max_tokens=9, system=system, messages=asked)
        messages.append({"role": "user", "content": f"Q{n}"})
        messages.append({"role": "assistant", "content": reply.content})
        body = provider.bodies[-1]
        assert (body["system"], body["messages"][-1]["content"]) == (system, [block])
        assert problems("anthropic", body) == []


@pytest.mark.parametrize("format", FORMATS)
def test_a_retry_after_a_broken_stream_sends_the_same_request(provider, chat, format):
    provider.script(Say("Good day to you.", stop_at='" to"'), Say("Good day to you."))
    calls = resource(turnstate.wrap(connect(provider, format), chat), format)
    for _ in range(2):
        list(calls.create(**arguments(format, [HELLO]), stream=True))
    assert provider.bodies[1] == provider.bodies[0]
    assert [event.text for event in chat.timeline()] == ["Hello", "Good day to you."]


@pytest.mark.parametrize("asynchronous", [False, True], ids=["threads", "tasks"])
@pytest.mark.parametrize("format", FORMATS)
def test_parallel_calls_are_each_sent_their_own_messages(provider, chat, format, asynchronous):
    provider.script(*(Say(f"Answer {n}.") for n in range(8)))
    client = turnstate.wrap(connect(provider, format, asynchronous), chat)
    lists = [[{"role": "user", "content": f"Question {n}?"}] for n in range(8)]

    def call(messages):
        return resource(client, format).create(**arguments(format, messages))

    async def together():
        await asyncio.gather(*map(call, lists))
        await client.close()

    if asynchronous:
        asyncio.run(together())
    else:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(call, lists))
    asked = [re.findall(r"(?:Question|Answer) \d", json.dumps(body)) for body in provider.bodies]
    assert sorted(asked) == [[f"Question {n}"] for n in range(8)]


@pytest.mark.parametrize("recall", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_a_side_call_leaves_the_conversation_as_it_was(provider, chat, format, recall):
    provider.script(Say("A secret."), Say("A title."), Say("Yes."))
    client = turnstate.wrap(connect(provider, format), chat, recall=recall)
    messages = [HELLO, *answered(format, asyncio.run(ask(client, format, [HELLO], False)))]
    chat.exclude(chat.events()[-1])
    chat.work.constrain("tone", "formal")
    resource(client, format).create(**arguments(format, [{"role": "user", "content": "Name it"}]))
    assert chat.timeline()[0].text == "Hello"
    asyncio.run(ask(client, format, [*messages, {"role": "user", "content": "Go on"}], False))
    side, main = map(json.dumps, provider.bodies[1:])
    assert ("Name it" in side, "Hello" in side) == (True, False)
    found = [text in main for text in ("Hello", "formal", "secret", "Name it", "A title")]
    assert found == [True, True, False, False, False]


def test_openais_own_conversion_still_applies_and_a_change_in_place_is_seen(provider, chat):
    class Said(BaseModel):
        role: str
        content: str
        name: str | None = None

    provider.script(Say("One."), Say("Two."), Say("Three."))
    bare, messages = connect(provider, "openai-chat"), [Said(role="user", content="Hello")]
    client = turnstate.wrap(bare, chat)
    for one in (bare, client):
        one.chat.completions.create(model="m", messages=messages)
    messages[0].content = "Goodbye"
    client.chat.completions.create(model="m", messages=messages)
    sent = [body["messages"] for body in provider.bodies]
    assert sent == [[HELLO], [HELLO], [HELLO | {"content": "Goodbye"}]]


def test_a_tracing_library_still_sees_the_messages(provider, chat, monkeypatch):
    provider.script(Say("One."))
    calls, traced = turnstate.wrap(connect(provider, "openai-chat"), chat).chat.completions, []
    create = type(calls).create

    def tracing(self, **given):
        traced.append(given["messages"])
        return create(self, **given)

    monkeypatch.setattr(type(calls), "create", tracing)
    calls.create(model="m", messages=[HELLO])
    assert traced == [[HELLO]] == [provider.bodies[0]["messages"]]
