"""`wrap(recall=True)`: the client answers the recall tool, and the caller never learns of it."""

import asyncio
import json

import openai
import pytest
from pydantic import BaseModel

import turnstate
from support.provider import OUTPUT, Provider, Refuse, Say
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
from turnstate._formats import split
from turnstate._formats.replies import decode, gather
from turnstate._session.messages.caller_list import Raw
from turnstate._session.requests.exchange import Submission
from turnstate._session.requests.rounds import MOST_ROUNDS, Rounds

FIRST = {"role": "user", "content": "The code is 7391."}
READ = ("read", {"page": 1})
each_format = pytest.mark.parametrize("format", FORMATS)
whole_or_streamed = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
sync_or_async = pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def store():
    with turnstate.open(":memory:") as store:
        yield store


@pytest.fixture
def chat(store):
    return store.session("s")


def recall(format):
    return "memory_recall", {"handle": "#1" if format == "gemini" else "#2"}


def step(client, format, messages, streamed):
    response = asyncio.run(ask(client, format, messages, streamed))
    messages += answered(format, response)
    return response


def wrapped(provider, chat, format, asynchronous=False):
    return turnstate.wrap(connect(provider, format, asynchronous), chat, recall=True)


def seen(format, response):
    return decode(format, response.model_dump(mode="json", warnings=False))


@whole_or_streamed
@sync_or_async
@each_format
def test_recalls_alone_and_beside_a_call(provider, chat, format, asynchronous, streamed):
    provider.script(
        Say("Let me look.", calls=[recall(format)], reasoning="I forget."),
        Say(calls=[recall(format), ("memory_recall", {"handle": "#999"})]),
        Say("Found it.", calls=[recall(format), READ], reasoning="Now the page."),
        Say("Done."),
        Say("Yes."),
    )
    messages = [FIRST]

    async def run():
        client, responses = wrapped(provider, chat, format, asynchronous), []
        for more in ([], [HELLO], []):
            responses.append(await ask(client, format, messages, streamed))
            messages.extend([*answered(format, responses[-1]), *more])
        await settled(client.close())
        return responses

    responses = asyncio.run(run())
    first = seen(format, responses[0])
    assert "memory_recall" not in repr(responses)
    assert first.message.text.split() == ["Let", "me", "look.", "Found", "it."]
    assert [(c.name, json.loads(c.arguments)) for c in first.message.calls] == [READ]
    assert (first.usage.output, first.usage.input, first.interrupted) == (3 * OUTPUT, 360, False)
    assert seen(format, responses[1]).usage.output == OUTPUT
    assert [json.dumps(body).count("7391") for body in provider.bodies] == [1, 2, 3, 4, 4]
    assert "has no event 999" in json.dumps(provider.bodies[2])
    assert [problems(format, body) for body in provider.bodies] == [[]] * 5
    assert [chat.replay(e).body for e in chat.events() if e.kind == "request"] == provider.bodies
    assert not {"rewind", "revision"} & set(kinds(chat))
    assert [kinds(chat).count(kind) for kind in ("assistant", "tool_result")] == [5, 5]


@whole_or_streamed
@each_format
def test_rounds_are_bounded(provider, chat, format, streamed):
    provider.script(*[Say(calls=[recall(format)])] * (MOST_ROUNDS + 2))
    response = step(wrapped(provider, chat, format), format, [FIRST], streamed)
    offered = ["memory_recall" in json.dumps(body["tools"]) for body in provider.bodies]
    assert offered == [True] * MOST_ROUNDS + [False]
    assert "memory_recall" not in repr(response)
    assert seen(format, response).finish in ("stop", "completed", "end_turn")
    assert chat.pending_calls() == []


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("text", ["Alpha", "Beta"])
def test_a_redacted_round_does_not_come_back_with_the_joined_reply(provider, store, text, edited):
    format, chat = "anthropic", store.session("s", turnstate.Recipe(mask=True))
    provider.script(Say("Alpha.", calls=[recall(format)]), Say("Beta."), Say("Yes."))
    client, messages = wrapped(provider, chat, format), [FIRST]
    step(client, format, messages, False)
    store.redact("s", next(e.seq for e in chat.timeline() if e.text == f"{text}."))
    step(client, format, [HELLO if edited else FIRST, *messages[1:], HELLO], False)
    assert text not in json.dumps(provider.bodies[-1])
    assert edited or "rewind" not in kinds(chat)


