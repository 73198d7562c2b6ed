"""Real agents of Google's ADK, against the loopback server."""

import asyncio
import base64
import importlib
import json

import pydantic
import pytest

import turnstate
from support import native_agents as shared
from support.native_agents import BUDGET, EMAIL, assert_plain_log, of_kind, requests, steps
from support.provider import CACHED, INPUT, OUTPUT, SIGNATURE, Provider, Refuse, Say
from support.recalling import recalls_and_forgets
from support.speakers import PNG
from support.validity import problems

MODEL = "gemini-3.6-flash"
ID = "shop/ann/s"


def read(number: int) -> str:
    """Reads a page."""
    return shared.page(number)


def transfer(name):
    return Say(calls=[("transfer_to_agent", {"agent_name": name})])


class Rig:
    def __init__(self, provider, path):
        self.adk = importlib.import_module("google.adk")
        self.types = importlib.import_module("google.genai.types")
        self.provider, self.path = provider, path
        self.loop = asyncio.Runner()
        options = {"base_url": provider.url}
        self.client = importlib.import_module("google.genai").Client(
            api_key="unused", vertexai=False, http_options=options
        )
        self.service = importlib.import_module("google.adk.sessions").InMemorySessionService()
        self.store = None
        self.open()

    def open(self, recipe=None, **options):
        """As a new process would."""
        from turnstate.integrations.adk import TurnstatePlugin

        if self.store:
            self.store.close()
        self.store = turnstate.open(self.path, **options)
        self.plugin = TurnstatePlugin(self.store, recipe=recipe)
        self.chat = self.store.session(ID)

    def model(self, **options):
        from google.adk.models import Gemini

        return Gemini(model=MODEL, client=self.client, **options)

    def agent(self, name="reader", **options):
        usual = {"model": self.model(), "instruction": f"Be the {name}.", "tools": [read]}
        return self.adk.Agent(name=name, **usual | options)

    def run(self, agent, *parts, user="ann", stream=False, memory=None, **config):
        from google.adk.agents.run_config import RunConfig, StreamingMode
        from google.adk.apps import App

        runner = self.adk.Runner(
            app=App(name="shop", root_agent=agent, plugins=[self.plugin] if self.plugin else []),
            session_service=self.service,
            memory_service=memory,
            auto_create_session=True,
        )
        mode = StreamingMode.SSE if stream else StreamingMode.NONE
        events = runner.run_async(
            user_id=user,
            session_id="s",
            new_message=self.types.UserContent(list(parts)),
            run_config=RunConfig(streaming_mode=mode, **config),
        )

        async def last_words():
            said = [event.content async for event in events if event.content]
            return "".join(part.text or "" for part in said[-1].parts) if said else None

        return self.loop.run(last_words())

    def kept_by_adk(self):
        session = self.service.get_session(app_name="shop", user_id="ann", session_id="s")
        return self.loop.run(session).model_dump_json()

    @property
    def last(self):
        return json.dumps(self.provider.bodies[-1])

    @property
    def names(self):
        return sorted(session.id for session in self.store.sessions())

    def rewinds(self):
        return [e for name in self.names for e in of_kind(self.store.session(name), "rewind")]


@pytest.fixture
def rig(tmp_path):
    with Provider() as provider:
        rig = Rig(provider, str(tmp_path / "chats.db"))
        with rig.loop:
            yield rig
            rig.loop.run(rig.client.aio.aclose())
        with rig.store as store:
            assert store.verify() == []


both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def assert_replayed(rig, sent, request):
    """The SDK spells bytes in another base64 alphabet, so both sides are read by its types."""

    def parsed(kind, values):
        return [kind.model_validate_json(json.dumps(value)) for value in values]

    types, config = rig.types, request.body["config"]
    assert parsed(types.Content, sent["contents"]) == parsed(
        types.Content, request.body["contents"]
    )
    assert parsed(types.Tool, sent["tools"]) == parsed(types.Tool, config["tools"])
    assert sent["systemInstruction"]["parts"] == [{"text": config["system_instruction"]}]


