"""The OpenAI Agents SDK: a session that is a log, and a run that sends its view."""

from dataclasses import replace
from typing import Any, cast

from .._base.errors import InvalidInput
from .._base.extras import extra
from .._integrations.openai_agents import items as _items
from .._integrations.openai_agents.ledger import Ledger
from .._session.aio import AsyncChat
from .._session.aio.threads import off_loop
from .._session.chat import Chat
from .._session.internals import sync_chat

with extra("openai-agents"):
    from agents import RunConfig, RunContextWrapper, SessionSettings, TResponseInputItem

    from .._integrations.openai_agents.model import Front

__all__ = ["TurnstateSession"]


class TurnstateSession:
    """Give a run both `session=session` and `run_config=session.run_config()`.

    The SDK passes `wrapper` to the methods of its `Session` protocol; an application does not.
    """

    def __init__(self, chat: Chat | AsyncChat) -> None:
        self._ledger = Ledger(sync_chat(chat))
        self._configured = False
        self.session_id: str = self._ledger.chat.id
        self.session_settings: SessionSettings | None = None

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """A copy of `config` under which every model call is assembled from the log."""
        if not isinstance(config, RunConfig | None):
            raise InvalidInput(f"config must be a RunConfig, not {type(config).__name__}")
        config = config or RunConfig()
        if isinstance(config.model, Front):
            raise InvalidInput("this config is already from run_config; pass the original one")
        front = Front(self._ledger, config)
        self._configured = True
        return replace(config, model=front, call_model_input_filter=front.note_agent)

    async def get_items(
        self, limit: int | None = None, *, wrapper: RunContextWrapper[Any] | None = None
    ) -> list[TResponseInputItem]:
        """The conversation in force, uncut."""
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
        await off_loop(self._ledger.save, items)

    async def pop_item(
        self, *, wrapper: RunContextWrapper[Any] | None = None
    ) -> TResponseInputItem | None:
        """Logs a rewind to before the last item, and returns that item."""
        return cast(TResponseInputItem | None, await off_loop(_items.pop, self._ledger.chat))

    async def clear_session(self, *, wrapper: RunContextWrapper[Any] | None = None) -> None:
        """Logs a rewind to before the first message. `store.erase` is what deletes."""
        await off_loop(_items.clear, self._ledger.chat)
