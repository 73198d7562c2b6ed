"""The one way in for callers that keep their own list: follow it, assemble a request, log both.

`wrap` and every adapter come through here. It all happens under the session's lock and in one
transaction, so no other call's messages can come between a list and its request, and a call that
is refused leaves the log as it was. The exception is a session that searches with an embedder:
its list is committed first, and stays in the log if the request is then refused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._events.fingerprints import tools_head
from ..._events.kinds import Instructed, Record
from ..._settings.recipe import chosen
from ..chat import Chat
from ..journal import Batch
from ..messages import intake
from ..messages.branches import BACK, resume
from ..messages.caller_list import History
from ..messages.side_calls import Job
from ..messages.sync import follow, read_ahead
from . import context
from .assembling import ask, assemble_early, request
from .replies import own_tip
from .request import Request
from .verbatim import verbatim


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What a caller was about to send to a model."""

    format: str
    model: str
    history: History | None
    """None says that the log is known to match it."""
    tools: Sequence[Any] | None = None
    params: Mapping[str, Any] | None = None
    cache: bool = True
    instructions: tuple[str, str] | None = None
    """A block's name and text, for frameworks that keep instructions apart from the history."""
    retrieved: Sequence[str] = ()
    """Text that was put in for this turn only."""
    added_tools: Sequence[Any] = ()
    """Tools that turnstate offers and answers by itself."""
    after: int | None = None
    """With no history: the event that this request follows, whatever line the session is on."""
    as_sent: dict[str, Any] | None = None
    """A body, already masked, to log in place of assembling one."""


def exchange(chat: Chat, given: Submission) -> Request:
    journal = chat._journal
    tools = [*(given.tools or ()), *given.added_tools] if given.added_tools else given.tools
    wanted = ask(journal, given.format, given.model, tools, given.params, given.cache)

    name, text = given.instructions or (None, None)
    job = Job(text, len(wanted.tools) > len(given.added_tools), tools_head(given.added_tools))
    home: list[int] = []

    def take(batch: Batch) -> list[Record]:
        if given.after is not None and (tip := own_tip(batch, given.after)) is not None:
            home[:] = [batch.state.seq]
            resume(batch, tip, "this list's call goes on", side=batch.standing.lines.is_side(tip))
        if (tip := follow(batch, given.history, job)) is not None:
            home[:] = [tip]
        if name is not None and text is not None:
            block = Instructed(name=name, items=[{"content": text}] if text.strip() else [])
            intake.instruct(batch, block, default=False)
        for found in given.retrieved:
            context.provide(batch, context.retrieved(found, None))
        return batch.records

    def go_home(batch: Batch) -> list[Record]:
        tip = home.pop()
        resume(batch, tip, BACK, side=given.after is not None and batch.standing.lines.is_side(tip))
        return batch.records

    read_ahead(journal, given.history, text, *given.retrieved)
    early = None
    if (search := chosen(journal.code.search)) and search.embed and given.as_sent is None:
        # An embedder may be a call over the network, so it runs with no lock held. That takes a
        # commit of its own. Following the list again below is harmless if nothing came between.
        with journal.log.database.writing(journal.name):
            journal.write(take)
            side = bool(home) and journal.write(go_home)
        early = None if side else assemble_early(journal, wanted, journal.clock(), None)
    with journal.log.database.writing(journal.name):
        journal.write(take)
        if given.as_sent is None:
            made = request(journal, wanted, journal.clock(), None, None, None, early)
        else:
            made = verbatim(journal, wanted, given.as_sent, "reply")
        if home:  # Whatever the application does next is about the conversation, not this call.
            journal.write(go_home)
        return made
