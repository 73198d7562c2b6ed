"""What the adapters for frameworks of several agents share."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from .._base.data import plain
from .._formats.replies import gather
from .._session.chat import Chat
from .._session.internals import journal_of, sibling_chat
from .._session.requests import replies
from .._session.requests.request import Request
from .._state.lifetime import configured
from .._stores.erasure import origin_of

INSTRUCTIONS = "agent"
"""The block for the agent's own instructions, which leaves "system" to the application."""


def beside(chat: Chat, name: str) -> Chat:
    """A session for an agent that sees another history, with `chat`'s recipe, subject and salt.

    In one log, two histories would rewind each other on every call.
    """
    other = sibling_chat(chat, f"{chat.id}/{name}")
    parent, child = journal_of(chat), journal_of(other)
    child.inherit(parent)
    if not parent.current().head.id:
        # New, erased or expired. The write restores its settings, and gives the child an owner.
        parent.write(lambda batch: [batch.add(configured(batch.state))])
    settings = configured(parent.current().state)
    log = parent.log
    head, state = child.current()
    unset = not head.id or configured(state) != settings
    # A chat that is silent while another agent talks can expire first, and start again.
    if unset or origin_of(log, child.name) != origin_of(log, parent.name):
        with log.database.writing(child.name):
            if unset:
                child.append(settings, key=None, time=None)
            # Erasing a session takes those whose parent it is, as it takes its forks.
            if owner := log.head(parent.name).id:
                log.set_parent(log.head(child.name).id, owner)
    return other


def broken_off(chat: Chat, request: Request, chunks: Sequence[Any], error: object) -> None:
    """Logs a call's error, and what had arrived, which the framework's history will not have."""
    if not chunks:
        chat.fail(request, error)
        return
    outcome = replace(gather(request.format, plain(chunks, "the chunks")), error=error)
    sent = replies.identify(journal_of(chat), request)
    replies.record(journal_of(chat), sent, outcome, withheld="the stream broke off")
