"""What must hold for the adapter of any framework that has message classes of its own.

A test module inherits `AdapterContract` and supplies a fixture `agent`, which makes a real agent:

    agent(source, format, *, tools=, instructions=, output=, recipe=, recall=)

The agent has `ask(content, stream=False)` and `history()`. It keeps the conversation `ID` in the
framework's own persistence, so that a second agent carries on from the first.
"""

import base64
import json
from collections import Counter
from itertools import groupby

import pytest
from pydantic import BaseModel

import turnstate
from support.provider import CACHED, INPUT, OUTPUT, SIGNATURE, Provider, Refuse, Say
from support.recalling import recalls_and_forgets
from support.speakers import PNG
from support.validity import problems

ID = "order-1042"
CHAT, RESPONSES, ANTHROPIC, GEMINI = "openai-chat", "openai-responses", "anthropic", "gemini"
MODELS = {
    CHAT: "gpt-5.6",
    RESPONSES: "gpt-5.6",
    ANTHROPIC: "claude-sonnet-4-6",
    GEMINI: "gemini-3.6-flash",
}
INSTRUCTIONS = "You help with late orders."
EMAIL = "ann.lee@example.com"
BUDGET = 2_500

every_format = pytest.mark.parametrize("format", MODELS)


class Delivery(BaseModel):
    """When an order comes."""

    day: str
    late: bool


def track(order: int) -> str:
    """Where an order is."""
    return f"Order {order}. " + " ".join(f"Scan {n} was at depot {n * order}." for n in range(30))


def call(order, **more):
    return Say(calls=[("track", {"order": order})], **more)


def spelled_alike(value, format):
    """Without the choices of spelling that mean the same to the provider."""
    if isinstance(value, list):
        return [spelled_alike(item, format) for item in value]
    if not isinstance(value, dict):
        return value
    unsaid = {"is_error": False, "ttl": "5m", "status": "completed", "type": "message"}
    unsaid |= {"annotations": [], "reasoning_content": ""}
    alike = {}
    for key, item in value.items():
        if item is None or unsaid.get(key) == item:
            continue
        if key == "id" and format == GEMINI:  # LangChain does not send the ids that it made up.
            continue
        if key in ("content", "system", "output") and isinstance(item, str):
            item = [{"type": "text", "text": item}]
        elif key == "type" and item in ("input_text", "output_text"):
            item = "text"
        elif key == "arguments":
            item = json.loads(item)
        elif key in ("thoughtSignature", "data"):
            item = base64.urlsafe_b64decode(item + "==")
        alike[key.replace("_", "").lower()] = spelled_alike(item, format)
    return alike


def conversation(format, body):
    """Instructions and messages, with their cache marks, from the wire or from a replay."""
    if format == GEMINI:
        system = body.get("systemInstruction") or body.get("config", {}).get("system_instruction")
        system = system["parts"][0]["text"] if isinstance(system, dict) else system
        said = {"system": system, "messages": body["contents"]}
    elif format == RESPONSES:
        system = [
            {"role": "system", "content": text} for text in [body.get("instructions")] if text
        ]
        said = {"messages": system + body["input"]}
    else:
        said = {"system": body.get("system"), "messages": body["messages"]}
    said = spelled_alike(said | {"key": body.get("prompt_cache_key")}, format)
    if format == ANTHROPIC:  # It reads neighbours of one role as one turn; frameworks join them.
        runs = groupby(said["messages"], lambda message: message["role"])
        said["messages"] = [(role, [b for m in run for b in m["content"]]) for role, run in runs]
    return said


def tool_names(body):
    tools = body.get("tools") or body.get("config", {}).get("tools") or []
    groups = (t.get("functionDeclarations") or t.get("function_declarations") or [t] for t in tools)
    return [tool.get("function", tool)["name"] for group in groups for tool in group]


def kinds(chat):
    return Counter(event.kind for event in chat.events())


