"""A model that sends the assembled request in place of the one that it is given.

Only a wrapper sees each attempt as it will be sent: after history processors, other capabilities,
a fallback's choice of model and pydantic-ai's own rendering of the messages.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from ..._session.aio.threads import off_loop
from ..._session.chat import Chat
from ..translation.exchange import ModelCall
from .inward import Inward
from .outward import Arguments, with_view
from .target import target


@dataclass
class _Attempt:
    exchange: ModelCall
    source: Inward


class AgentRun:
    """One run's model calls. A reply that the provider paused stays open across several."""

    def __init__(self, find_chat: Callable[[], Chat]) -> None:
        self._find_chat = find_chat
        self._open: _Attempt | None = None

    def begin(
        self,
        model: Model,
        messages: list[ModelMessage],
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
    ) -> Arguments:
        last = messages[-1] if messages else None
        paused = [last] if isinstance(last, ModelResponse) and last.state == "suspended" else []
        if not (paused and self._open):
            merged, prepared = model.prepare_request(settings, parameters)
            aim = target(model, merged or {}, prepared)
            source = Inward(model, aim.format, prepared)
            history = source.history(messages[: len(messages) - len(paused)])
            self._open = _Attempt(ModelCall(self._find_chat(), history, aim), source)
        view, settings, parameters = with_view(
            self._open.exchange, self._open.source, settings, parameters
        )
        return [*view, *paused], settings, parameters

    def end(self, response: ModelResponse | None, error: BaseException | None = None) -> None:
        attempt, self._open = self._open, None
        if attempt is None:
            return
        if response is not None and (error is None or response.text):
            attempt.exchange.record(attempt.source.outcome(response, error))
        elif error is not None:
            attempt.exchange.fail(error)


class LoggedModel(WrapperModel):
    def __init__(self, wrapped: Model, run: AgentRun) -> None:
        super().__init__(wrapped)
        self._run = run

    def prepare_messages(
        self,
        messages: list[ModelMessage],
        model_request_parameters: ModelRequestParameters | None = None,
    ) -> list[ModelMessage]:
        """For some models pydantic-ai adds a note to the instructions. It does so here, in time
        for the log, if the history has a system prompt; and otherwise only as it sends."""
        instructed = model_request_parameters and model_request_parameters.instruction_parts
        if instructed and messages and isinstance(first := messages[0], ModelRequest):
            messages = [replace(first, parts=[SystemPromptPart(""), *first.parts]), *messages[1:]]
        return super().prepare_messages(messages, model_request_parameters)

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        given = messages, model_settings, model_request_parameters
        try:
            view = await off_loop(self._run.begin, self.wrapped, *given)
            response = await self.wrapped.request(*view)
        except BaseException as error:
            await off_loop(self._run.end, None, error)
            raise
        await self._answered(messages, response)
        return response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        given, stream = (messages, model_settings, model_request_parameters), None
        try:
            view = await off_loop(self._run.begin, self.wrapped, *given)
            async with self.wrapped.request_stream(*view, run_context) as stream:
                yield stream
        except BaseException as error:
            await off_loop(self._run.end, stream.get() if stream else None, error)
            raise
        await self._answered(messages, stream.get())

    async def _answered(self, messages: list[ModelMessage], response: ModelResponse) -> None:
        """The pieces of a paused reply are joined further out, and logged from there."""
        if not any(m.state == "suspended" for m in (*messages[-1:], response)):
            await off_loop(self._run.end, response)
