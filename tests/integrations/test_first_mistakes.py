"""The usual slips in a first tool loop. Each is told what to do."""

import openai
import pytest

import turnstate
from support.provider import Say
from support.wrapping import FORMATS, HELLO, TOOLS, answered, arguments, connect, kinds, resource


@pytest.mark.parametrize("forgotten", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_a_list_without_the_reply_gets_a_warning(provider, chat, caplog, format, forgotten):
    provider.script(Say(calls=[("read", {})]), Say("Done."), Say("Welcome."))
    create = resource(turnstate.wrap(connect(provider, format), chat), format).create
    reply, result = answered(format, create(**arguments(format, [HELLO]), tools=TOOLS[format]))
    messages = [HELLO, result] if forgotten else [HELLO, reply, result]
    create(**arguments(format, messages), tools=TOOLS[format])
    create(**arguments(format, [*messages, {"role": "user", "content": "Thanks"}]))
    assert caplog.text.count("Append the model's reply") == forgotten


def test_a_whole_response_in_the_list(provider, chat):
    provider.script(Say("Hi."))
    create = turnstate.wrap(connect(provider, "openai-chat"), chat).chat.completions.create
    response = create(model="m", messages=[HELLO])
    with pytest.raises(turnstate.InvalidInput, match=r"messages\[1\].*add only its messages"):
        create(model="m", messages=[HELLO, response, HELLO])


@pytest.mark.parametrize("format", FORMATS)
def test_the_wrong_kind_of_response_writes_nothing(provider, chat, format):
    provider.script(Say("Hi."), Say("Hi."))
    chat.user("Hello")
    request = chat.request(format, model="m")
    calls = resource(connect(provider, format), format)
    raw = calls.with_raw_response.create(**request.body)
    chunks = calls.create(**request.body, stream=True)
    pending = resource(connect(provider, format, True), format).create(**request.body)
    for slip, advice in [
        (lambda: chat.record(request, chunks), r"iterate over chat\.stream"),
        (lambda: chat.record(request, raw), r"parse\(\)"),
        (lambda: chat.record(request, pending), "await it"),
        (lambda: chat.record(raw.parse(), request), "the request that chat.request returned"),
        (lambda: chat.record(request.body, raw.parse()), "the request that chat.request returned"),
        (lambda: chat.stream(request, raw.parse()), r"pass it to chat\.record"),
        (lambda: chat.stream(request, raw.parse().to_dict()), r"pass it to chat\.record"),
        (lambda: chat.request(format, model="m", tools=[len]), "its JSON definition"),
        (lambda: chat.tool_result("c", ValueError("no"), error=True), r"str\(error\)"),
    ]:
        with pytest.raises(turnstate.InvalidInput, match=advice):
            slip()
    pending.close()
    assert kinds(chat) == ["user", "request"]
    assert chat.stream(request, chunks).reply.text == "Hi."


@pytest.mark.parametrize("given", [openai, openai.OpenAI], ids=["module", "class"])
def test_wrap_shows_how_to_make_a_client(chat, given):
    with pytest.raises(turnstate.InvalidInput, match=r"wrap\(OpenAI\(\), chat\)"):
        turnstate.wrap(given, chat)
