"""Google's Agent Development Kit: a plugin that sends the log's view on every model call."""

from dataclasses import dataclass, field
from typing import Any

from .._base.extras import extra
from .._integrations.agents import broken_off
from .._integrations.bridge import Sessions, Source
from .._integrations.recall import wanted
from .._session.aio.threads import off_loop
from .._session.chat import Chat
from .._session.requests.request import Request
from .._settings.recipe import Recipe

with extra("adk"):
    from google.adk.agents.context import Context
    from google.adk.agents.invocation_context import InvocationContext
    from google.adk.events import Event
    from google.adk.models.llm_request import LlmRequest
    from google.adk.models.llm_response import LlmResponse
    from google.adk.plugins import BasePlugin

    from .._integrations.adk import places, recall_tool, wire

__all__ = ["TurnstatePlugin"]

_Key = tuple[str, str | None, str]
"""An invocation, a branch and an agent, which have one model call at a time."""


@dataclass
class _Call:
    chat: Chat
    request: Request
    chunks: list[Any] = field(default_factory=list)


def _key(context: Context) -> _Key:
    return context.invocation_id, context.branch, context.agent_name


class TurnstatePlugin(BasePlugin):
    """A Google ADK plugin that logs each conversation and builds each model request from the log.

    `source` says which session to use. With a store, the session's id is made from ADK's app, user
    and session ids, and `recipe` gives its settings. With a chat, that chat is always used. With a
    function, the chat is the one that it returns for ADK's context.

    With `recall=True` the model gets a tool, `memory_recall`, to read what was cut.

    Put it after any other plugins. ADK's own session is not changed.
    """

    def __init__(
        self, source: Source[Context], *, recipe: Recipe | None = None, recall: bool = False
    ) -> None:
        super().__init__(name="turnstate")
        self._sessions = Sessions(source, recipe)
        self._recall = wanted(recall)
        self._calls: dict[_Key, _Call] = {}

    def chat(self, context: Context) -> Chat:
        """Returns the running agent's `Chat`, given the context of a tool or a callback."""
        return places.chat_for(self._sessions, context)

    async def before_model_callback(
        self, *, callback_context: Context, llm_request: LlmRequest
    ) -> None:
        wire.check(callback_context, llm_request)
        if self._recall:
            recall_tool.offer(llm_request)
        chat = await off_loop(self.chat, callback_context)
        request = await off_loop(wire.ask, chat, callback_context, llm_request)
        wire.send(request, llm_request)
        self._calls[_key(callback_context)] = _Call(chat, request)

    async def after_model_callback(
        self, *, callback_context: Context, llm_response: LlmResponse
    ) -> None:
        if llm_response.partial and (call := self._calls.get(_key(callback_context))):
            call.chunks.append(wire.response_of(llm_response))

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        # The reply is taken from here, since the agent's after_model_callback may replace it.
        key = event.invocation_id, event.branch, event.author
        said = event.content is not None and event.content.role != "user"
        if key not in self._calls or event.partial:
            return
        if said:
            call = self._calls.pop(key)
            await off_loop(call.chat.record, call.request, wire.response_of(event))
        elif event.error_code:
            await self._fail(key, {"code": event.error_code, "message": event.error_message})

    async def on_model_error_callback(
        self, *, callback_context: Context, llm_request: LlmRequest, error: BaseException
    ) -> None:
        await self._fail(_key(callback_context), error)

    async def before_tool_callback(self, *, tool_context: Context, **_: Any) -> None:
        places.note_caller(tool_context)

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: BaseException
    ) -> None:
        await self._end(invocation_context, error)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        await self._end(invocation_context, "the run ended without a reply")

    async def _end(self, run: InvocationContext, error: object) -> None:
        for key in [key for key in list(self._calls) if key[0] == run.invocation_id]:
            await self._fail(key, error)

    async def _fail(self, key: _Key, error: object) -> None:
        if call := self._calls.pop(key, None):
            await off_loop(broken_off, call.chat, call.request, call.chunks, error)
