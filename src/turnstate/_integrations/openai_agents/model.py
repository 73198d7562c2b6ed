"""A model that stands in front of each agent's own.

The input filter is told the agent, but not its tools, the reply or an error. A model is told
those, but not the agent. So the filter notes the agent, and this model does the rest.

All use of the SDK's internals is in this file.
"""

import inspect
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from agents import (
    Agent,
    AgentOutputSchemaBase,
    FunctionTool,
    Handoff,
    Model,
    ModelResponse,
    ModelSettings,
    ModelTracing,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Tool,
)
from agents.items import TResponseStreamEvent
from agents.models._run_context import get_model_run_owner
from agents.models.openai_responses import Converter
from agents.retry import ModelRetryAdvice, ModelRetryAdviceRequest
from agents.run_config import CallModelData, ModelInputData
from agents.run_internal.turn_preparation import get_model, get_model_settings

from ..._base.data import plain
from ..._base.errors import InvalidInput
from ..._formats import check_params
from ..._session.aio.threads import off_loop
from .. import recall
from ..agents import broken_off
from .items import FORMAT, Item
from .ledger import Ledger, OpenRequest

_CACHE_KEY = "prompt_cache_key"
_CREDENTIALS = ("authorization", "headers")

_agent: ContextVar[Agent[Any]] = ContextVar("agent")


class Front(Model):
    def __init__(self, ledger: Ledger, config: RunConfig, recalls: bool) -> None:
        self._ledger, self._config, self._recalls = ledger, config, recalls
        self._used: dict[object, list[Model]] = {}

    async def note_agent(self, data: CallModelData[Any]) -> ModelInputData:
        own = self._config.call_model_input_filter
        result = own(data) if own else data.model_data
        filtered = await result if inspect.isawaitable(result) else result
        _agent.set(data.agent)
        return filtered

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        model, call, asked = await self._prepare(*args, **kwargs)
        try:
            response = await model.get_response(**call)
        except BaseException as error:
            await off_loop(asked.chat.fail, asked.request, error)
            raise
        usage = response.usage
        counts = {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "input_tokens_details": usage.input_tokens_details,
        }
        # The SDK puts zeros where a server reported nothing.
        await self._answer(asked, response.output, counts if usage.input_tokens else None)
        return response

    async def stream_response(
        self, *args: Any, **kwargs: Any
    ) -> AsyncIterator[TResponseStreamEvent]:
        model, call, asked = await self._prepare(*args, **kwargs)
        seen: list[Any] = []
        answered = False
        failure: object = "the stream ended before the response did"
        try:
            async with AsyncExitStack() as stack:
                events = model.stream_response(**call)
                if close := getattr(events, "aclose", None):
                    stack.push_async_callback(close)
                async for event in events:
                    seen.append(event)
                    if event.type == "response.completed":
                        # Some servers leave the output out of this event.
                        done = [e.item for e in seen if e.type == "response.output_item.done"]
                        answered, response = True, event.response
                        await self._answer(asked, response.output or done, response.usage)
                    yield event
        except BaseException as error:
            failure = error
            raise
        finally:
            if not answered:
                await off_loop(broken_off, asked.chat, asked.request, seen, failure)

    def get_retry_advice(self, request: ModelRetryAdviceRequest) -> ModelRetryAdvice | None:
        return get_model(_agent.get(), self._config).get_retry_advice(request)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await off_loop(self._ledger.end, owner)
        for model in self._used.pop(owner, ()):
            # The SDK's runner calls this private hook, so a wrapper has to pass it on.
            await model._cleanup_on_run_end(owner)  # noqa: SLF001

    async def _answer(self, asked: OpenRequest, output: Any, usage: Any) -> None:
        response = {"status": "completed", "output": output, "usage": usage}
        await off_loop(self._ledger.answer, asked, plain(response, "the response"))

    async def _prepare(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff],
        tracing: ModelTracing,
        **server_side: Any,
    ) -> tuple[Model, dict[str, Any], OpenRequest]:
        """The agent's real model, the arguments for it, and the request that they come from."""
        for name in ("previous_response_id", "conversation_id", "prompt"):
            if server_side.get(name) is not None:
                raise InvalidInput(
                    f"{name} has the server add content that is not in the log; leave it out"
                )
        agent, run = _agent.get(None), get_model_run_owner()
        if agent is None:
            raise InvalidInput("give your call_model_input_filter to session.run_config(...)")
        if self._recalls and all(tool.name != recall.NAME for tool in tools):
            # A run's config cannot add tools. The runner looks calls up in this very list.
            tools.append(_recall_tool())
        model = get_model(agent, self._config)
        used = self._used.setdefault(run, [])
        used[:] = [model, *(other for other in used if other is not model)]
        settings = self._settings(agent, model, model_settings, bool(tools or handoffs))
        name = str(getattr(model, "model", None) or type(model).__name__)
        asked = await off_loop(
            self._ledger.ask,
            run,
            agent.name,
            system_instructions,
            input,
            model=name,
            tools=_definitions(tools, handoffs, name),
            params=_params(settings, output_schema),
            cache=isinstance(model, OpenAIResponsesModel | OpenAIChatCompletionsModel),
        )
        body = asked.request.body
        if _CACHE_KEY in body and _CACHE_KEY not in _extras(settings):
            settings = settings.resolve(ModelSettings(extra_args={_CACHE_KEY: body[_CACHE_KEY]}))
        call = {
            "system_instructions": body.get("instructions"),
            "input": body["input"],
            "model_settings": settings,
            "tools": tools,
            "output_schema": output_schema,
            "handoffs": handoffs,
            "tracing": tracing,
        }
        return model, call | server_side, asked

    def _settings(
        self, agent: Agent[Any], model: Model, given: ModelSettings, has_tools: bool
    ) -> ModelSettings:
        """The runner chose `given` for this model. Its defaults depend on the real one."""
        chosen = replace(given, reasoning=None, verbosity=None)
        settings = get_model_settings(
            agent, self._config, model, prepared_overrides=chosen, has_tools=has_tools
        )
        return replace(settings, tool_choice=given.tool_choice)


def _recall_tool() -> FunctionTool:
    async def run(*_: Any) -> str:
        return recall.stand_in()

    return FunctionTool(
        recall.NAME, recall.DESCRIPTION, recall.schema(), run, strict_json_schema=False
    )


def _definitions(tools: list[Tool], handoffs: list[Handoff], model: str) -> list[Item]:
    """A hosted MCP server's credentials are not for the log."""
    converted = Converter.convert_tools(tools, handoffs, model=model).tools
    return [{k: v for k, v in tool.items() if k not in _CREDENTIALS} for tool in converted]


def _extras(settings: ModelSettings) -> Item:
    body = settings.extra_body
    return {**(settings.extra_args or {}), **(body if isinstance(body, dict) else {})}


def _params(settings: ModelSettings, schema: AgentOutputSchemaBase | None) -> Item:
    """The settings that bear on assembly. The extra ones may hold keys, and are only checked."""
    extras = _extras(settings)
    check_params(FORMAT, extras)
    params = {
        "text": Converter.get_response_format(schema) or None,
        "store": settings.store,
        _CACHE_KEY: extras.get(_CACHE_KEY),
    }
    return {key: value for key, value in params.items() if value is not None}
