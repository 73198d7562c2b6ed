"""Telling a call beside the conversation, such as one for its title, from the conversation."""

from typing import NamedTuple

from ..._events.fingerprints import tools_head
from ..._formats.parts import Message
from ..._state.lines import Lines
from ..._state.state import State
from .matching import Match
from .opening import for_another_job

_NO_TOOLS = tools_head([])


class Job(NamedTuple):
    """What else a caller has said about its call, which shows whether it is a side call."""

    instructions: str | None
    has_tools: bool
    no_tools: str = _NO_TOOLS
    """The head of a request whose only tools are those that turnstate adds."""


def is_another_job(state: State, opening: list[Message], job: Job | None) -> bool:
    texts = [message.text for message in opening]
    texts += [job.instructions] if job and job.instructions else []
    return for_another_job(state, texts)


def is_side(state: State, lines: Lines, match: Match, job: Job, other_job: bool) -> bool:
    """A list for another job, unless it has become the conversation."""
    found = match.found
    if state.asked is None:
        return False
    waiting = any(not call.repaired for call in state.open.values())
    if match.tip is not None and found.agreed:
        carried_on = found.replied and found.rewind is None
        return lines.is_side(match.tip) and (waiting or not carried_on)
    if found.agreed or found.rewind is None:
        return False
    had_tools = state.asked.payload.head not in (_NO_TOOLS, job.no_tools)
    if job.has_tools and not had_tools:
        return False  # The call for a title came first.
    return waiting or had_tools != job.has_tools or other_job