@both_ways
def test_thirty_steps_and_a_restart(rig, stream, tmp_path):
    from google.adk.sessions.sqlite_session_service import SqliteSessionService

    recipe = turnstate.Recipe(budget=BUDGET, count=shared.count)
    rig.provider.script(*steps(1, 30), Say("All read."), *steps(31, 32), Say("Those too."))
    for text, answer in [("Read the ledger.", "All read."), ("Two more.", "Those too.")]:
        rig.open(recipe)
        rig.service = SqliteSessionService(str(tmp_path / "adk.db"))
        assert rig.run(rig.agent(), text, stream=stream) == answer
    assert "All read." in json.dumps(rig.provider.bodies[31])

    assert (rig.names, rig.chat.subject) == ([ID], "ann")
    assert_plain_log(rig.chat, users=2, replies=34, results=38)
    assert sum(request.report.rebuild is not None for request in requests(rig.chat)) >= 2
    for sent, request in zip(rig.provider.bodies, requests(rig.chat), strict=True):
        assert problems("gemini", sent | {"model": MODEL}) == []
        assert shared.size(sent) <= BUDGET
        assert_replayed(rig, sent, request)
    signature = rig.provider.bodies[3]["contents"][-2]["parts"][2]["thoughtSignature"]
    assert base64.urlsafe_b64decode(signature) == base64.b64decode(SIGNATURE)
    usages = [reply.usage for reply in of_kind(rig.chat, "assistant")]
    assert {(u.input, u.cache_read, u.output) for u in usages} == {(INPUT, CACHED, OUTPUT)}
    kept = rig.kept_by_adk()
    assert all(shared.page(number) in kept for number in range(1, 33))


def test_a_short_run_sends_what_it_would_without_us(rig):
    class Answer(pydantic.BaseModel):
        pages: int

    picture = rig.types.Part.from_bytes(data=base64.b64decode(PNG), mime_type="image/png")
    config = rig.types.GenerateContentConfig(temperature=0.5)

    def bodies(user):
        rig.provider.reset()
        rig.provider.script(*steps(15, 15), Say("Done."), Say('{"pages": 2}'))
        rig.run(rig.agent(generate_content_config=config), "Look.", picture, user=user)
        rig.run(rig.agent(tools=[], output_schema=Answer), "How many?", user=user)
        return list(rig.provider.bodies)

    ours, rig.plugin = bodies("ann"), None
    assert ours == bodies("bo")
    assert_plain_log(rig.chat, users=2, replies=3, results=2)
    assert requests(rig.chat)[-1].report.layers["tools"] > 0


def test_another_vendors_model(rig):
    from anthropic import AsyncAnthropic
    from google.adk.models.anthropic_llm import AnthropicLlm

    client = AsyncAnthropic(base_url=rig.provider.url, api_key="unused")
    seen = []
    agent = rig.agent(
        model=AnthropicLlm(model="claude-sonnet-5-5", client=client),
        before_model_callback=lambda callback_context, llm_request: seen.extend(
            llm_request.contents
        ),
    )
    rig.provider.script(*steps(4, 5), Say("Done."))
    assert rig.run(agent, "Read.") == "Done."
    rig.loop.run(client.close())
    assert [problems("anthropic", body) for body in rig.provider.bodies] == [[]] * 3
    assert not any(part.thought_signature for content in seen for part in content.parts)
    assert_plain_log(rig.chat, users=1, replies=3, results=3)


def test_each_user_has_a_session_and_ids_cannot_collide(rig):
    rig.provider.script(Say("Hi."), Say("Hi."))
    rig.run(rig.agent(), "I am Ann.")
    rig.run(rig.agent(), "I am Bo.", user="ann/s")
    assert "Ann" not in rig.last
    assert {s.id: s.subject for s in rig.store.sessions()} == {ID: "ann", "shop/ann%2Fs/s": "ann/s"}


def test_one_chat_or_a_function_of_the_context(rig):
    plugin = type(rig.plugin)
    rig.provider.script(Say("Hi."), Say("Hi."))
    rig.plugin = plugin(rig.store.session("one"))
    rig.run(rig.agent(), "Hello.")
    rig.plugin = plugin(lambda context: rig.store.session(context.user_id))
    rig.run(rig.agent(), "Hello.", user="bo")
    assert rig.names == ["bo", "one"]
    with pytest.raises(turnstate.InvalidInput, match="expected a chat"):
        plugin("chats.db")


