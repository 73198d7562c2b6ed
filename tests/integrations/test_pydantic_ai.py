"""pydantic-ai's agents. The framework is imported inside the tests, since that takes seconds."""

import asyncio
import base64
import json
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


@cache
def model_for(provider, format):
    if format == ANTHROPIC:
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(base_url=provider.url, api_key="unused", max_retries=0)
        return AnthropicModel(MODELS[format], provider=AnthropicProvider(anthropic_client=client))
    if format == GEMINI:
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        google = GoogleProvider(base_url=provider.url, api_key="unused")
        return GoogleModel(MODELS[format], provider=google)
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(base_url=f"{provider.url}/v1", api_key="unused", max_retries=0)
    openai = OpenAIProvider(openai_client=client)
    if format == RESPONSES:
        return OpenAIResponsesModel(MODELS[format], provider=openai)
    return OpenAIChatModel(MODELS[format], provider=openai, settings={"thinking": False})


class Agent:
    def __init__(self, inner, file, runner):
        self.inner, self.file, self.runner = inner, file, runner

    def ask(self, content, stream=False):
        return self.runner.run(self._ask(content, stream))

    async def _ask(self, content, stream):
        from pydantic_ai import ModelMessagesTypeAdapter

        async def listen(ctx, events):
            async for _ in events:
                pass

        earlier = self.file.exists() and ModelMessagesTypeAdapter.validate_json(self.history())
        result = await self.inner.run(
            content,
            message_history=earlier or None,
            conversation_id=None if earlier else ID,
            event_stream_handler=listen if stream else None,
        )
        self.file.write_bytes(result.all_messages_json())
        return result.output

    def history(self):
        return self.file.read_text()