def check(chat, provider):
    """The server got the logged requests, they are valid, and nothing had to be undone."""
    requests = [chat.replay(event) for event in chat.events() if event.kind == "request"]
    assert len(requests) == len(provider.bodies) > 0
    for request, body in zip(requests, provider.bodies, strict=True):
        assert problems(request.format, {"model": request.model, **body}) == []
        assert conversation(request.format, body) == conversation(request.format, request.body)
        assert tool_names(body) == tool_names(request.body)
        assert body.get("model", request.model) == request.model
    assert kinds(chat)["rewind"] == 0
    return requests


class Thorough(Provider):
    """Streams also have the events that repeat something, since frameworks read only those."""

    def answer(self, path, body):
        status, kind, text = super().answer(path, body)
        if kind == "text/event-stream" and path.endswith(("/responses", "/messages")):
            lines = (line for line in text.splitlines() if line.startswith("data: "))
            events = [each for line in lines for each in _in_full(json.loads(line[6:]))]
            text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return status, kind, text


def _in_full(event):
    if event["type"] == "message_delta":
        event["usage"] |= {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED}
    elif event["type"] == "response.output_item.done":
        place = {key: event[key] for key in ("item_id", "output_index", "sequence_number")}
        for part in event["item"].get("content", ()):
            done = {"type": "response.output_text.done", "content_index": 0, "logprobs": []}
            yield {**done, **place, "text": part["text"]}
        for part in event["item"].get("summary", ()):
            step, place = "response.reasoning_summary", {**place, "summary_index": 0}
            yield {"type": f"{step}_part.added", **place, "part": {**part, "text": ""}}
            yield {"type": f"{step}_text.delta", **place, "delta": part["text"]}
    yield event


