"""What a layout becomes in one format, given providers' compactions and calls that run on.

The state is the same for all formats, because another provider still needs the messages that a
compaction stands for, and wants exactly one result straight after each call.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from .._formats import answer, read, send_rules
from .._formats.parts import Message, Text, Turn
from .._formats.sendable import native
from .._formats.ties import HISTORY, pins, stays_open
from .._state.state import State
from .._state.steps import Entry, Step
from .._state.ties import Ties
from .layout import Layout, Placed

RUNNING = "This call is still running. Its result will follow."


def adapted(state: State, layout: Layout, format: str) -> Layout:
    """`layout` itself, unless the format needs a change."""
    placed, skipped = _compacted(state, layout.placed, format)
    placed = list(_with_late_results(placed, format))
    entries = [entry for place in placed for entry in place.entries]
    if len(placed) == len(layout.placed) and all(
        new is old for new, old in zip(placed, layout.placed, strict=True)
    ):
        return layout
    return Layout(layout.system, placed, entries, skipped)


def _compacted(
    state: State, placed: list[Placed], format: str
) -> tuple[list[Placed], tuple[int, ...]]:
    """Leaves out what the latest compaction stands for, and names those events."""
    rules = send_rules(format)
    first = rules.compaction_first
    ours = next((p.position for p in placed if p.layer != "recent"), state.seq + 1)

    def compacts(step: Step) -> bool:
        # What a caller lists before one may be what the provider retained, so it stays if it can.
        hides = first and ours <= step.seq
        return any(
            HISTORY in pins(e.message) and (e.turn.model or hides or rules.must_lead(e.message))
            for e in step.said
            if e.message.format == format
        )

    compaction = next(filter(compacts, reversed(state.steps)), None)
    if compaction is None:
        return placed, ()
    waiting = {call.step for call in state.open.values() if call.running}
    needed = (
        s for s in state.steps if s.seq >= compaction.seq or s.role == "system" or s.seq in waiting
    )
    staying = {step.seq for step in Ties(state.steps).whole(needed)}
    skipped = tuple(e.seq for s in state.steps if s.seq not in staying for e in s.entries)
    placed = [p for p in placed if p.layer != "recent" or p.position in staying]
    at = next(
        n for n, p in enumerate(placed) if (p.layer, p.position) == ("recent", compaction.seq)
    )
    # The provider ignores what comes before the block, so the digest and working set follow it.
    if first and not any(p.entries[0].message.role == "assistant" for p in placed[:at]):
        placed = [placed[at]._replace(position=0), *placed[:at], *placed[at + 1 :]]
    return placed, skipped


def _with_late_results(placed: list[Placed], format: str) -> Iterator[Placed]:
    """A result that the format would not take where it came is told as a user's message."""
    running: set[str] = set()
    for place in placed:
        due: dict[str, str] = {}
        kept, told = [], []
        for entry in place.entries:
            message, ids = entry.message, entry.turn.ids
            if ids and message.role == "tool":
                if due.pop(ids[0], None) is None and ids[0] not in running:
                    told.append(_told(entry))
                    continue
                running.discard(ids[0])
                if native(message, format) and stays_open(message, message.result):
                    running.add(ids[0])
            elif ids:
                for key, call in zip(ids, message.calls, strict=False):
                    if native(message, format) and stays_open(message, call):
                        running.add(key)
                    else:
                        due[key] = call.name
            kept.append(entry)
        for key, name in due.items():
            message = answer(key, name, RUNNING)
            turn = Turn(message, ids=(key,), tool=name)
            kept.append(Entry(turn=turn, original=message, shared={}))
        yield place._replace(entries=(*kept, *told)) if due or told else place


def _told(entry: Entry) -> Entry:
    result = entry.message.result
    what = "error from" if result.error else "result of"
    heading = f"[A later {what} the tool call {entry.turn.ids[0]} ({entry.turn.tool}):]"
    plain = read("plain", "user", [{"content": heading}])
    message = Message("user", "plain", plain.items, (Text(heading), *result.parts))
    return replace(entry.changed(message=message, ids=(), tool=None), original=message)
