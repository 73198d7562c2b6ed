"""Which session a call belongs to."""

import logging
import secrets
from collections.abc import Callable, Mapping

from .._base.errors import TurnstateError
from .._events.kinds import AssistantSaid, Said
from .._formats.record import Json
from .._session.internals import journal_of
from .._session.store import Store
from .._stores import clues
from . import stored_responses
from .callers import Caller
from .compaction import asks_for_compaction
from .incoming import Incoming
from .recognising import Listed
from .settings import Settings

_LOG = logging.getLogger("turnstate")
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
        if name and _asks_for_title(call):
            agent = "title"
        if agent:
            self.chat = caller.session(f"{self.chat.id}/{agent}", self.chat)
        self._ids: set[str] = set()
        self._noted = 0

    def heard(self, response: object) -> None:
        """Takes the id of a response, with no I/O."""
        if isinstance(response, dict) and isinstance(response.get("id"), str):
            self._ids.add(response["id"])

    def answered(self, request: int, shown: Callable[[Json], Json]) -> None:
        """Indexes the logged reply to a request, so that the next call finds this session.

        `shown` puts back the values that a mask hid, as it does for the caller.
        """
        trails = stored_responses.clues_for(self._caller, self.call, self._ids)
        if self._noted == request or not (trails or self._listed):
            return
        self._noted, journal, log = request, journal_of(self.chat), self._caller.log
        try:
            with log.database.writing(journal.name):
                for record in journal.records(request + 1):
                    reply = record.payload
                    if isinstance(reply, AssistantSaid) and reply.request == request:
                        if self._listed:
                            parts = [*(journal.fetch(seq).payload for seq in reply.follows), reply]
                            items = [i for p in parts if isinstance(p, Said) for i in p.items]
                            trails |= self._listed.clues_for(shown({"items": items})["items"])
                        clues.keep(log, log.head(journal.name).id, record.seq, trails)
                        return
        except TurnstateError as error:  # The caller must still get its reply.
            _LOG.warning("a reply could not be indexed: %s", type(error).__name__)


def _asks_for_title(call: Incoming) -> bool:
    """opencode does, under the conversation's id and in a race with its first call."""
    return (
        call.headers.get("user-agent", "").startswith("opencode")
        and not call.body.get("tools")
        and b"title generator" in call.data
        and not asks_for_compaction(call)
    )


def _named(headers: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The conversation's name, and the sub-agent's if the call comes from one."""
    own = headers.get("x-turnstate-session") or None
    for outer, inner in _CLIENTS:
        main, agent = headers.get(outer), headers.get(inner)
        if main or agent:
            return own or main or agent, agent if main and agent != main else None
    return own, None
