"""Real agents of the OpenAI Agents SDK, against the loopback server."""

import asyncio
import importlib
import json

import pytest

import turnstate
from support import native_agents as shared
from support.native_agents import BUDGET, EMAIL, assert_plain_log, of_kind, requests, steps
from support.provider import CACHED, INPUT, OUTPUT, SIGNATURE, Provider, Refuse, Say
from support.recalling import recalls_and_forgets
from support.speakers import PNG_URL
from support.validity import problems

MODEL = "gpt-5.6"


class Rig:
    def __init__(self, provider, path):
        self.sdk = importlib.import_module("agents")
        self.sdk.set_tracing_disabled(True)
        self.provider, self.path = provider, path
        self.loop = asyncio.Runner()
        url = f"{provider.url}/v1"
        self.client = importlib.import_module("openai").AsyncOpenAI(
            base_url=url, api_key="unused", max_retries=0
        )
        self.models = self.sdk.OpenAIProvider(openai_client=self.client)
        self.store = None
        self.open()

    def open(self, recipe=None, **options):
        """As a new process would."""
        from turnstate.integrations.openai_agents import TurnstateSession

        if self.store:
            self.store.close()
        self.store = turnstate.open(self.path, **options)
        self.chat = self.store.session("s", recipe)
        self.session = TurnstateSession(self.chat)

    def agent(self, name="reader", **options):
        def read(number: int) -> str:
            """Reads a page."""
            return shared.page(number)

        usual = {"instructions": f"You are {name}.", "model": MODEL}
        return self.sdk.Agent(name, **usual | {"tools": [self.sdk.function_tool(read)]} | options)

    def run(self, agent, input, *, stream=False, config=None, **options):
        config = self.sdk.RunConfig(model_provider=self.models, **config or {})
        usual = {"session": self.session, "run_config": self.session.run_config(config)}
        options = usual | {"max_turns": 50} | options

        async def run():
            if not stream:
                return await self.sdk.Runner.run(agent, input, **options)
            result = self.sdk.Runner.run_streamed(agent, input, **options)
            async for _ in result.stream_events():
                pass
            return result

        return self.loop.run(run())

    def items(self, limit=None):
        return self.loop.run(self.session.get_items(limit))

    @property
    def last(self):
        return json.dumps(self.provider.bodies[-1])

    @property
    def names(self):
        return sorted(session.id for session in self.store.sessions())


@pytest.fixture
def rig(tmp_path):
    with Provider() as provider:
        rig = Rig(provider, str(tmp_path / "chats.db"))
        with rig.loop:
            yield rig
            rig.loop.run(rig.client.close())
        with rig.store as store:
            assert store.verify() == []


both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def as_chat_messages(body):
    from agents.models.chatcmpl_converter import Converter

    system = {"role": "system", "content": body["instructions"]}
    return [system, *Converter.items_to_messages(body["input"], model=MODEL)]


@pytest.mark.parametrize(
    ("format", "stream"),
    [("openai-responses", False), ("openai-responses", True), ("openai-chat", True)],
)
def test_thirty_steps_and_a_restart(rig, format, stream):
    recipe = turnstate.Recipe(budget=BUDGET, count=shared.count)
    chatting = format == "openai-chat"
    model = rig.sdk.OpenAIChatCompletionsModel(MODEL, rig.client) if chatting else MODEL
    rig.open(recipe)
    rig.provider.script(*steps(1, 30), Say("All read."), *steps(31, 32), Say("Those too."))
    first = rig.run(rig.agent(model=model), "Read the ledger.", stream=stream)
    assert first.final_output == "All read."
    assert rig.items() == first.to_input_list()

    rig.open(recipe)
    second = rig.run(rig.agent(model=model), "Two more.", stream=stream)
    assert second.final_output == "Those too."
    assert "All read." in json.dumps(rig.provider.bodies[31])

    assert rig.names == ["s"]
    assert_plain_log(rig.chat, users=2, replies=34, results=38)
    assert sum(request.report.rebuild is not None for request in requests(rig.chat)) >= 2
    for sent, request in zip(rig.provider.bodies, requests(rig.chat), strict=True):
        assert problems(format, sent) == []
        assert shared.size(sent) <= BUDGET
        assert request.report.layers["tools"] > 0
        if chatting:
            assert sent["messages"] == as_chat_messages(request.body)
        else:
            assert {key: sent[key] for key in request.body} == request.body
    assert chatting or SIGNATURE in json.dumps(rig.provider.bodies[3])
    usages = {
        (r.usage.input, r.usage.cache_read, r.usage.output) for r in of_kind(rig.chat, "assistant")
    }
    assert usages == {(INPUT, CACHED, OUTPUT)}


