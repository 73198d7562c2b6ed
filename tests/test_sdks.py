"""The application's loop through the providers' own SDKs, over HTTP on loopback."""

import base64
import json
from contextlib import ExitStack
from itertools import permutations

import anthropic
import openai
import pytest
from google import genai

import turnstate
from support.local_model import model_url
from support.provider import CACHED, INPUT, OUTPUT, SIGNATURE, Provider, Refuse, Say

PROVIDERS = ["openai-chat", "openai-responses", "anthropic", "gemini"]
FORMATS = [*PROVIDERS, "local-chat"]
LOCAL = [format for format in FORMATS if format != "gemini"]
SDK_ERRORS = (openai.APIError, anthropic.APIError, genai.errors.APIError)

CITY = {"type": "string", "enum": ["Paris", "Rome"]}
SCHEMA = {"type": "object", "properties": {"city": CITY}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Weather in a city", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": WEATHER}]
CALLS = [("weather", {"city": "Paris"}), ("weather", {"city": "Rome"})]
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)


class Clients(ExitStack):
    """The three SDKs, all pointed at one server."""

    def __init__(self, url):
        super().__init__()
        options = {"api_key": "unused", "max_retries": 0, "timeout": 120}
        self.openai = self.enter_context(openai.OpenAI(base_url=f"{url}/v1", **options))
        self.anthropic = self.enter_context(anthropic.Anthropic(base_url=url, **options))
        google = genai.Client(vertexai=False, api_key="unused", http_options={"base_url": url})
        self.gemini = self.enter_context(google).models

    def resource(self, format):
        return {
            "anthropic": self.anthropic.messages,
            "openai-responses": self.openai.responses,
        }.get(format, self.openai.chat.completions)

    def send(self, format, body, streamed=False):
        if format != "gemini":
            return self.resource(format).create(**body)
        if streamed:
            return self.gemini.generate_content_stream(**body)
        return self.gemini.generate_content(**body)

    def turn(self, chat, format, streamed=False, **params):
        request = ask(chat, format, streamed, **params)
        response = self.send(format, request.body, streamed)
        return request, drain(chat, request, response) if streamed else chat.record(
            request, response
        )


def ask(chat, format, streamed=False, tools=TOOLS, **params):
    if format == "anthropic":
        params.setdefault("max_tokens", 50)
    if streamed and format != "gemini":
        params["stream"] = True
    if streamed and format.endswith("-chat"):
        params["stream_options"] = {"include_usage": True}
    return chat.request(format, model="some-model", tools=tools, params=params)


def drain(chat, request, chunks):
    stream = chat.stream(request, chunks)
    passed_on = list(stream)
    assert passed_on
    assert not any(isinstance(chunk, dict) for chunk in passed_on), "the SDK's own objects"
    return stream.reply


def wire(body):
    """The body as text. Google's SDK writes bytes in the URL-safe alphabet; this undoes that."""
    text = json.dumps(body)
    for value in SIGNATURE, PNG:
        text = text.replace(base64.urlsafe_b64encode(base64.b64decode(value)).decode(), value)
    return text


def assert_received(format, received, body):
    if format != "gemini":
        assert received == body
        return
    # Google's SDK renames and regroups its arguments, so compare them as its own types.
    content, tool = genai.types.Content.model_validate, genai.types.Tool.model_validate
    config = genai.types.GenerateContentConfig.model_validate(body["config"])
    assert list(map(content, received["contents"])) == list(map(content, body["contents"]))
    assert list(map(tool, received["tools"])) == config.tools
    assert received["systemInstruction"]["parts"] == [{"text": "You report the weather."}]


@pytest.fixture
def chat(tmp_path):
    with turnstate.open(tmp_path / "chats.db") as store:
        chat = store.session("trip", turnstate.Recipe(budget=30_000))
        chat.instruct("You report the weather.", name="role")
        yield chat


@pytest.fixture(scope="module")
def server():
    with Provider() as provider, Clients(provider.url) as clients:
        yield provider, clients


@pytest.fixture
def provider(server):
    server[0].reset()
    return server[0]


@pytest.fixture
def sdk(server):
    return server[1]


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("format", FORMATS)
def test_the_tool_loop_sends_what_the_log_replays(chat, provider, sdk, format, streamed):
    provider.script(Say("Let me look.", CALLS, reasoning="Two cities."), Say("Rome is warmer."))
    chat.user("Paris or Rome?")
    first, reply = sdk.turn(chat, format, streamed)
    assert (reply.text, reply.interrupted) == ("Let me look.", False)
    assert [(call.name, call.arguments) for call in reply.calls] == CALLS
    assert (reply.usage.input, reply.usage.cache_read, reply.usage.output) == (
        INPUT,
        CACHED,
        OUTPUT,
    )
    for call, result in zip(reply.calls, ["11 degrees", "19 degrees"], strict=True):
        chat.tool_result(call.id, result)
    second, reply = sdk.turn(chat, format, streamed)
    assert (reply.text, list(reply.calls)) == ("Rome is warmer.", [])

    for request, received in zip([first, second], provider.bodies, strict=True):
        assert_received(format, received, chat.replay(request.id).body)
    sent = wire(provider.bodies[1])
    assert sent.index("Let me look.") < sent.index("11 degrees") < sent.index("19 degrees")
    assert "Two cities." in sent
    assert sent.count(SIGNATURE) == (0 if format.endswith("-chat") else 1)