class TestPydanticAI(AdapterContract):
    @pytest.fixture(scope="class")
    @classmethod
    def runner(cls):
        with asyncio.Runner() as runner:
            yield runner

    @pytest.fixture
    def agent(self, provider, tmp_path, runner):
        import pydantic_ai

        from turnstate.integrations.pydantic_ai import TurnstateCapability

        def make(source, format, *, tools=(track,), output=str, recipe=None, after=(), **more):
            options = {"recipe": recipe, "recall": more.pop("recall", False)}
            ours = [] if source is None else [TurnstateCapability(source, **options)]
            inner = pydantic_ai.Agent(
                model_for(provider, format) if isinstance(format, str) else format,
                tools=tools,
                output_type=output,
                capabilities=[*ours, *after],
                **{"instructions": INSTRUCTIONS, **more},
            )
            return Agent(inner, tmp_path / "history.json", runner)

        return make

    @pytest.fixture
    def image(self):
        from pydantic_ai import BinaryContent

        return lambda text, data: [
            text,
            BinaryContent(base64.b64decode(data), media_type="image/png"),
        ]

    @pytest.fixture
    def photo_tool(self, image):
        def photo():
            """A photo of the parcel."""
            return image("At the depot.", PNG)

        return photo

    @pytest.fixture
    def by_tool(self):
        from pydantic_ai import ToolOutput

        return "deliver", ToolOutput(Delivery, name="deliver")

    @pytest.fixture
    def by_schema(self):
        from pydantic_ai import NativeOutput

        return NativeOutput(Delivery)

    @pytest.mark.parametrize("format", [CHAT, ANTHROPIC])
    def test_prompted_output_is_asked_for_once_and_retried(self, agent, provider, store, format):
        from pydantic_ai import PromptedOutput

        provider.script(Say("Friday."), Say('{"day": "Friday", "late": true}'), Say("Bye."))
        assert agent(store, format, output=PromptedOutput(Delivery)).ask("When?").late
        agent(store, format).ask("Thanks.")
        check(store.session(ID), provider)
        assert [json.dumps(body).count("When an order") for body in provider.bodies] == [1, 1, 0]

    def test_system_prompts_and_changing_instructions(self, agent, provider, store):
        provider.script(call(1), Say("Late."))
        options = {
            "system_prompt": "Be brief.",
            "instructions": lambda ctx: f"Step {ctx.run_step}.",
        }
        agent(store, CHAT, **options).ask("Where is it?")
        check(store.session(ID), provider)
        heads = [body["messages"][0]["content"] for body in provider.bodies]
        assert heads == ["Be brief.\n\nStep 1.", "Be brief.\n\nStep 2."]

    def test_run_stream_logs_a_whole_reply_and_a_broken_one(self, agent, provider, store):
        provider.script(Say("It is late."), Say("It comes on Friday."), Say("Bye."))
        helper = agent(store, CHAT)

        async def main():
            async with helper.inner.run_stream("Where?", conversation_id=ID) as run:
                assert await run.get_output() == "It is late."
            async with helper.inner.run_stream("When?", message_history=run.all_messages()) as run:
                async for _ in run.stream_text(debounce_by=None):
                    raise LookupError("the reader left")

        with pytest.raises(LookupError):
            helper.runner.run(main())
        check(store.session(ID), provider)
        replies = [event for event in store.session(ID).events() if event.kind == "assistant"]
        assert [(r.text, r.interrupted) for r in replies] == [("It is late.", False), ("It", True)]

    def test_each_attempt_of_a_fallback_is_in_its_own_format(self, agent, provider, store):
        from pydantic_ai.capabilities import ModelFallback

        provider.script(Refuse(500, {"error": {"message": "down"}}), Say("Hello."))
        fallback = ModelFallback(model_for(provider, ANTHROPIC))
        assert agent(store, CHAT, after=[fallback]).ask("Hi.") == "Hello."
        assert [r.format for r in check(store.session(ID), provider)] == [CHAT, ANTHROPIC]

    def test_a_fallback_model_keeps_thinking_and_the_output_prompt(self, agent, provider, store):
        from pydantic_ai import PromptedOutput
        from pydantic_ai.models.fallback import FallbackModel

        provider.script(call(1, reasoning="Look."), Say('{"day": "Friday", "late": true}'))
        model = FallbackModel(model_for(provider, ANTHROPIC), model_for(provider, CHAT))
        assert agent(store, model, output=PromptedOutput(Delivery)).ask("When?").late
        thinking = {"type": "thinking", "thinking": "Look.", "signature": SIGNATURE}
        assert provider.bodies[1]["messages"][1]["content"][0] == thinking
        assert json.dumps(provider.bodies[1]).count("When an order") == 1

    def test_the_applications_own_caching_stands_alone(self, agent, provider, store):
        provider.script(Say("Hello."))
        options = {"instructions": INSTRUCTIONS * 300, "model_settings": {"anthropic_cache": "1h"}}
        agent(store, ANTHROPIC, **options).ask("Hi.")
        check(store.session(ID), provider)
        assert provider.bodies[0]["cache_control"]["ttl"] == "1h"

    def test_what_a_later_capability_adds_is_masked_and_logged(self, agent, provider, store):
        from pydantic_ai import ModelRequest
        from pydantic_ai.capabilities import ProcessHistory

        added = ModelRequest.user_text_prompt("Write to bo@example.com")
        provider.script(Say("Hello."))
        after = [ProcessHistory(lambda messages: [added, *messages])]
        agent(store, CHAT, after=after, recipe=turnstate.Recipe(mask=True)).ask("Hi.")
        check(store.session(ID), provider)
        assert "Write to [EMAIL_" in str(provider.bodies)

    def test_any_other_model_gets_its_own_parts_back_even_after_a_pause(self, agent, store):
        from pydantic_ai import messages as m
        from pydantic_ai.models.function import FunctionModel

        own = {"provider_name": "other"}
        paused = [
            m.ThinkingPart("Search.", signature=SIGNATURE, provider_details={"n": 1}, **own),
            m.NativeToolCallPart("web_search", {"q": "depot"}, "s1", **own),
        ]
        script = [
            m.ModelResponse(paused, state="suspended"),
            m.ModelResponse([m.ToolCallPart("track", {"order": 1}, "c1")]),
            m.ModelResponse([m.TextPart("Late.")]),
        ]
        seen = []

        def answer(messages, info):
            seen.append(messages)
            return script.pop(0)

        helper = agent(
            lambda ctx: store.session(f"for-{ctx.conversation_id}"), FunctionModel(answer)
        )
        assert helper.ask("Where is it?") == "Late."
        assert seen[1][-1].state == "suspended"
        assert seen[2][1].parts[:2] == paused
        logged = kinds(store.session(f"for-{ID}"))
        assert (logged["request"], logged["assistant"], logged["rewind"]) == (2, 2, 0)

    @pytest.mark.parametrize("format", [CHAT, RESPONSES, ANTHROPIC])
    def test_a_tool_that_is_found_later_is_offered_as_without_us(
        self, agent, provider, store, format
    ):
        from pydantic_ai import Tool, ToolReturn

        def unlock():
            """Offers more tools."""
            return ToolReturn("unlocked", tools=["track"])

        offered = []
        for source in (None, store):
            provider.reset()
            provider.script(Say(calls=[("unlock", {})]), call(1), Say("Late."))
            helper = agent(source, format, tools=[unlock, Tool(track, defer_loading=True)])
            assert helper.ask("Where is it?") == "Late."
            helper.file.unlink()
            sent = [json.dumps(body) for body in provider.bodies]
            offered.append([(b.count('"track"'), b.count(track.__doc__)) for b in sent])
        assert offered[0] == offered[1]
        assert kinds(store.session(ID))["rewind"] == 0

    def test_history_on_the_server_is_refused(self, agent, store):
        helper = agent(store, RESPONSES, model_settings={"openai_previous_response_id": "auto"})
        with pytest.raises(turnstate.InvalidInput, match="past the log"):
            helper.ask("Hi.")
