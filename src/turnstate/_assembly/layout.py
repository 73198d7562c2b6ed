"""The order of a request, and the account of what it holds."""

from typing import Any, NamedTuple

from .._base.ranges import ranges
from .._events.kinds import Span
from .._formats.parts import Turn
from .._state.state import State
from .._state.steps import Entry
from .._state.summary import unsummarised


class Placed(NamedTuple):
    position: int
    rank: int
    """Orders those that have the same position."""
    layer: str
    entries: tuple[Entry, ...]


class Layout(NamedTuple):
    system: list[Entry]
    placed: list[Placed]
    entries: list[Entry]
    skipped: tuple[int, ...] = ()
    """The events for which a provider's compaction stands."""

    @property
    def turns(self) -> list[Turn]:
        return [entry.turn for entry in self.entries]

    def before(self, position: int) -> list[Entry]:
        return [e for place in self.placed if place.position < position for e in place.entries]


def head(state: State) -> list[Entry]:
    rules = [state.shown.rules] if state.shown.rules else []
    return [block.entry for block in state.instructions.values()] + rules


def lay_out(state: State) -> Layout:
    placed = [Placed(step.seq, 3, "recent", step.lead + step.entries) for step in state.steps]
    placed += [Placed(page.position, 2, "carried", (page.entry,)) for page in state.pages]
    for position, volatile, layer, entry in state.shown.groups:
        placed.append(Placed(position, int(volatile), layer, (entry,)))
    placed.sort(key=lambda place: place[:2])
    return Layout(head(state), placed, [entry for place in placed for entry in place.entries])


def account(state: State, layout: Layout, silent: list[int]) -> dict[str, list[Any]]:
    """The events that a request holds, and why the others are not there, or not whole."""
    held, partial = [seq for item in state.work.values() for seq in (item.seq, *item.also)], []
    for entry in (*layout.system, *layout.entries):
        seq = entry.turn.seq
        if entry.void or not seq or seq in silent:
            continue
        seq = entry.correction or seq
        held.append(seq)
        if entry.stub:
            partial.append(Span(seq, seq, *entry.stub))
    return {
        "held": ranges(held),
        "partial": partial,
        "noted": ranges(seq for page in state.pages for note in page.notes for seq in note.events),
        "cited": ranges(s for i in state.work.values() if i.sort == "summary" for s in i.sources),
        "found": ranges(s for i in state.work.values() if i.sort == "found" for s in i.sources),
        "copied": ranges(s for entry in layout.entries if entry.stub for s in entry.sources),
        "late": [late] if (late := unsummarised(state)) else [],
        "gone": [
            *state.gone,
            *(Span(seq, seq, "not_carried") for seq in silent if seq),
            *(Span(first, last, "compacted") for first, last in ranges(layout.skipped)),
        ],
    }