def test_a_new_process_knows_the_joined_reply(provider, tmp_path):
    format, messages = "openai-responses", [FIRST]
    provider.script(Say("Hm.", calls=[recall(format)]), Say("So.", calls=[READ]), Say("Yes."))
    for _ in range(2):
        with turnstate.open(tmp_path / "s.db") as store:
            step(wrapped(provider, store.session("s"), format), format, messages, True)
            assert not {"rewind", "revision"} & set(kinds(store.session("s")))


@whole_or_streamed
def test_a_side_call_recalls_on_its_own_line(provider, chat, streamed):
    format, messages = "openai-chat", [FIRST]
    provider.script(Say("Noted."), Say(calls=[recall(format)]), Say("A title"), Say("Yes."))
    client = wrapped(provider, chat, format)
    step(client, format, messages, False)
    title = [{"role": "system", "content": "Write a title."}, {"role": "user", "content": "Codes"}]
    response = client.chat.completions.create(model="m", messages=title, stream=streamed)
    assert "title" in repr(list(response))
    roles = [message["role"] for message in provider.bodies[2]["messages"]]
    assert roles == ["system", "user", "assistant", "tool"]
    assert "Codes" in json.dumps(provider.bodies[2])
    assert [event.text for event in chat.timeline()][-1] == "Noted."
    step(client, format, [*messages, HELLO], False)
    assert "itle" not in json.dumps(provider.bodies[3]["messages"])


@pytest.mark.parametrize("other", [[HELLO], [FIRST], [FIRST, HELLO]])
def test_a_call_that_comes_between_two_rounds_stays_out_of_them(provider, chat, other):
    provider.script(Say(calls=[recall("openai-chat")]), Say("Between."), Say("Mine."), Say("Yes."))
    create = wrapped(provider, chat, "openai-chat").chat.completions.create
    stream = create(**arguments("openai-chat", [FIRST]), stream=True)
    create(**arguments("openai-chat", other))
    assert "Mine." in repr(list(stream))
    create(**arguments("openai-chat", [FIRST, {"role": "assistant", "content": "Mine."}, HELLO]))
    roles = [[m["role"] for m in body["messages"][1:]] for body in provider.bodies[2:]]
    assert roles[0] == ["user", "assistant", "tool"]
    assert roles[1] == [*roles[0], "assistant", "user"]


@whole_or_streamed
def test_a_later_round_that_fails_is_raised_and_a_retry_goes_on(provider, chat, streamed):
    format = "openai-chat"
    provider.script(Say(calls=[recall(format)]), Refuse(500, {"error": {}}), Say("Back."))
    client = wrapped(provider, chat, format)
    with pytest.raises(openai.InternalServerError):
        step(client, format, [FIRST], streamed)
    assert kinds(chat)[-2:] == ["request", "failure"]
    step(client, format, [FIRST], streamed)
    assert provider.bodies[2] == provider.bodies[1]


@each_format
def test_a_stream_that_is_left_sends_nothing_more(provider, chat, format):
    provider.script(Say(calls=[recall(format)]), Say("Good day to you."))
    calls = resource(wrapped(provider, chat, format), format)
    with calls.stream(**arguments(format, [FIRST])) as stream:
        next(event for event in stream if "Good" in repr(event))
    assert (chat.events()[-1].text, chat.events()[-1].interrupted) == ("Good", True)


@whole_or_streamed
@sync_or_async
@each_format
def test_raw_responses_and_their_bytes(provider, chat, format, asynchronous, streamed):
    provider.script(*[Say("Hm.", calls=[recall(format)]), Say("Found.")] * 2)
    given = arguments(format, [FIRST]) | {"stream": streamed}

    async def run():
        client = wrapped(provider, chat, format, asynchronous)
        calls = resource(client, format)
        parsed = await settled((await settled(calls.with_raw_response.create(**given))).parse())
        if streamed:
            parsed = [chunk async for chunk in parsed] if asynchronous else list(parsed)
        manager = calls.with_streaming_response.create(**given)
        if asynchronous:
            async with manager as raw:
                lines = [line async for line in raw.iter_lines()]
        else:
            with manager as raw:
                lines = list(raw.iter_lines())
        await settled(client.close())
        return repr(parsed), "".join(lines)

    for text in asyncio.run(run()):
        assert ("Hm." in text, "Found." in text, "memory_recall" in text) == (True, True, False)