@both_ways
def test_transfers_there_and_back(rig, stream):
    desk = rig.agent("desk", sub_agents=[rig.agent("clerk")])
    rig.provider.script(
        transfer("clerk"), *steps(1, 1), Say("Read."), transfer("desk"), Say("Bye.")
    )
    rig.run(desk, "Hello.", stream=stream)
    assert rig.run(desk, "Thanks.", stream=stream) == "Bye."
    assert (rig.names, rig.rewinds()) == ([ID, f"{ID}/clerk"], [])
    mine, theirs = (requests(rig.store.session(name)) for name in rig.names)
    for sent, request in zip(rig.provider.bodies, [mine[0], *theirs, mine[1]], strict=True):
        assert problems("gemini", sent | {"model": MODEL}) == []
        assert_replayed(rig, sent, request)
    assert "Page 1." in rig.last


@pytest.mark.filterwarnings("ignore:The `plugins` argument is deprecated")
@pytest.mark.parametrize("how", ["tool", "single turn"])
def test_agents_called_at_once_get_masked_sessions_of_their_own(rig, how):
    from google.adk.tools.agent_tool import AgentTool

    rig.open(turnstate.Recipe(mask=True))
    clerk = {"name": "clerk", "instruction": f"Write to {EMAIL}."}
    if how == "tool":
        desk = rig.agent(tools=[AgentTool(rig.agent(**clerk))])
    else:
        desk = rig.agent(sub_agents=[rig.agent(**clerk, mode="single_turn")])
    calls = [("clerk", {"request": "Hello."})] * 2
    rig.provider.script(Say(calls=calls), Say("One."), Say("Two."), Say("Done."))
    rig.run(desk, "Hello.")
    _, *others = rig.names
    assert [name.rpartition("/")[0] for name in others] == [f"{ID}/clerk"] * 2
    assert_plain_log(rig.chat, users=1, replies=2, results=2)
    assert_plain_log(rig.store.session(others[0]), users=1, replies=1, results=0)
    assert EMAIL not in json.dumps(rig.provider.bodies)
    rig.store.erase(subject="ann")
    assert rig.names == []


def test_a_workflow_run_twice(rig):
    flow = rig.adk.Workflow(name="flow", edges=[("START", rig.agent("a"), rig.agent("b"))])
    rig.provider.script(*[Say("One."), *steps(1, 1), Say("Two.")] * 2)
    assert [rig.run(flow, "Go.") for _ in range(2)] == ["Two.", "Two."]
    assert rig.rewinds() == []
    assert sum(len(of_kind(rig.store.session(name), "assistant")) for name in rig.names) == 6


@pytest.mark.filterwarnings("ignore:LoopAgent is deprecated")
def test_replies_in_a_row_are_no_edit(rig):
    from google.adk.agents import LoopAgent

    rig.provider.script(Say("One."), Say("Two."), Say("Three."))
    rig.run(LoopAgent(name="loop", sub_agents=[rig.agent()], max_iterations=3), "Count.")
    assert_plain_log(rig.store.session(f"{ID}/reader"), users=1, replies=3, results=0)


@both_ways
def test_masking_and_the_working_set(rig, stream):
    rig.open(turnstate.Recipe(mask=True), vault_key=shared.VAULT_KEY)
    rig.chat.instruct("House rules apply.")
    written = []

    def write(to: str, tool_context) -> dict:
        chat = rig.plugin.chat(tool_context)
        written.append(chat.unmask(to))
        chat.work.decide("channel", "Use plain mail", why="asked")
        return {"sent": written[0], "copy": "bo@example.org"}

    agent = rig.agent(tools=[write], instruction=f"You serve {EMAIL}.")
    rig.provider.script(Say("Noted."))
    rig.run(agent, EMAIL, stream=stream)
    mark = rig.provider.bodies[0]["contents"][0]["parts"][0]["text"]
    rig.provider.script(Say(calls=[("write", {"to": mark})]), Say("Sent."))
    rig.run(agent, "Write there.", stream=stream)
    assert written == [EMAIL]
    assert "@example.org" not in json.dumps(rig.provider.bodies) + shared.everything_in(rig.store)
    assert all(text in rig.last for text in ("Use plain mail", "House rules"))
    assert "bo@example.org" in rig.kept_by_adk()
    assert_plain_log(rig.chat, users=2, replies=3, results=1)


