"""Which session a call belongs to."""

from collections.abc import Mapping

from .._base.errors import InvalidInput
from .._session.chat import Chat
from .._session.store import Store
from .callers import Caller
from .incoming import Incoming
from .settings import Settings

_CLIENTS = (
    ("x-claude-code-session-id", "x-claude-code-agent-id"),
    ("session-id", "thread-id"),  # Codex
    ("x-parent-session-id", "x-session-id"),  # opencode
)
"""The headers in which a client names its conversation, and the agent within it."""


def session_for(store: Store, settings: Settings, call: Incoming) -> Chat:
    caller = Caller(store, settings, call)
    name, agent = _named(call.headers)
    if name is None:
        raise InvalidInput("the request names no session")
    chat = caller.session(name)
    return caller.session(f"{chat.id}/{agent}", chat) if agent else chat


def _named(headers: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The conversation's name, and the sub-agent's if the call comes from one."""
    own = headers.get("x-turnstate-session") or None
    for outer, inner in _CLIENTS:
        main, agent = headers.get(outer), headers.get(inner)
        if main or agent:
            return own or main or agent, agent if main and agent != main else None
    return own, None