def test_structured_output_is_parsed_once_the_reply_is_whole(provider, chat):
    class Order(BaseModel):
        number: int

    provider.script(Say(calls=[recall("openai-chat")]), Say('{"number": 7}'))
    parse = wrapped(provider, chat, "openai-chat").chat.completions.parse
    done = parse(**arguments("openai-chat", [FIRST]), response_format=Order)
    assert done.choices[0].message.parsed == Order(number=7)


def test_the_callers_own_recall_tool_and_several_choices_are_left_alone(provider, chat):
    provider.script(Say(calls=[recall("openai-chat")]), Say("One."))
    create = wrapped(provider, chat, "openai-chat").chat.completions.create
    own = [{"type": "function", "function": {"name": "memory_recall"}}]
    assert "memory_recall" in repr(create(model="m", messages=[FIRST], tools=own))
    create(model="m", messages=[HELLO], n=2)
    assert [body.get("tools") for body in provider.bodies] == [own, None]


ENDS = {
    "openai-chat": "/chat/completions",
    "openai-responses": "/responses",
    "anthropic": "/messages",
    "gemini": ":streamGenerateContent",
}


@whole_or_streamed
@pytest.mark.parametrize("format", ENDS)
def test_rounds_on_plain_json(provider, chat, format, streamed):
    provider.script(
        Say("Let me look.", calls=[recall(format)], reasoning="I forget."),
        Say("Found it.", calls=[recall(format), READ], reasoning="Now the page."),
    )
    gemini = format == "gemini"
    body = {"contents": [{"role": "user", "parts": [{"text": "The code is 7391."}]}]}
    body = body if gemini else arguments(format, [FIRST])
    given = Submission(format=format, model="m", history=Raw(body, format), params={})
    rounds, events = Rounds(chat, given), []
    while True:
        path = ENDS[format] if streamed or not gemini else ":generateContent"
        text = provider.answer(path, rounds.request.body | {"stream": streamed})[2]
        if streamed:
            lines = (line[6:] for line in text.splitlines() if line.startswith("data: {"))
            events += [shown for line in lines for shown in rounds.add(json.loads(line))]
        else:
            rounds.take(json.loads(text))
        if not rounds.go_on():
            break
    events += rounds.end()
    got = gather(format, events) if streamed else decode(format, rounds.response())
    assert "".join(got.message.text.split()) == "Letmelook.Foundit."
    assert ([call.name for call in got.message.calls], got.usage.output) == (["read"], 2 * OUTPUT)
    assert not gemini or got.message.calls[0].sealed
    for key in ("index", "output_index", "sequence_number"):
        places = list(dict.fromkeys(event[key] for event in events if key in event))
        assert places == list(range(len(places)))
    asked = split(format, body)[-1].items
    assert chat.sync([*asked, *got.message.items], format=format) == []


def test_a_name_that_comes_in_pieces_and_calls_without_an_index(chat):
    given = Submission(format="openai-chat", model="m", history=Raw([FIRST], "openai-chat"))
    fragments = [
        {"index": 0, "id": "a", "function": {"name": "memory_"}},
        {"index": 0, "function": {"name": "recall"}},
        {"index": 0, "function": {"arguments": '{"handle": 1}'}},
        {"id": "b", "function": {"name": "memory"}},
        {"function": {"arguments": "{}"}},
    ]
    choices = [{"delta": {"tool_calls": [fragment]}} for fragment in fragments]
    choices.append({"delta": {}, "finish_reason": "tool_calls"})
    rounds = Rounds(chat, given)
    events = [shown for choice in choices for shown in rounds.add({"choices": [choice]})]
    assert not rounds.go_on()
    calls = gather("openai-chat", events + rounds.end()).message.calls
    assert [(call.id, call.name) for call in calls] == [("b", "memory")]
