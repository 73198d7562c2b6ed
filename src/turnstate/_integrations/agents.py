"""What the adapters for frameworks of several agents share."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from .._base.data import plain
from .._formats.replies import gather
from .._session.chat import Chat
from .._session.internals import journal_of
from .._session.requests import replies
from .._session.requests.request import Request
from .._session.sub_agents import attach

INSTRUCTIONS = "agent"
"""The block for the agent's own instructions, which leaves "system" to the application."""


def beside(chat: Chat, name: str) -> Chat:
    """The session of the agent with this name, which sees another history than `chat`."""
    return attach(chat, f"{chat.id}/{name}")


def broken_off(chat: Chat, request: Request, chunks: Sequence[Any], error: object) -> None:
    """Logs a call's error, and what had arrived, which the framework's history will not have."""
    if not chunks:
        chat.fail(request, error)
        return
    outcome = replace(gather(request.format, plain(chunks, "the chunks")), error=error)
    sent = replies.identify(journal_of(chat), request)
    replies.record(journal_of(chat), sent, outcome, withheld="the stream broke off")
