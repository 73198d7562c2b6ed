"""How each kind of event changes the state."""

from collections.abc import Callable
from typing import Any

from .._events import kinds
from .._events.kinds import Record
from .._formats import read, send_rules
from .._formats.parts import Message, Text, Turn
from .._settings.recipe import recipe_from
from . import edits, facts, lifetime, messages, plans, rebuilds, summary, threads, typed, work
from .days import note_day
from .gauge import Gauge
from .state import HEAD, Asked, Block, State
from .steps import Entry, shared_strings


def apply(state: State, record: Record) -> None:
    """Changes `state` in place. The events that a rewind undid must never have been applied."""
    state.seq = record.seq
    event = record.payload
    if isinstance(event, kinds.Derived) and event.request:
        state.read[event.purpose] = max(event.through, state.read.get(event.purpose, 0))
        state.setbacks.pop(event.purpose, None)
        state.again.pop(event.purpose, None)
    lifetime.note_activity(state, record)
    if isinstance(event, kinds.Said):
        note_day(state, record)
    _RULES[type(event)](state, record, event)


def _configured(state: State, record: Record, event: kinds.Configured) -> None:
    state.recipe = recipe_from(event.recipe)
    state.subject = event.subject
    state.configured = record.seq
    state.needs, state.salt, state.known = tuple(event.needs), event.salt, tuple(event.known)
    # A new recipe is also the way out when what was learned leaves no room for a request.
    state.gauges = {}
    summary.refresh(state, record.seq)


def _instructed(state: State, record: Record, event: kinds.Instructed) -> None:
    if old := state.instructions.get(event.name):
        state.leave(old.entry.seq, old.entry.seq, "replaced", record.seq)
    if event.items:
        message = read(event.format, "system", event.items)
        turn = Turn(message, record.seq)
        entry = Entry(turn=turn, original=message, shared=shared_strings(record))
        state.instructions[event.name] = Block(entry, event.version)
    else:
        state.instructions.pop(event.name, None)
        state.leave(record.seq, record.seq, "empty")
    state.ever_set |= {("instructions", event.name)}
    new = state.instructions.get(event.name)
    if not (old and new and _reads_the_same(state, old.entry.original, new.entry.original)):
        state.touch(HEAD)


def _reads_the_same(state: State, old: Message, new: Message) -> bool:
    """Whether two prompts differ only in a block that the provider in use takes no notice of."""
    if not state.asked or not old.format == new.format == state.asked.payload.format:
        return False
    unsigned = send_rules(new.format).unsigned
    was, now = ([p.text for p in message.parts if isinstance(p, Text)] for message in (old, new))
    if not (unsigned and was and now):
        return False
    return was[1:] == now[1:] and all(unsigned.fullmatch(texts[0]) for texts in (was, now))


def _requested(state: State, record: Record, event: kinds.Requested) -> None:
    if event.purpose != "reply":
        return
    state.offer(event.recall)
    state.retool(event.format, event.head)
    state.asked = Asked(record.seq, record.at, event, state.settled)
    state.edited = None
    state.grown = False


def _failed(state: State, record: Record, event: kinds.Failed) -> None:
    if refusal := event.overflow:
        state.gauges[refusal.model] = state.gauges.get(refusal.model, Gauge()).refused(refusal)


def _rewound(state: State, record: Record, event: kinds.Rewound) -> None:
    state.leave(event.before, record.seq - 1, "rewound", record.seq)
    if event.branch and state.active is not None:
        # The session was in use, though on another line, so its time is not running out.
        state.touched = state.active = max(state.active, record.at)


def _setback(state: State, record: Record, event: kinds.Setback) -> None:
    state.setbacks[event.purpose] = (state.setbacks.get(event.purpose, (0, 0))[0] + 1, record.seq)


def _unchanged(state: State, record: Record, event: kinds.Payload) -> None:
    """For events that are only a record."""


_RULES: dict[type[kinds.Payload], Callable[[State, Record, Any], None]] = {
    kinds.Configured: _configured,
    kinds.Instructed: _instructed,
    kinds.HandedOff: _instructed,
    kinds.SystemSaid: messages.system,
    kinds.UserSaid: messages.user,
    kinds.AssistantSaid: messages.assistant,
    kinds.ToolSaid: messages.tool,
    kinds.Requested: _requested,
    kinds.Failed: _failed,
    kinds.Excluded: edits.excluded,
    kinds.Corrected: edits.corrected,
    kinds.Revised: edits.revised,
    kinds.Struck: edits.struck,
    kinds.Rebuilt: rebuilds.rebuilt,
    kinds.Noted: work.noted,
    kinds.Cleared: work.cleared,
    kinds.ThreadOpened: threads.opened,
    kinds.ThreadClosed: threads.closed,
    kinds.Proposed: plans.proposed,
    kinds.Approved: plans.approved,
    kinds.Completed: plans.completed,
    kinds.Rewound: _rewound,
    kinds.Forked: _unchanged,
    kinds.Declared: typed.declared,
    kinds.Changed: typed.changed,
    kinds.Moved: work.moved,
    kinds.Expired: lifetime.expired,
    kinds.Tombstone: lifetime.tombstone,
    kinds.Scrubbed: lifetime.scrubbed,
    kinds.Answered: _unchanged,
    kinds.Described: _unchanged,
    kinds.Missed: _unchanged,
    kinds.Noticed: _unchanged,
    kinds.Setback: _setback,
    kinds.Provided: work.provided,
    kinds.Summarised: summary.summarised,
    kinds.FactsFound: facts.found,
}