@pytest.mark.parametrize("api", ["responses", "chat_completions"])
@pytest.mark.parametrize("how", ["defaults", "changed", "given", "by the run"])
def test_a_short_run_sends_what_it_would_without_us(rig, api, how):
    rig.models = rig.sdk.OpenAIProvider(openai_client=rig.client, use_responses=api == "responses")
    agent, config = rig.agent(), {}
    if how == "changed":
        agent.model_settings.temperature = 0.5
    elif how == "given":
        settings = rig.sdk.ModelSettings(tool_choice="required", reasoning={"effort": "high"})
        agent = rig.agent(model_settings=settings)
    elif how == "by the run":
        config = {"model": "gpt-4.1", "model_settings": {"top_p": 0.5}}
    picture = {"type": "input_image", "image_url": PNG_URL, "detail": "low"}
    input = [{"role": "user", "content": [picture]}]

    def bodies(**options):
        rig.provider.reset()
        rig.provider.script(*steps(3, 3), Say("Done."))
        rig.run(agent, input, config=config, **options)
        return [body | {"prompt_cache_key": None} for body in rig.provider.bodies]

    alone = bodies(session=None, run_config=rig.sdk.RunConfig(model_provider=rig.models, **config))
    assert bodies() == alone
    assert_plain_log(rig.chat, users=1, replies=2, results=1)


@both_ways
def test_a_handoff_stays_in_the_log_and_changes_the_instructions(rig, stream):
    desk = rig.agent("desk", handoffs=[rig.agent("clerk", model="gpt-4.1")])
    rig.provider.script(Say(calls=[("transfer_to_clerk", {})]), *steps(1, 1), Say("Done."))
    rig.run(desk, "Hello.", stream=stream)
    assert_plain_log(rig.chat, users=1, replies=3, results=2)
    first, second, _ = requests(rig.chat)
    assert [tool["name"] for tool in first.body["tools"]] == ["read", "transfer_to_clerk"]
    assert (second.model, second.body["instructions"]) == ("gpt-4.1", "You are clerk.")
    assert "You are desk" not in rig.last


def test_a_filtered_handoff_is_obeyed_and_the_session_keeps_everything(rig):
    from agents.extensions.handoff_filters import remove_all_tools

    handoff = rig.sdk.handoff(rig.agent("clerk"), input_filter=remove_all_tools)
    rig.provider.script(*steps(1, 1), Say(calls=[("transfer_to_clerk", {})]), Say("Done."))
    result = rig.run(rig.agent("desk", handoffs=[handoff]), "Hello.")
    assert "Page 1" not in rig.last
    assert (
        requests(rig.store.session("s/clerk"))[0].body["input"] == rig.provider.bodies[-1]["input"]
    )
    assert rig.items() == result.to_input_list()
    assert of_kind(rig.chat, "rewind") == []


def test_your_own_input_filter_runs_first(rig):
    def polite(data):
        data.model_data.instructions += " Be polite."
        return data.model_data

    rig.provider.script(Say("Good day."))
    rig.run(rig.agent(), "Hello.", config={"call_model_input_filter": polite})
    assert requests(rig.chat)[0].body["instructions"] == "You are reader. Be polite."
    assert "Be polite." in rig.last


def test_agents_used_as_tools_get_masked_sessions_of_their_own(rig):
    rig.open(turnstate.Recipe(mask=True))
    clerk = rig.agent("clerk", instructions=f"Write to {EMAIL}.").as_tool("ask", "Asks.")
    calls = [("ask", {"input": "Hello."})] * 2  # The very input that the session has.
    rig.provider.script(Say(calls=calls), Say("One."), Say("Two."), Say("Done."))
    rig.run(rig.agent(tools=[clerk]), "Hello.")
    assert rig.names == ["s", "s/clerk", "s/clerk/2"]
    assert_plain_log(rig.chat, users=1, replies=2, results=2)
    assert_plain_log(rig.store.session("s/clerk/2"), users=1, replies=1, results=0)
    assert rig.chat.user(EMAIL).text in rig.provider.bodies[1]["instructions"]


