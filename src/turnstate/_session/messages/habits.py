"""Logging what callers do to their lists that is no edit: rewording, dropping and summing up."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..._base.ranges import ranges
from ..._curator.speech import passages_of
from ..._events.kinds import Excluded, Note, Rebuilt, Record, Revised
from ..._formats.parts import Message
from ..._state.alignment import Alignment, LoggedList
from ..._state.delimit import handle
from ..._state.state import State
from ..events import message_of
from ..journal import Batch
from .caller_list import CallerList
from .intake import said
from .logged_list import LoggedMessages
from .removed import Removed

_SUMMED_UP = "the caller put its own summary in their place"
_LEFT_OUT = "the caller took them out of its list"
_SUMMARY_WITHIN = 20
"""How many messages a caller may keep before its summary."""
_SHORTEST_SUMMARY = 200


def starts_from_summary(state: State, given: CallerList, found: Alignment, other_job: bool) -> bool:
    """Whether the list starts afresh from a summary, in known words or in the model's own."""
    if found.replied or found.rewind is None:
        return False
    new = range(found.known, min(found.known + _SUMMARY_WITHIN, len(given)))
    return any(
        _is_called_a_summary(message) or (not other_job and _is_last_reply(state, message))
        for message in (given[index] for index in new if given.roles[index] == "user")
    )


def _is_called_a_summary(message: Message) -> bool:
    return any(sort == "recap" for sort, _ in passages_of(message))


def _is_last_reply(state: State, message: Message) -> bool:
    """Whether most of a message is what the model said last."""
    if not state.steps or state.steps[-1].role != "assistant":
        return False
    reply, text = ("".join(m.text.split()) for m in (state.steps[-1].said[-1].original, message))
    return (
        len(reply) > max(_SHORTEST_SUMMARY, 0.6 * len(text)) and reply[-_SHORTEST_SUMMARY:] in text
    )


def follow_habits(
    batch: Batch,
    logged: LoggedMessages,
    given: CallerList,
    found: Alignment,
    line: LoggedList,
    removed: Removed,
) -> None:
    standing = batch.standing
    for place, index in found.reworded:
        seq, message = line.items[place].seq, given[index]
        if line.items[place].optional or seq in standing.corrections or seq in standing.exclusions:
            logged.alias(seq, given.looks[index])  # It stays removed in any wording.
        else:
            new = Revised(event=seq, role=message.role, format=message.format, items=message.items)
            batch.add(new, masked=True)
    for seq in found.dropped:
        batch.add(Excluded(event=seq, reason="dropped"))
    # A deletion and the first step of a window look the same, so these leave requests and can still
    # be found. If the gap then grows it is a window, and the rest of the conversation stays.
    if found.missing and all(map(batch.state.find, found.missing)):
        sum_up(batch, found.missing[0], found.missing[-1] + 1, [], _LEFT_OUT)
    if found.recap:
        kept = [given[index] for index in found.recap if not removed.fate(given, index)]
        recap = [batch.add(replace(said(message), recap=True), masked=True) for message in kept]
        sum_up(batch, *found.replaced, recap)


def sum_up(
    batch: Batch, first: int, before: int, recap: Sequence[Record], why: str = _SUMMED_UP
) -> None:
    """Takes out the steps that a summary stands for. Search and recall still find them."""
    state = batch.state
    steps = [s for s in state.steps if first <= s.seq and s.entries[-1].seq < before]
    runs = [(steps[0].seq, steps[-1].entries[-1].seq)] if steps else []
    place = steps[0].seq if steps else before
    notes = []
    for record in recap:
        message = message_of(record.payload)
        heading = f"{handle(record.seq)} the client's summary of what came before:"
        text = f"{heading}\n{message.text if message else ''}"
        notes.append(Note(event=record.seq, step=place, sort="recap", text=text))
    size = sum(state.asked.payload.layers.values()) if state.asked else 0
    dropped = [*runs, *ranges(record.seq for record in recap)]
    event = Rebuilt(
        why=why,
        by="application",
        curator="caller",
        dropped=dropped,
        notes=notes,
        before=size,
        after=0,
    )
    batch.add(event if recap or first > 1 else replace(event, since=0, end=0), masked=True)
