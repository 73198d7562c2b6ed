"""LangChain's agents. The framework is imported inside the tests, since that takes seconds."""

import asyncio
import json
import sqlite3
from functools import cache

import pytest

import turnstate
from support.agent_runs import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    ID,
    INSTRUCTIONS,
    MODELS,
    RESPONSES,
    AdapterContract,
    Delivery,
    call,
    check,
    kinds,
    track,
)
from support.provider import SIGNATURE, Refuse, Say
from support.speakers import PNG

THREAD = {"configurable": {"thread_id": ID}}


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")


def model_for(provider, format, **settings):
    settings = {"model": MODELS[format], "api_key": "unused", "max_retries": 0, **settings}
    if format == ANTHROPIC:
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(base_url=provider.url, max_tokens=1_000, **settings)
    if format == GEMINI:
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(base_url=provider.url, **settings)
    from langchain_openai import ChatOpenAI

    settings.setdefault("use_responses_api", format == RESPONSES)
    return ChatOpenAI(base_url=f"{provider.url}/v1", stream_usage=True, **settings)


usual = cache(model_for)


def graph_for(model, source, *, recipe=None, recall=False, before=(), tools=(track,), **options):
    from langchain.agents import create_agent

    from turnstate.integrations.langchain import TurnstateMiddleware

    ours = [] if source is None else [TurnstateMiddleware(source, recipe=recipe, recall=recall)]
    return create_agent(model, list(tools), middleware=[*before, *ours], **options)


def said(content):
    return {"messages": [{"role": "user", "content": content}]}


class Agent:
    def __init__(self, graph):
        self.graph = graph

    def ask(self, content, stream=False):
        if stream:
            assert len(list(self.graph.stream(said(content), THREAD, stream_mode="messages"))) > 2
            state = self.graph.get_state(THREAD).values
        else:
            state = self.graph.invoke(said(content), THREAD, durability="exit")
        return state.get("structured_response") or state["messages"][-1].text

    def history(self):
        return str([m.content for m in self.graph.get_state(THREAD).values["messages"]])


