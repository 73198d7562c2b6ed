"""A capability for pydantic-ai's agents."""

from copy import copy
from typing import Any

from .._base.errors import InvalidInput
from .._base.extras import extra
from .._integrations import recall as _recall
from .._integrations.bridge import Sessions, Source
from .._session.aio.threads import off_loop
from .._settings.recipe import Recipe

with extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, RunContext, Tool
    from pydantic_ai.capabilities import (
        AbstractCapability,
        CapabilityOrdering,
        WrapModelRequestHandler,
    )
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model, ModelRequestContext

    from .._integrations.pydantic_ai.model import AgentRun, LoggedModel

__all__ = ["TurnstateCapability"]


class TurnstateCapability(AbstractCapability[Any]):
    """A pydantic-ai capability that logs a conversation and builds each request from the log.

    `source` says which session to use. With a store, the session's id is the run's
    `conversation_id`, and `recipe` gives its settings. With a chat, that chat is always used. With
    a function, the chat is the one that it returns for the `RunContext`.

    With `recall=True` the model gets a tool, `memory_recall`, to read what was cut.

    The run's own message history is not changed, so keep passing `message_history`.
    """

    def __init__(
        self, source: Source[RunContext[Any]], *, recipe: Recipe | None = None, recall: bool = False
    ) -> None:
        super().__init__()
        self._sessions = Sessions(source, recipe)
        self._run: AgentRun | None = None
        self._tools: FunctionToolset[Any] | None = None
        if _recall.wanted(recall):
            tool = Tool.from_schema(
                _recall.stand_in, _recall.NAME, _recall.DESCRIPTION, _recall.schema()
            )
            self._tools = FunctionToolset([tool])

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent's spec cannot hold an open store."""

    def get_toolset(self) -> FunctionToolset[Any] | None:
        return self._tools

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> "TurnstateCapability":
        own = copy(self)
        # `own` is an instance of this class.
        own._run = AgentRun(lambda: self._sessions.find(ctx, ctx.conversation_id))  # noqa: SLF001
        return own

    def get_wrapper_model(self, model: Model) -> Model:
        if self._run is None:  # Sending the history as it is would get past masking and the log.
            raise InvalidInput("TurnstateCapability cannot serve a model outside its agent's run")
        return LoggedModel(model, self._run)

    async def wrap_model_request(
        self,
        ctx: RunContext[Any],
        *,
        request_context: ModelRequestContext,
        handler: WrapModelRequestHandler,
    ) -> ModelResponse:
        response = await handler(request_context)
        if self._run is not None:  # Only a reply that was paused is still to be logged.
            await off_loop(self._run.end, response)
        return response
