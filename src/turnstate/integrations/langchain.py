"""Middleware for LangChain's agents, which run on LangGraph."""

from collections.abc import Awaitable, Callable
from typing import Any

from .._base.extras import extra
from .._integrations import recall as _recall
from .._integrations.bridge import Sessions, Source
from .._integrations.translation.exchange import ModelCall
from .._session.aio.threads import off_loop
from .._settings.recipe import Recipe

with extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import AIMessage
    from langchain_core.tools import StructuredTool
    from langgraph.runtime import Runtime

    from .._integrations.langchain import inward, outward
    from .._integrations.langchain.target import target

__all__ = ["TurnstateMiddleware"]


class TurnstateMiddleware(AgentMiddleware[Any, Any, Any]):
    """LangChain middleware that logs a conversation and builds each model request from the log.

    `source` says which session to use. With a store, the session's id is the run's `thread_id`, and
    `recipe` gives its settings. With a chat, that chat is always used. With a function, the chat is
    the one that it returns for the run's `Runtime`.

    With `recall=True` the model gets a tool, `memory_recall`, to read what was cut.

    Put it last in the agent's `middleware`. The graph's state is not changed.
    """

    def __init__(
        self, source: Source[Runtime[Any]], *, recipe: Recipe | None = None, recall: bool = False
    ) -> None:
        self._sessions = Sessions(source, recipe)
        if _recall.wanted(recall):
            tool = StructuredTool(
                name=_recall.NAME,
                description=_recall.DESCRIPTION,
                args_schema=_recall.schema(),
                func=_recall.stand_in,
            )
            self.tools = [tool]

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        exchange = self._begin(request)
        try:
            response = handler(outward.with_view(request, exchange))
        except BaseException as error:
            exchange.fail(error)
            raise
        _record(exchange, response)
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        exchange = await off_loop(self._begin, request)
        try:
            response = await handler(outward.with_view(request, exchange))
        except BaseException as error:
            await off_loop(exchange.fail, error)
            raise
        await off_loop(_record, exchange, response)
        return response

    def _begin(self, request: ModelRequest[Any]) -> ModelCall:
        run = request.runtime.execution_info
        thread = None if run is None or run.thread_id is None else str(run.thread_id)
        chat, aim = self._sessions.find(request.runtime, thread), target(request)
        system = [request.system_message] if request.system_message else []
        return ModelCall(chat, inward.history(aim.format, [*system, *request.messages]), aim)


def _record(exchange: ModelCall, response: ModelResponse[Any]) -> None:
    # What follows the reply, such as the receipt for structured output, comes with the next sync.
    if reply := next((m for m in response.result if isinstance(m, AIMessage)), None):
        exchange.record(inward.outcome(reply))
