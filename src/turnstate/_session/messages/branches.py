"""Moving a session from one line of its log to another, and what goes along."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..._events.kinds import (
    Cleared,
    Instructed,
    Noted,
    Payload,
    Rebuilt,
    Record,
    Rewound,
    Summarised,
)
from ..._state.standing import Standing
from ..._state.state import State
from ..journal import Batch
from .amend import restate

BACK = "back to the conversation"
_FROM_A_LIST = ("agent",)
"""Blocks of instructions that an adapter sets for each call, as a list's system messages are."""


def go_back(
    batch: Batch, before: int, why: str, *, branch: bool = False, side: bool = False
) -> None:
    """Rewinds the messages alone: the instructions stay, and so do the rebuilds of what stays."""
    left, lasting = batch.state, batch.standing.lasting(before - 1, before)
    was = left.instructions
    rebuilds = list(_rebuilds_before(batch, before))
    batch.add(Rewound(before=before, why=why, branch=branch, side=side))
    restate(batch, left, [])
    for name in [name for name in batch.state.instructions if name not in was]:
        batch.add(Instructed(name=name, items=[]))
    for block in was.values():
        if block.entry.seq >= before:
            batch.add(batch.fetch(block.entry.seq).payload)
    for rebuilt in rebuilds:
        batch.add(rebuilt, masked=True)
    # These come last, so that they also reach what the rebuilds noted of a message.
    for record in lasting:
        batch.add(record.payload)


def _rebuilds_before(batch: Batch, before: int) -> Iterator[Rebuilt]:
    """A rebuild is logged after the newest message, but is mostly about much older ones."""
    state, head = batch.state, batch.start.head
    if not state.cut or not any(
        step.seq < before for step in (*state.steps[:1], *state.steps[-1:])
    ):
        return
    for first, last in batch.standing.lines.current.stretches(before, head.seq):
        for record in batch.journal.log.read(head.id, first, last):
            event = record.payload
            # After any of these, what a rebuild chose may no longer be right for what stays.
            if isinstance(event, Summarised) or (
                event.target and event.target < before and event.kind != "rewind"
            ):
                return
            if isinstance(event, Rebuilt):
                drawn_on = (seq for note in event.notes for seq in note.events)
                if max([*drawn_on, *(last for _, last in event.dropped)], default=0) >= before:
                    return
                yield replace(event, stubs=[stub for stub in event.stubs if stub.event < before])


def resume(batch: Batch, tip: int, why: str, *, side: bool = False) -> None:
    """Takes up a line where it was left, with what the application has decided since."""
    left, standing = batch.state, batch.standing
    unrelated = not _share_a_start(batch, tip)
    batch.add(Rewound(before=tip + 1, why=why, branch=True, resumes=True, side=side))
    missed = [r for r in standing.removals() if r.seq > tip and _is_lacking(batch.standing, r)]
    restate(batch, left, missed)
    for name, block in left.instructions.items():
        own = block.entry.original.format == "plain" and name not in _FROM_A_LIST
        now = batch.state.instructions.get(name)
        if (
            own
            and block.entry.seq > tip
            and (not now or now.entry.original != block.entry.original)
        ):
            batch.add(batch.fetch(block.entry.seq).payload)
    if unrelated and not side:
        carry_entries(batch, left, tip)


def _is_lacking(here: Standing, removal: Record) -> bool:
    """Whether this line has a message, but not this exclusion or correction of it."""
    seq = removal.payload.target or 0
    in_force = (here.exclusions.get(seq), here.corrections.get(seq))
    return not here.is_rewound(seq) and removal.payload not in [r.payload for r in in_force if r]


def _share_a_start(batch: Batch, tip: int) -> bool:
    """Whether the line that ends at `tip` has the oldest step that the current one still holds."""
    first = batch.state.steps[0].seq if batch.state.steps else None
    line = batch.standing.lines.ending_at(tip)
    return first is not None and first <= tip and line.gap_at(first) is None


def carry_entries(batch: Batch, left: State, after: int) -> None:
    """The application cannot know that its session was on another list's line when it wrote."""
    events: list[Payload] = []
    for item in (item for item in left.work.values() if item.is_entry and item.seq > after):
        now = batch.state.entry(item.name)
        if item.by == "application" and not item.statements and (not now or now.text != item.text):
            events.append(Noted(name=item.name, sort=item.sort, text=item.text, why=item.why))
    for item in (item for item in batch.state.work.values() if item.is_entry):
        if ("work", item.name) in left.ever_set and item.key not in left.work:
            events.append(Cleared(name=item.name))
    for event in events:
        batch.add(event, masked=True)