class TestLangChain(AdapterContract):
    @pytest.fixture
    def agent(self, provider, tmp_path):
        from langgraph.checkpoint.sqlite import SqliteSaver

        connections = []

        def make(source, format, *, instructions=INSTRUCTIONS, output=None, settings=None, **more):
            connections.append(sqlite3.connect(tmp_path / "graph.db", check_same_thread=False))
            connections[-1].execute("PRAGMA synchronous = OFF")
            more |= {"checkpointer": SqliteSaver(connections[-1]), "system_prompt": instructions}
            model = model_for(provider, format, **settings) if settings else usual(provider, format)
            return Agent(graph_for(model, source, response_format=output, **more))

        yield make
        for connection in connections:
            connection.close()

    @pytest.fixture
    def image(self):
        return lambda text, data: [
            {"type": "text", "text": text},
            {"type": "image", "base64": data, "mime_type": "image/png"},
        ]

    @pytest.fixture
    def photo_tool(self, image):
        def photo() -> list:
            """A photo of the parcel."""
            return image("At the depot.", PNG)

        return photo

    @pytest.fixture
    def by_tool(self):
        from langchain.agents.structured_output import ToolStrategy

        return "Delivery", ToolStrategy(Delivery)

    @pytest.fixture
    def by_schema(self):
        from langchain.agents.structured_output import ProviderStrategy

        return ProviderStrategy(Delivery)

    @pytest.mark.parametrize(
        ("format", "version"),
        [(RESPONSES, "v0"), (RESPONSES, "v1"), (ANTHROPIC, "v1"), (GEMINI, "v1")],
    )
    def test_every_output_version_keeps_signatures(self, agent, provider, store, format, version):
        provider.script(call(1, text="I will look.", reasoning="It needs scans."), Say("Late."))
        agent(store, format, settings={"output_version": version}).ask("Where?", stream=True)
        check(store.session(ID), provider)
        assert SIGNATURE in json.dumps(provider.bodies[1]).replace("-", "+").replace("_", "/")

    def test_responses_is_recognised_where_chat_openai_chooses_it(self, agent, provider, store):
        provider.script(Say("Hello."))
        settings = {"use_responses_api": None, "reasoning": {"effort": "low"}}
        agent(store, CHAT, settings=settings).ask("Hi.")
        assert check(store.session(ID), provider)[0].format == RESPONSES

    def test_under_asyncio_with_a_chat_for_each_context(self, provider):
        async def main():
            async with await turnstate.aopen(":memory:") as store:
                chat = await store.session("ann")
                chats = {"ann": chat}
                model = model_for(provider, CHAT)
                graph = graph_for(model, lambda runtime: chats[runtime.context["user"]])
                provider.script(
                    call(1), Say("It is late."), Refuse(500, {"error": {"message": "down"}})
                )
                options = {"context": {"user": "ann"}, "stream_mode": "messages"}
                chunks = [chunk async for chunk, _ in graph.astream(said("Where?"), **options)]
                assert [chunk.text for chunk in chunks if chunk.text][-3:] == [
                    "It",
                    " is",
                    " late.",
                ]
                assert (await chat.timeline())[-1].text == "It is late."
                with pytest.raises(Exception, match="down"):
                    await graph.ainvoke(said("Again?"), context={"user": "ann"})
                assert (await chat.events())[-1].kind == "failure"

        asyncio.run(main())

    def test_a_retry_by_other_middleware_is_a_request_of_its_own(self, agent, provider, store):
        from langchain.agents.middleware import ModelRetryMiddleware

        provider.script(Refuse(500, {"error": {"message": "down"}}), Say("Hello."))
        retry = ModelRetryMiddleware(initial_delay=0, jitter=False)
        assert agent(store, CHAT, before=[retry]).ask("Hi.") == "Hello."
        assert len(check(store.session(ID), provider)) == 2
        assert kinds(store.session(ID))["failure"] == 1

    def test_editing_the_state_rewinds_the_log(self, agent, provider, store):
        provider.script(Say("By Monday."), Say("Bye."))
        helper = agent(store, CHAT)
        helper.ask("When?")
        last = helper.graph.get_state(THREAD).values["messages"][-1]
        edited = last.model_copy(update={"content": "By Friday."})
        helper.graph.update_state(THREAD, {"messages": [edited]})
        helper.ask("Thanks.")
        assert provider.bodies[1]["messages"][2]["content"] == "By Friday."
        assert kinds(store.session(ID))["rewind"] == 1

    def test_any_other_model_gets_its_own_reasoning_back(self, store):
        from langchain_core.language_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage

        seen = []

        class Other(GenericFakeChatModel):
            def bind_tools(self, tools, **_):
                return self

            def invoke(self, messages, *args, **kwargs):
                seen.append(messages)
                return super().invoke(messages, *args, **kwargs)

        thought = {"type": "reasoning_content", "reasoning_content": {"signature": SIGNATURE}}
        first = AIMessage(
            [thought, {"type": "text", "text": "I will look."}],
            additional_kwargs={"thought_id": "t1"},
            tool_calls=[{"id": "c1", "name": "track", "args": {"order": 1}}],
        )
        graph_for(Other(messages=iter([first, "Late."])), store).invoke(said("Where?"), THREAD)
        again = seen[1][1]
        assert (again.content, again.tool_calls) == (first.content, first.tool_calls)
        assert again.additional_kwargs == first.additional_kwargs
        assert kinds(store.session(ID))["rewind"] == 0

    def test_a_server_tools_trace_goes_back_whole(self, provider, store):
        from langchain_core.messages import AIMessage

        blocks = [
            {"type": "redacted_thinking", "data": "c2VhbGVk"},
            {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "q"}},
            {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []},
            {"type": "text", "text": "Nothing."},
        ]
        reply = AIMessage(blocks, response_metadata={"model_provider": "anthropic"})
        provider.script(Say("Bye."))
        graph = graph_for(usual(provider, ANTHROPIC), store)
        graph.invoke({"messages": ["Search.", reply, "Thanks."]}, THREAD)
        check(store.session(ID), provider)
        assert provider.bodies[0]["messages"][1]["content"] == blocks

    def test_a_store_needs_a_thread(self, provider, store):
        with pytest.raises(turnstate.InvalidInput, match="no conversation id"):
            graph_for(model_for(provider, CHAT), store).invoke(said("Hi."))

    def test_history_on_the_server_is_refused(self, agent, provider, store):
        settings = {"model_kwargs": {"previous_response_id": "resp_1"}}
        with pytest.raises(turnstate.InvalidInput, match="past the log"):
            agent(store, RESPONSES, settings=settings).ask("Hi.")
