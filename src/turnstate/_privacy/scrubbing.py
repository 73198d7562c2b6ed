"""Which events must lose their content, when one is redacted or the working state expires.

What a model made may repeat anything that it read, in any words. So nothing that a model made after
a redacted event is trusted to be free of it: all of that goes, and `maintain` makes it again.

The rules list what may stay. A kind of event that they do not name loses its content.
"""

from collections.abc import Collection
from typing import Literal

from msgspec.structs import replace

from .._events import kinds
from .._events.kinds import Payload, Record, Stub, Tombstone

Reason = Literal["erased", "expired"]

STRUCTURAL = (
    *(kinds.Configured, kinds.Declared, kinds.Expired, kinds.Forked, kinds.Rebuilt),
    *(kinds.Scrubbed, kinds.ThreadClosed, kinds.Tombstone, kinds.Struck),
)
"""Events that hold the log together, or only pieces of others. They cannot be redacted alone."""

_CONVERSATION = (
    *(kinds.SystemSaid, kinds.UserSaid, kinds.AssistantSaid, kinds.ToolSaid),
    *(kinds.Instructed, kinds.HandedOff, kinds.Requested, kinds.Failed),
    *(kinds.Corrected, kinds.Revised, kinds.Excluded, kinds.Rewound, kinds.Described),
)
_OUTLAST_EXPIRY = frozenset((*STRUCTURAL, *_CONVERSATION))
_OUTLAST_REDACTION = _OUTLAST_EXPIRY | {kinds.Cleared, kinds.ThreadOpened}
"""These stay after the redaction of another event, unless they point to one that has gone."""
_OUTLAST_ELSEWHERE = _OUTLAST_REDACTION | {
    *(kinds.Approved, kinds.Completed, kinds.Noted, kinds.Proposed),
    *(kinds.Provided, kinds.Setback, kinds.Summarised),
}
"""These stay when something is redacted in another of the subject's sessions."""


def _tombstone(event: Payload, reason: Reason) -> Payload:
    return Tombstone(was=event.kind, reason=reason)


def redacted(event: Payload) -> Payload:
    """What stands for the very event that is redacted."""
    if isinstance(event, kinds.Cleared | kinds.Excluded | kinds.Rewound):
        return replace(event, why=None)  # Its effect must last.
    if isinstance(event, kinds.Corrected):
        return kinds.Excluded(event=event.event)  # Or what it corrected would return.
    if isinstance(event, kinds.Described):
        return kinds.Described()  # Or the description before it would return.
    return _tombstone(event, "erased")


def _without_notes(event: kinds.Rebuilt, gone: Collection[int] | None) -> Payload:
    """Stored requests count a rebuild's strings, so these are emptied and not taken away."""
    notes = [
        replace(note, text="", subject=None, file=None)
        if gone is None or any(seq in gone for seq in note.events)
        else note
        for note in event.notes
    ]
    stubs = [
        Stub(event=stub.event, why="erased", text=stub.text and "")
        if gone is not None and (stub.event in gone or stub.source in gone)
        else stub
        for stub in event.stubs
    ]
    return replace(event, notes=notes, stubs=stubs)


def after_expiry(record: Record) -> Payload:
    """An event from before an expiry. Messages stay, for as long as the log does."""
    event = record.payload
    if isinstance(event, kinds.Rebuilt):
        return _without_notes(event, None)
    if isinstance(event, kinds.ThreadOpened):
        return replace(event, name="")  # Its end still refers to it.
    derived = isinstance(event, kinds.ToolSaid) and event.sources
    return event if type(event) in _OUTLAST_EXPIRY and not derived else _tombstone(event, "expired")


def after_redaction(record: Record, target: Payload, gone: Collection[int]) -> Payload:
    """An event that came after the redacted `target`. `gone` is all that has gone so far."""
    match event := record.payload:
        case kinds.Rebuilt():
            return _without_notes(event, gone)
        case kinds.Excluded() if event.event in gone:
            return replace(event, why=None)
        case kinds.Moved():
            return replace(event, states={})
        case kinds.Described():
            # A title retells the conversation, and a description repeats the one before it.
            repeats = isinstance(target, kinds.Described)
            return kinds.Described(metadata={} if repeats else event.metadata)
        case kinds.Corrected() | kinds.Struck():
            tainted = event.event in gone
        case kinds.Approved() | kinds.Completed():
            plan = isinstance(target, kinds.Proposed | kinds.Approved) and target
            tainted = bool(plan and plan.revision == event.revision)
        case kinds.Noted():
            tainted = event.source in gone
        case kinds.ToolSaid():
            tainted = any(source in gone for source in event.sources)
        case kinds.Provided():
            tainted = event.sort != "retrieved"
        case kinds.Missed():
            tainted = True  # It retells something earlier, and need not say what.
        case kinds.FactsFound():
            tainted = event.by == "model"
        case kinds.Changed():
            sourced = any(change.event in gone for change in event.changes.values())
            tainted = sourced or event.by != "application"
        case kinds.Proposed():
            tainted = False
        case _:
            tainted = type(event) not in _OUTLAST_REDACTION
    return _tombstone(event, "erased") if tainted else event


def borrowed(record: Record) -> Payload:
    """An event of the subject's other sessions, which may have shown a shared fact or state."""
    event = record.payload
    if isinstance(event, kinds.Moved):
        return replace(event, states={})
    if isinstance(event, kinds.Changed | kinds.FactsFound):
        return replace(event, rejected=[])
    shown = isinstance(event, kinds.Provided) and event.sort in ("fact", "state")
    return event if type(event) in _OUTLAST_ELSEWHERE and not shown else _tombstone(event, "erased")