@pytest.mark.parametrize(("before", "after"), list(permutations(PROVIDERS, 2)))
def test_the_provider_changes_in_the_middle_of_a_tool_round(chat, provider, sdk, before, after):
    provider.script(Say("Let me look.", CALLS, reasoning="Two cities."), Say("Mild."), Say("Bye."))
    chat.user("Paris or Rome?")
    for call in sdk.turn(chat, before)[1].calls:
        chat.tool_result(call.id, f"mild in {call.arguments['city']}")
    request, reply = sdk.turn(chat, after)
    assert reply.text == "Mild."
    assert_received(after, provider.bodies[1], chat.replay(request.id).body)
    sent = wire(provider.bodies[1])
    assert sent.index("Let me look.") < sent.index("mild in Paris") < sent.index("mild in Rome")
    assert SIGNATURE not in sent
    assert "Two cities." not in sent
    assert ("skip_thought_signature_validator" in sent) == (after == "gemini")

    chat.user("Thanks.")
    sdk.turn(chat, before)
    assert "Mild." in wire(provider.bodies[2])


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
def test_a_thought_signature_returns_on_its_own_part(chat, provider, sdk, streamed):
    provider.script(Say(calls=CALLS, reasoning="Two cities."), Say("Mild."))
    chat.user("Paris or Rome?")
    for call in sdk.turn(chat, "gemini", streamed)[1].calls:
        chat.tool_result(call.id, "mild")
    sdk.turn(chat, "gemini", streamed)
    _, signed, unsigned = provider.bodies[1]["contents"][1]["parts"]
    assert signed["functionCall"]["args"] == {"city": "Paris"}
    assert base64.urlsafe_b64decode(signed["thoughtSignature"]) == base64.b64decode(SIGNATURE)
    assert "thoughtSignature" not in unsigned


@pytest.mark.parametrize("format", FORMATS)
def test_an_image_reaches_every_provider(chat, provider, sdk, format):
    provider.script(Say("A dot."))
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
    content = [{"type": "text", "text": "What is this?"}, image]
    chat.add([{"role": "user", "content": content}], format="openai-chat")
    request, _ = sdk.turn(chat, format)
    assert_received(format, provider.bodies[0], chat.replay(request.id).body)
    sent = wire(provider.bodies[0])
    assert (sent.count(PNG), sent.count("image/png")) == (1, 1)


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_that_closes_inside_a_call_keeps_only_its_text(chat, provider, sdk, format):
    half = [("forecast", {"city": "Paris", "days": "seven"})]
    provider.script(Say("Let me look.", half, stop_at="seven"), Say("Mild."))
    chat.user("And next week?")
    _, reply = sdk.turn(chat, format, streamed=True)
    assert (reply.text, list(reply.calls), reply.interrupted) == ("Let me look.", [], True)
    assert not chat.pending_calls()
    chat.user("Go on.")
    sdk.turn(chat, format)
    assert "Let me look." in wire(provider.bodies[1])
    assert "forecast" not in wire(provider.bodies[1])


@pytest.mark.parametrize("final", [False, True], ids=["events", "final object"])
@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "anthropic"])
def test_the_sdks_stream_helpers(chat, provider, sdk, format, final):
    provider.script(Say("Let me look.", CALLS), Say("Mild."))
    chat.user("Paris or Rome?")
    request = ask(chat, format)
    with sdk.resource(format).stream(**request.body) as events:
        if final:
            noun = {"anthropic": "message", "openai-chat": "completion"}.get(format, "response")
            reply = chat.record(request, getattr(events, f"get_final_{noun}")())
        else:
            reply = drain(chat, request, events)
    assert (reply.text, reply.interrupted) == ("Let me look.", False)
    assert [(call.name, call.arguments) for call in reply.calls] == CALLS
    for call in reply.calls:
        chat.tool_result(call.id, "mild")
    sdk.turn(chat, format)
    assert "parsed" not in wire(provider.bodies[1])


def test_the_plausible_call_in_anthropics_final_message_is_not_run(chat, provider, sdk):
    provider.script(Say("On it.", [("delete", {"all": True, "only": "old"})], stop_at="old"))
    chat.user("Delete the old records.")
    request = ask(chat, "anthropic")
    with sdk.anthropic.messages.stream(**request.body) as events:
        message = events.get_final_message()
    assert message.content[-1].input == {"all": True}
    reply = chat.record(request, message)
    assert (reply.text, list(reply.calls), reply.interrupted) == ("On it.", [], True)


