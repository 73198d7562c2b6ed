"""Logging the messages at the end of a caller's list that the log does not have yet."""

from ..._events.kinds import Excluded
from ..._formats import read
from ..._formats.parts import Message, ToolCall
from ..._formats.paths import put
from ..._state.likeness import canonical
from ..._state.messages import call_for
from ..._state.state import State
from ..journal import Batch
from .caller_list import CallerList
from .opening import restate_opening
from .removed import Removed

_CALL_WITHIN = 64
"""How many messages back the call of a new result is looked for."""


def append_new(
    batch: Batch, given: CallerList, opening: list[Message], known: int, removed: Removed
) -> None:
    """The log has the first `known` messages of the list already."""
    # With no system message at all, the list was trimmed or leaves instructions to `instruct`.
    if opening:
        restate_opening(batch, opening)
    first = max(known, len(opening))
    for index in range(first, len(given)):
        message = given[index]
        if given.looks[index] is None and not _is_new(batch.state, message):
            continue
        if message.role == "assistant":
            _retire_interrupted(batch)
        elif message.role == "tool" and not _has_call(batch.state, message):
            message = _answering(batch.state, message, _call_of(given, message, first))
        removed.append(given, index, message)
    if len(given) > len(opening) and given.roles[-1] != "assistant":
        # A retry. Sent again, the broken reply would be continued, and only its end come back.
        _retire_interrupted(batch)


def _has_call(state: State, message: Message) -> bool:
    return call_for(state, message.result.call_id, message.result.name) is not None


def _call_of(given: CallerList, result: Message, known: int) -> ToolCall | None:
    earlier = range(known - 1, max(known - _CALL_WITHIN, -1), -1)
    calls = (call for n in earlier if given.roles[n] == "assistant" for call in given[n].calls)
    return next((call for call in calls if call.id == result.result.call_id), None)


def _is_new(state: State, message: Message) -> bool:
    """For a message that says nothing, such as reasoning alone, which alignment passes over."""
    latest = state.steps[-1].said if state.steps else ()
    return bool(message.parts) and all(e.original.items != message.items for e in latest)


def _retire_interrupted(batch: Batch) -> None:
    last = batch.state.steps[-1].entries[-1] if batch.state.steps else None
    if last and last.interrupted:
        batch.add(Excluded(event=last.seq, reason="replaced", why="it was interrupted"))


def _answering(state: State, message: Message, call: ToolCall | None) -> Message:
    """A result for a call that the log has under another id gets the log's id."""
    result = message.result
    if call is None or not result.id_at:
        return message
    wanted = call.name, canonical(call.arguments)
    for waiting in state.open.values():
        if (waiting.call.name, canonical(waiting.call.arguments)) == wanted:
            items = put(message.items, result.id_at, waiting.id)
            return read(message.format, "tool", items, message.joined)
    return message
