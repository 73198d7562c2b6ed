"""Which session a call belongs to."""

import secrets
from collections.abc import Mapping
from contextlib import suppress

from .._base.errors import TurnstateError
from .._events.kinds import AssistantSaid
from .._session.chat import Chat
from .._session.internals import journal_of
from .._session.store import Store
from .._stores import clues
from . import stored_responses
from .callers import Caller
from .incoming import Incoming
from .recognising import Listed
from .settings import Settings

_CLIENTS = (
    ("x-claude-code-session-id", "x-claude-code-agent-id"),
    ("session-id", "thread-id"),  # Codex
    ("x-parent-session-id", "x-session-id"),  # opencode
)
"""The headers in which a client names its conversation, and the agent within it."""


class Placed:
    """A call in its session. `call` holds the whole history, even if the caller only named it."""

    def __init__(self, store: Store, settings: Settings, call: Incoming) -> None:
        self._caller = caller = Caller(store, settings, call)
        self.call, earlier = stored_responses.resolve(caller, call)
        name, agent = _named(call.headers)
        self._listed = None if name else Listed(caller, self.call)
        if self._listed:
            name = earlier or self._listed.recognise()
        self.chat = caller.session(name or f"chat-{secrets.token_hex(6)}")
        if agent:
            self.chat = caller.session(f"{self.chat.id}/{agent}", self.chat)

    def answered(self, seq: int, response_id: object = None) -> None:
        """Notes the reply that is logged as event `seq`, so that the next call finds it."""
        trails = stored_responses.clue_for(self._caller, self.call, response_id)
        if not (trails or self._listed):
            return
        journal, log = journal_of(self.chat), self._caller.log
        with log.database.writing(journal.name):
            reply = journal.fetch(seq).payload
            if not isinstance(reply, AssistantSaid):
                return
            if self._listed:
                trails |= self._listed.clues_for(reply.items)
                if journal.current().state.recipe.mask:
                    with suppress(TurnstateError):  # With no vault the caller has placeholders too.
                        trails |= self._listed.clues_for(self.chat.unmask(reply.items))
            clues.keep(log, log.head(journal.name).id, seq, trails)


def session_for(store: Store, settings: Settings, call: Incoming) -> Chat:
    return Placed(store, settings, call).chat


def _named(headers: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The conversation's name, and the sub-agent's if the call comes from one."""
    own = headers.get("x-turnstate-session") or None
    for outer, inner in _CLIENTS:
        main, agent = headers.get(outer), headers.get(inner)
        if main or agent:
            return own or main or agent, agent if main and agent != main else None
    return own, None