@pytest.mark.parametrize("format", ["openai-chat", "anthropic", "gemini"])
def test_an_error_raised_inside_a_stream_keeps_the_text_so_far(chat, provider, sdk, format):
    error = {"error": {"code": 503, "type": "overloaded_error", "message": "Overloaded"}}
    error |= {"type": "error"} if format == "anthropic" else {}
    provider.script(Say("Paris is mild today.", stop_at="today", error=error), Say("Yes."))
    chat.user("Paris?")
    with pytest.raises(SDK_ERRORS, match="Overloaded"):
        sdk.turn(chat, format, streamed=True)
    chat.user("Go on.")
    sdk.turn(chat, format)
    assert "Paris is mild" in wire(provider.bodies[1])


TOO_LONG = {
    "openai-chat": {"code": "context_length_exceeded", "message": "Too many tokens."},
    "openai-responses": {"message": "Your input exceeds the context window of this model."},
    "anthropic": {"message": "prompt is too long: 9000 tokens > 8000 maximum"},
    "gemini": {
        "code": 400,
        "status": "INVALID_ARGUMENT",
        "message": "The input token count (9000) exceeds the maximum number of tokens allowed.",
    },
    "local-chat": {"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 8000},
}


def chatter(chat, turns):
    for turn in range(turns):
        chat.user(f"Day {turn}: " + "is it dry or wet out there? " * 20)
        chat.assistant("It is dry.")
    chat.user("And tomorrow?")


def refused(chat, sdk, format, why=None, **params):
    request = ask(chat, format, **params)
    with pytest.raises(SDK_ERRORS, match=why) as raised:
        sdk.send(format, request.body)
    chat.fail(request, raised.value)
    return request


@pytest.mark.parametrize("format", FORMATS)
def test_only_an_overflow_makes_the_next_request_smaller(chat, provider, sdk, format):
    other = {"error": {"code": 400, "message": "Unknown parameter."}}
    provider.script(Refuse(400, other), Refuse(400, {"error": TOO_LONG[format]}), Say("Dry."))
    chatter(chat, 30)
    assert refused(chat, sdk, format).body == refused(chat, sdk, format).body
    sdk.turn(chat, format)
    _, too_long, retried = map(wire, provider.bodies)
    assert len(retried) < 0.9 * len(too_long)
    assert "And tomorrow?" in retried


def brief(format, tokens):
    """Settings for a short reply that is the same every time."""
    limit = {"max_output_tokens" if format == "openai-responses" else "max_tokens": tokens}
    greedy = {"temperature": 0}
    return limit | ({"extra_body": greedy} if format == "anthropic" else greedy)


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("format", LOCAL)
def test_a_real_model_calls_a_tool_and_reads_the_result(chat, format, streamed):
    with Clients(model_url(tools=True).removesuffix("/v1")) as sdk:
        # A model this small calls a tool only after it has seen that done.
        function = {"name": "weather", "arguments": '{"city": "Rome"}'}
        example = [
            {"role": "user", "content": "Look up Rome."},
            {
                "role": "assistant",
                "tool_calls": [{"id": "a", "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": "a", "content": "Sunny"},
            {"role": "assistant", "content": "Sunny."},
        ]
        chat.add(example, format="openai-chat")
        chat.user("Look up Paris.")
        forced = {"type": "any"} if format == "anthropic" else "required"
        first, reply = sdk.turn(chat, format, streamed, tool_choice=forced, **brief(format, 60))
        [call] = reply.calls
        assert (call.name, call.arguments) == CALLS[0]
        chat.tool_result(call.id, "Snowing")
        second, answer = sdk.turn(chat, format, not streamed, **brief(format, 8))
    assert "snow" in answer.text.lower()
    assert answer.usage.input > reply.usage.input
    for request in first, second:
        assert chat.replay(request.id).body == request.body


@pytest.mark.parametrize("format", LOCAL)
def test_a_real_model_streams_and_a_real_overflow_is_recognised(chat, format):
    with Clients(model_url().removesuffix("/v1")) as sdk:
        chat.user("Say hello.")
        _, reply = sdk.turn(chat, format, streamed=True, tools=[], **brief(format, 4))
        assert reply.text.strip()
        assert 0 < reply.usage.output <= 4
        chatter(chat, 60)
        request = refused(chat, sdk, format, "context size", tools=[], **brief(format, 4))
    # Not sent: the model would take most of a minute to read it.
    smaller = ask(chat, format, tools=[], **brief(format, 4))
    assert len(wire(smaller.body)) < 0.9 * len(wire(request.body))