@both_ways
def test_masking_and_the_working_set(rig, stream):
    rig.open(turnstate.Recipe(mask=True), vault_key=shared.VAULT_KEY)
    mark = rig.chat.work.task(f"Reach {EMAIL}") and rig.chat.user(EMAIL).text
    rig.chat.instruct("House rules apply.")
    written = []

    def write(to: str) -> str:
        written.append(rig.chat.unmask(to))
        rig.chat.work.decide("channel", "Use plain mail", why="asked")
        return f"Sent to {written[0]}, copy to bo@example.org."

    agent = rig.agent(tools=[rig.sdk.function_tool(write)], instructions=f"You serve {EMAIL}.")
    rig.provider.script(Say(calls=[("write", {"to": mark})]), Say("Sent."), Say("Yes."))
    rig.run(agent, f"Write to {EMAIL}.", stream=stream)
    rig.run(agent, "Did you?", stream=stream)
    assert written == [EMAIL]
    assert "@example.org" not in json.dumps(rig.provider.bodies) + shared.everything_in(rig.store)
    assert all(text in rig.last for text in ("Use plain mail", "House rules", f"Reach {mark}"))
    assert_plain_log(rig.chat, users=3, replies=3, results=1)


@both_ways
def test_an_approval_is_resumed_in_a_new_process(rig, stream):
    def pay() -> str:
        return f"Paid {EMAIL}."

    rig.open(turnstate.Recipe(mask=True))
    agent = rig.agent(tools=[rig.sdk.function_tool(pay, needs_approval=True)])
    rig.provider.script(Say(calls=[("pay", {})]), Say("Paid."))
    saved = rig.run(agent, f"Pay {EMAIL}.", stream=stream).to_state().to_json()
    assert [call.name for call in rig.chat.pending_calls()] == ["pay"]

    rig.open()
    state = rig.loop.run(rig.sdk.RunState.from_json(agent, saved))
    state.approve(state.get_interruptions()[0])
    assert rig.run(agent, state, stream=stream).final_output == "Paid."
    assert_plain_log(rig.chat, users=1, replies=2, results=1)
    assert EMAIL not in rig.last


def test_an_approval_that_never_comes_leaves_valid_requests(rig):
    tool = rig.sdk.function_tool(lambda: "Paid.", name_override="pay", needs_approval=True)
    rig.provider.script(Say(calls=[("pay", {})]), Say("Very well."), Say("Bye."))
    for text in ("Pay.", "Never mind.", "Bye."):
        rig.run(rig.agent(tools=[tool]), text)
    assert problems("openai-responses", rig.provider.bodies[-1]) == []
    assert (rig.names, of_kind(rig.chat, "rewind")) == (["s"], [])


@both_ways
def test_a_reply_that_a_guardrail_stops_is_withheld(rig, stream):
    def verdict(tripped):
        return rig.sdk.GuardrailFunctionOutput(None, tripwire_triggered=tripped)

    agent = rig.agent(
        input_guardrails=[rig.sdk.input_guardrail(lambda *_: verdict(False))],
        output_guardrails=[rig.sdk.output_guardrail(lambda _, __, text: verdict("42" in text))],
    )
    rig.provider.script(*steps(1, 1), Say("The code is 42."), Say("No."))
    with pytest.raises(rig.sdk.OutputGuardrailTripwireTriggered):
        rig.run(agent, "The code?", stream=stream)
    assert of_kind(rig.chat, "assistant")[-1].data["withheld"]
    rig.run(agent, "Please?", stream=stream)
    assert "code is 42" not in rig.last + str([event.text for event in rig.chat.timeline()])
    assert_plain_log(rig.chat, users=2, replies=3, results=1)


@both_ways
def test_an_error_is_logged_and_a_retry_is_a_new_request(rig, stream):
    retry = {"max_retries": 1, "policy": lambda _: True, "backoff": {"initial_delay": 0}}
    agent = rig.agent(model_settings=rig.sdk.ModelSettings(retry=retry))
    rig.provider.script(Refuse(500, {"error": {"message": "out of order"}}), Say("Hi."))
    assert rig.run(agent, "Hello.", stream=stream).final_output == "Hi."
    first, second = requests(rig.chat)
    (failure,) = [event.data for event in rig.chat.events() if "error" in event.data]
    assert (failure["request"], "out of order" in failure["error"]) == (first.id, True)
    assert of_kind(rig.chat, "assistant")[0].data["request"] == second.id


def test_a_stream_that_breaks_off_is_logged_and_not_sent_again(rig):
    rig.provider.script(Say("It is half done", stop_at='" done"'), Say("Whole."))
    with pytest.raises(rig.sdk.ModelBehaviorError):
        rig.run(rig.agent(), "Hello.", stream=True)
    (half,) = of_kind(rig.chat, "assistant")
    assert (half.text, half.interrupted) == ("It is half", True)
    rig.run(rig.agent(), "Again.", stream=True)
    assert "half" not in rig.last