class AdapterContract:
    @pytest.fixture(scope="class")
    @classmethod
    def server(cls):
        """One for all tests, so that they can share clients, which are slow to make."""
        with Thorough() as server:
            yield server

    @pytest.fixture
    def provider(self, server):
        server.reset()
        return server

    @pytest.fixture
    def store(self):
        with turnstate.open(":memory:") as store:
            yield store

    @pytest.mark.parametrize("format", [CHAT, RESPONSES, ANTHROPIC])
    def test_thirty_steps_and_a_restart(self, agent, provider, tmp_path, format):
        recipe = turnstate.Recipe(budget=BUDGET, count=lambda text: len(text) // 4)
        provider.script(*(call(n, reasoning=f"Next is {n}.") for n in range(30)), Say("All late."))
        with turnstate.open(tmp_path / "chats.db") as store:
            assert agent(store, format, recipe=recipe).ask("Check all my orders.") == "All late."

        provider.script(call(30, text="One more."), Say("That too."))
        with turnstate.open(tmp_path / "chats.db") as store:
            restarted = agent(store, format, recipe=recipe)
            assert restarted.ask("And order 30?") == "That too."
            chat = store.session(ID)
            requests = check(chat, provider)
            assert {request.format for request in requests} == {format}
            assert max(request.report.tokens for request in requests) <= BUDGET
            assert sum(request.report.rebuild is not None for request in requests) >= 2
            logged = kinds(chat)
            assert (logged["user"], logged["assistant"], logged["tool_result"]) == (2, 33, 31)
            usages = {e.usage for e in chat.events() if e.kind == "assistant"}
            assert {(u.input, u.cache_read, u.output) for u in usages} == {(INPUT, CACHED, OUTPUT)}
            assert store.verify() == []

        sent = [json.dumps(body) for body in provider.bodies]
        # By the recipe's counter on the wire itself, where JSON's punctuation and signatures add
        # up to a third. The whole conversation is more than twice the budget.
        assert max(map(len, sent)) // 4 < BUDGET * 1.35
        assert sum(len(track(n)) for n in range(30)) // 4 > BUDGET * 2
        assert "Check all my orders." in sent[-1]
        mark = "cache_control" if format == ANTHROPIC else "prompt_cache_key"
        assert sum(mark in body for body in sent) >= 20  # Short requests get none.
        assert format == ANTHROPIC or any("prompt_cache_breakpoint" in body for body in sent)
        assert all(track(n) in restarted.history() for n in range(31))

    @every_format
    @pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
    def test_parallel_calls_go_back_with_their_signed_reasoning(
        self, agent, provider, store, format, stream
    ):
        calls = [("track", {"order": 1}), ("track", {"order": 2})]
        provider.script(Say("I will look.", calls, "Two orders."), Say("Both late."), Say("Bye."))
        helper = agent(store, format)
        assert helper.ask("Where are they?", stream=stream) == "Both late."
        helper.ask("Thanks.", stream=stream)

        chat = store.session(ID)
        check(chat, provider)
        first = next(event for event in chat.events() if event.kind == "assistant")
        assert (first.text, first.usage.input, first.interrupted) == ("I will look.", INPUT, False)
        assert [(each.name, each.arguments) for each in first.calls] == calls
        sent = json.dumps(provider.bodies[1])
        assert track(1) in sent
        assert track(2) in sent
        if format != CHAT:
            assert "Two orders." in sent
            assert SIGNATURE in sent.replace("-", "+").replace("_", "/")

    @every_format
    def test_no_personal_value_reaches_the_server(self, agent, provider, store, format):
        def owner(email: str) -> dict:
            """Who has an address."""
            return {"email": email, "card": "4111 1111 1111 1111"}

        provider.script(
            Say(f"Looking up {EMAIL}", [("owner", {"email": EMAIL})], f"She is {EMAIL}"),
            Say("Found."),
            Say("Bye."),
        )
        recipe, instructions = turnstate.Recipe(mask=True), f"The customer is {EMAIL}"
        helper = agent(store, format, tools=[owner], instructions=instructions, recipe=recipe)
        helper.ask(f"I am {EMAIL}")
        helper.ask("Thanks.")

        check(store.session(ID), provider)
        for place in (provider.bodies, [event.data for event in store.session(ID).events()]):
            assert "[EMAIL_" in str(place)
            assert EMAIL not in str(place)
            assert "4111 1111" not in str(place)
        assert EMAIL in helper.history()

    @every_format
    def test_a_call_with_wrong_arguments_is_tried_again(self, agent, provider, store, format):
        provider.script(call("the last one"), call(7), Say("Late."))
        assert agent(store, format).ask("Where is it?") == "Late."
        check(store.session(ID), provider)
        assert "valid integer" in json.dumps(provider.bodies[1])
        assert format != ANTHROPIC or '"is_error": true' in json.dumps(provider.bodies[1])

    @every_format
    def test_images_from_the_user_and_from_a_tool(
        self, agent, provider, store, image, photo_tool, format
    ):
        provider.script(Say(calls=[("photo", {})]), Say("The same."))
        agent(store, format, tools=[photo_tool]).ask(image("Is this mine?", PNG))
        sent = [json.dumps(body) for body in provider.bodies]
        assert [body.count(PNG.rstrip("=")) for body in sent] == [1, 2]
        if format != GEMINI:  # There, each framework has its own place for a result's image.
            check(store.session(ID), provider)
        assert kinds(store.session(ID))["rewind"] == 0

    @every_format
    def test_recall(self, agent, provider, store, image, photo_tool, format):
        helper = agent(store, format, tools=[photo_tool], recall=True)
        recalls_and_forgets(store, ID, provider, format, helper.ask, helper.history)

    @every_format
    def test_structured_output_by_tool_with_a_retry(self, agent, provider, store, by_tool, format):
        name, output = by_tool
        right = Say(calls=[(name, {"day": "Friday", "late": True})])
        provider.script(Say(calls=[(name, {"day": "Friday"})]), right, right)
        helper = agent(store, format, output=output)
        assert helper.ask("When?") == helper.ask("Sure?") == Delivery(day="Friday", late=True)
        assert name in tool_names(check(store.session(ID), provider)[0].body)

    @pytest.mark.parametrize("format", [CHAT, RESPONSES, ANTHROPIC])
    def test_a_schema_for_the_provider_counts(self, agent, provider, store, by_schema, format):
        provider.script(Say('{"day": "Friday", "late": true}'))
        assert agent(store, format, output=by_schema, tools=[]).ask("When?").day == "Friday"
        assert check(store.session(ID), provider)[0].report.layers["tools"] > 20

    def test_the_working_set_and_edits_apply(self, agent, provider, store):
        chat = store.session("own")

        def note(order: int) -> str:
            """Notes an order."""
            chat.work.decide("carrier", "Send it by van.", why="it is heavy")
            return "noted"

        chat.instruct("Sign as the shop.", name="style")
        chat.work.constrain("refund", "at most 20")
        provider.script(Say(calls=[("note", {"order": 1})]), Say("By Monday."), Say("Bye."))
        helper = agent(chat, ANTHROPIC, tools=[note])
        helper.ask("Send it.")
        chat.correct(chat.timeline()[-1], "By Friday.", why="wrong day")
        helper.ask("Thanks.")

        check(chat, provider)
        last = json.dumps(provider.bodies[-1])
        for text in (INSTRUCTIONS, "Sign as the shop.", "at most 20", "by van", "By Friday."):
            assert last.count(text) == 1
        assert "Monday" not in last
        assert "Monday" in helper.history()
        assert "by van" not in helper.history()

    @pytest.mark.parametrize("instructions", [INSTRUCTIONS * 300, None], ids=["system", "tools"])
    def test_the_head_gets_its_cache_mark(self, agent, provider, store, instructions):
        def manual() -> str:
            return "none"

        manual.__doc__ = "Reads the manual. " * 400
        provider.script(Say("Hello."))
        agent(store, ANTHROPIC, tools=[manual], instructions=instructions).ask("Hi.")
        check(store.session(ID), provider)
        assert "cache_control" in provider.bodies[0]["system" if instructions else "tools"][-1]

    @pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
    def test_a_refusal_is_logged_with_the_limit_that_it_gave(self, agent, provider, store, stream):
        error = {"type": "invalid_request_error", "message": "prompt is too long: 900 tokens > 800"}
        provider.script(Refuse(400, {"type": "error", "error": error}), Say("Hello."))
        helper = agent(store, ANTHROPIC)
        with pytest.raises(Exception, match="too long"):
            helper.ask("Hi.", stream=stream)
        chat = store.session(ID)
        assert chat.events()[-1].kind == "failure"
        assert "too long" in chat.events()[-1].data["error"]
        assert chat.events()[-1].data["overflow"]["limit"] == 800

    def test_the_provider_can_change_between_turns(self, agent, provider, store):
        for n, format in enumerate([ANTHROPIC, RESPONSES, GEMINI, CHAT, ANTHROPIC]):
            provider.script(call(n, text="I will look."), Say(f"Order {n} is late."))
            agent(store, format).ask(f"And order {n}?")
        check(store.session(ID), provider)
        assert kinds(store.session(ID))["assistant"] == 10

    @pytest.mark.parametrize("format", [RESPONSES, ANTHROPIC, GEMINI])
    def test_it_takes_over_a_conversation_under_way(self, agent, provider, store, format):
        provider.script(call(1, reasoning="I need the scans."), Say("Late."), Say("Bye."))
        agent(None, format).ask("Where is it?")
        provider.bodies.clear()
        agent(store, format).ask("Thanks.")
        check(store.session(ID), provider)
        assert SIGNATURE in json.dumps(provider.bodies).replace("-", "+").replace("_", "/")

    def test_what_cannot_fit_is_not_sent(self, agent, provider, store):
        with pytest.raises(turnstate.OverBudget):
            agent(store, CHAT, recipe=turnstate.Recipe(budget=200)).ask("Why? " * 500)
        assert provider.bodies == []
