"""The one way in for callers that keep their own list: follow it, assemble a request, log both.

`wrap` and every adapter come through here. It all happens under the session's lock and in one
transaction, so no other call's messages can come between a list and its request, and a call that
is refused leaves the log as it was. The exception is a session that searches with an embedder:
its list is committed first, and stays in the log if the request is then refused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._events.kinds import Instructed, Record
from ..._formats.parts import Message
from ..._settings.recipe import chosen
from ..chat import Chat
from ..journal import Batch
from ..messages import intake
from ..messages.sync import sync
from . import context
from .assembling import ask, assemble_early, request
from .request import Request


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What a caller was about to send to a model."""

    format: str
    model: str
    history: list[Message] | None
    """Already read, since it may mix formats. None says that the log is known to match it."""
    tools: Sequence[Any] | None = None
    params: Mapping[str, Any] | None = None
    cache: bool = True
    instructions: tuple[str, str] | None = None
    """A block's name and text, for frameworks that keep instructions apart from the history."""
    retrieved: Sequence[str] = ()
    """Text that was put in for this turn only."""


def exchange(chat: Chat, given: Submission) -> Request:
    journal = chat._journal
    wanted = ask(journal, given.format, given.model, given.tools, given.params, given.cache)

    def follow(batch: Batch) -> list[Record]:
        if given.instructions:
            name, text = given.instructions
            block = Instructed(name=name, items=[{"content": text}] if text.strip() else [])
            intake.instruct(batch, block, default=False)
        if given.history is not None:
            sync(batch, given.history)
        for text in given.retrieved:
            context.provide(batch, context.retrieved(text, None))
        return batch.records

    early = None
    if (search := chosen(journal.code.search)) and search.embed:
        # An embedder may be a call over the network, so it runs with no lock held. That takes a
        # commit of its own. Following the list again below is harmless if nothing came between.
        journal.write(follow)
        early = assemble_early(journal, wanted, journal.clock(), None)
    with journal.log.database.writing(journal.name):
        journal.write(follow)
        return request(journal, wanted, journal.clock(), None, None, None, early)
