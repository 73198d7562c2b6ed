"""The OpenAI Agents SDK: a session that is a log, and a run that sends its view."""

from dataclasses import replace
from typing import Any, cast

from .._base.errors import InvalidInput
from .._base.extras import extra
from .._integrations.openai_agents import items as _items
from .._integrations.openai_agents.ledger import Ledger
from .._integrations.recall import wanted
from .._session.aio import AsyncChat
from .._session.aio.threads import off_loop
from .._session.chat import Chat
from .._session.internals import sync_chat

with extra("openai-agents"):
    from agents import RunConfig, RunContextWrapper, SessionSettings, TResponseInputItem

    from .._integrations.openai_agents.model import Front

__all__ = ["TurnstateSession"]


class TurnstateSession:
    """A session for the OpenAI Agents SDK that keeps its history in a turnstate `Chat`.

    Pass both `session=session` and `run_config=session.run_config()` to each run, so that every
    model request is built from the log. It serves one run at a time. The `wrapper` argument of the
    methods is for the SDK; leave it out when you call them yourself.

    With `recall=True` the model gets a tool, `memory_recall`, to read what was cut.
    """

    def __init__(self, chat: Chat | AsyncChat, *, recall: bool = False) -> None:
        self._recall = wanted(recall)
        self._ledger = Ledger(sync_chat(chat))
        self._configured = False
        self.session_id: str = self._ledger.chat.id
        self.session_settings: SessionSettings | None = None

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """Returns a `RunConfig` that makes a run build its model requests from the log.

        If you have a `RunConfig` of your own, pass it as `config` to get a copy with its settings.
        """
        if not isinstance(config, RunConfig | None):
            raise InvalidInput(f"config must be a RunConfig, not {type(config).__name__}")
        config = config or RunConfig()
        if isinstance(config.model, Front):
            raise InvalidInput("this config is already from run_config; pass the original one")
        front = Front(self._ledger, config, self._recall)
        self._configured = True
        return replace(config, model=front, call_model_input_filter=front.note_agent)

    async def get_items(
        self, limit: int | None = None, *, wrapper: RunContextWrapper[Any] | None = None
    ) -> list[TResponseInputItem]:
        """Returns the conversation as the SDK's input items, or only the last `limit` of them.

        Nothing is cut to fit the budget.
        """
        if wrapper is not None and not self._configured:
            raise InvalidInput(
                "pass run_config=session.run_config() too; without it nothing that the run "
                "sends is masked, logged or within the budget"
            )
        found = await off_loop(self._ledger.read, limit, for_run=wrapper is not None)
        return cast(list[TResponseInputItem], found)

    async def add_items(
        self, items: list[TResponseInputItem], *, wrapper: RunContextWrapper[Any] | None = None
    ) -> None:
        """Appends the SDK's items to the log."""
        await off_loop(self._ledger.save, items)

    async def pop_item(
        self, *, wrapper: RunContextWrapper[Any] | None = None
    ) -> TResponseInputItem | None:
        """Undoes the last item and returns it, or None if there is none. The log still has it."""
        return cast(TResponseInputItem | None, await off_loop(self._ledger.pop))

    async def clear_session(self, *, wrapper: RunContextWrapper[Any] | None = None) -> None:
        """Undoes the whole conversation. The log still has it; `store.erase` deletes it."""
        await off_loop(_items.clear, self._ledger.chat)