def test_what_adk_puts_in_for_one_call_is_no_edit(rig):
    from google.adk.memory import InMemoryMemoryService
    from google.adk.tools import preload_memory

    memory = InMemoryMemoryService()
    event = rig.adk.Event(author="user", content=rig.types.UserContent("My ledger is green."))
    rig.loop.run(memory.add_events_to_memory(app_name="shop", user_id="ann", events=[event]))
    agent = rig.agent(static_instruction="Never guess.", tools=[read, preload_memory])
    rig.provider.script(*steps(1, 2), Say("Done."), Say("Bye."))
    context = [rig.types.UserContent("The shop shuts at six.")]
    rig.run(agent, "Read the ledger.", memory=memory, model_input_context=context)
    sent = rig.provider.bodies[-1]
    for text in ("Never guess.", "Be the reader."):
        assert text in json.dumps(sent["systemInstruction"])
    for text in ("is green", "shuts at six"):
        assert json.dumps(sent["contents"]).count(text) == 1
    rig.run(agent, "Thanks.", memory=memory)
    assert "shuts at six" not in rig.last
    assert_plain_log(rig.chat, users=2, replies=4, results=2)


def test_a_reply_that_the_agent_replaces_is_logged_as_replaced(rig):
    def guard(callback_context, llm_response):
        return llm_response.model_copy(update={"content": rig.types.ModelContent("No.")})

    rig.provider.script(Say("The code is 42."), Say("Still 42."))
    for text in ("The code?", "Please?"):
        rig.run(rig.agent(after_model_callback=guard), text)
    assert "code is 42" not in rig.last + shared.everything_in(rig.store)
    assert_plain_log(rig.chat, users=2, replies=2, results=0)


@both_ways
def test_an_error_is_logged(rig, stream):
    error = {"error": {"code": 400, "message": "out of order", "status": "INVALID_ARGUMENT"}}
    rig.provider.script(Refuse(400, error), Say("Hi."))
    with pytest.raises(Exception, match="out of order"):
        rig.run(rig.agent(), "Hello.", stream=stream)
    assert rig.run(rig.agent(), "Again.", stream=stream) == "Hi."
    (failure,) = [event.data for event in of_kind(rig.chat, "failure")]
    assert (failure["request"], "out of order" in failure["error"]) == (
        requests(rig.chat)[0].id,
        True,
    )
    assert rig.rewinds() == []


def test_a_blocked_prompt_and_a_call_that_adk_stops_are_failures(rig):
    rig.provider.script(Refuse(200, {"promptFeedback": {"blockReason": "SAFETY"}}), *steps(1, 1))
    rig.run(rig.agent(), "Hello.")
    with pytest.raises(Exception, match="limit"):
        rig.run(rig.agent(), "Read.", max_llm_calls=1)
    blocked, stopped = (event.data["error"] for event in of_kind(rig.chat, "failure"))
    assert ("SAFETY" in blocked, "limit" in stopped) == (True, True)


def test_a_stream_that_breaks_off_is_logged_and_not_sent_again(rig):
    error = {"error": {"code": 500, "message": "out of order", "status": "INTERNAL"}}
    rig.provider.script(Say("It is half done", stop_at='" done"', error=error), Say("Whole."))
    with pytest.raises(Exception, match="out of order"):
        rig.run(rig.agent(), "Hello.", stream=True)
    (half,) = of_kind(rig.chat, "assistant")
    assert (half.text, half.interrupted) == ("It is half", True)
    rig.run(rig.agent(), "Again.", stream=True)
    assert "half" not in rig.last


def test_what_would_get_past_the_log_is_refused(rig):
    cached = rig.types.GenerateContentConfig(cached_content="cachedContents/1")
    for cause, options in {
        "use_interactions_api": {"model": rig.model(use_interactions_api=True)},
        "cached_content": {"generate_content_config": cached},
    }.items():
        with pytest.raises(RuntimeError, match=cause) as raised:
            rig.run(rig.agent(**options), "Hello.")
        assert isinstance(raised.value.__cause__, turnstate.InvalidInput)
    assert (rig.provider.bodies, rig.names) == ([], [])


def test_recall(rig):
    from turnstate.integrations.adk import TurnstatePlugin

    def photo():
        """A photo."""
        image = rig.types.Part.from_bytes(data=base64.b64decode(PNG), mime_type="image/png")
        return {"place": "At the depot.", "image": image}

    rig.plugin, agent = TurnstatePlugin(rig.store, recall=True), rig.agent(tools=[photo])
    recalls_and_forgets(
        rig.store, ID, rig.provider, "gemini", lambda text: rig.run(agent, text), rig.kept_by_adk
    )