def test_a_run_cancelled_in_a_tool_leaves_the_session_usable(rig):
    async def cancel():
        started = asyncio.Event()

        async def wait() -> str:
            started.set()
            await asyncio.Event().wait()

        config = rig.session.run_config(rig.sdk.RunConfig(model_provider=rig.models))
        agent = rig.agent(tools=[rig.sdk.function_tool(wait)])
        run = rig.sdk.Runner.run(agent, "Wait.", session=rig.session, run_config=config)
        task = asyncio.create_task(run)
        await started.wait()
        task.cancel()
        await asyncio.wait([task])

    rig.provider.script(Say(calls=[("wait", {})]), Say("Hi."))
    rig.loop.run(cancel())
    rig.run(rig.agent(), "Hello.")
    assert [item["content"] for item in rig.provider.bodies[-1]["input"]] == ["Wait.", "Hello."]
    assert_plain_log(rig.chat, users=2, replies=2, results=0)


def test_popping_and_clearing_are_events(rig):
    assert (rig.items(), rig.loop.run(rig.session.pop_item())) == ([], None)
    rig.provider.script(*steps(5, 5), Say("Done."), Say("Fresh."))
    items = rig.run(rig.agent(), "Read.").to_input_list()
    rig.chat.instruct("House rules apply.")
    assert (rig.items(2), rig.items(0)) == (items[-2:], [])
    for _ in range(4):
        assert rig.loop.run(rig.session.pop_item()) == items.pop()
        assert rig.items() == items
    rig.loop.run(rig.session.clear_session())
    assert (rig.items(), len(of_kind(rig.chat, "rewind"))) == ([], 5)
    rig.run(rig.agent(), "Anew.")
    assert rig.provider.bodies[-1]["input"] == [{"content": "Anew.", "role": "user"}]
    assert "House rules" in rig.last
    assert requests(rig.chat)[1].body["input"] == rig.provider.bodies[1]["input"]


def test_an_output_schema_counts_and_credentials_are_not_logged(rig):
    server = {"type": "mcp", "server_label": "l", "server_url": rig.provider.url}
    tool = rig.sdk.HostedMCPTool(server | {"authorization": "hush"})
    rig.provider.script(Say('{"response": [1]}'))
    assert rig.run(rig.agent(output_type=list[int], tools=[tool]), "Count.").final_output == [1]
    assert requests(rig.chat)[0].body["text"]["format"] == rig.provider.bodies[0]["text"]["format"]
    assert "hush" in rig.last
    assert "hush" not in shared.everything_in(rig.store)


def test_what_would_get_past_the_log_is_refused(rig):
    with pytest.raises(turnstate.InvalidInput, match=r"session\.run_config\(\)"):
        rig.loop.run(
            rig.sdk.Runner.run(
                rig.agent(),
                "Hello.",
                session=rig.session,
                run_config=rig.sdk.RunConfig(model_provider=rig.models),
            )
        )
    for name in ("previous_response_id", "conversation_id"):
        with pytest.raises(rig.sdk.UserError, match=name):
            rig.run(rig.agent(), "Hello.", **{name: "x"})
        with pytest.raises(turnstate.InvalidInput, match=name):
            rig.run(rig.agent(), "Hello.", session=None, **{name: "x"})
    with pytest.raises(turnstate.InvalidInput, match="prompt"):
        rig.run(rig.agent(prompt={"id": "pmpt_1"}), "Hello.")
    hidden = rig.sdk.ModelSettings(extra_body={"conversation": "x"})
    with pytest.raises(turnstate.InvalidInput, match="conversation"):
        rig.run(rig.agent(model_settings=hidden), "Hello.")
    with pytest.raises(turnstate.InvalidInput, match="already"):
        rig.session.run_config(rig.session.run_config())
    with pytest.raises(turnstate.InvalidInput, match="expected a chat"):
        type(rig.session)(rig.store)
    assert rig.provider.bodies == []


@both_ways
def test_recall(rig, stream):
    def photo():
        """A photo."""
        sdk = rig.sdk
        return [sdk.ToolOutputText(text="At the depot."), sdk.ToolOutputImage(image_url=PNG_URL)]

    rig.session = type(rig.session)(rig.chat, recall=True)
    agent = rig.agent(tools=[rig.sdk.function_tool(photo)])

    def ask(text):
        rig.run(agent, text, stream=stream)

    recalls_and_forgets(rig.store, "s", rig.provider, "openai-responses", ask, None)
    assert len(agent.tools) == 1
