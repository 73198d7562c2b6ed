"""The order of a request, and the account of what it holds."""

from typing import NamedTuple

from .._events.kinds import Span
from .._formats.parts import Turn
from .._workset.state import State
from .._workset.steps import Entry


class Layout(NamedTuple):
    system: list[Entry]
    entries: list[Entry]

    @property
    def turns(self) -> list[Turn]:
        return [entry.turn for entry in self.entries]


def lay_out(state: State) -> Layout:
    system = [block.entry for block in state.instructions.values()]
    return Layout(system, [entry for step in state.steps for entry in step.entries])


def account(layout: Layout, silent: list[int]) -> tuple[list[int], list[Span]]:
    """The events that a request holds, and why some of them are not whole."""
    held, partial = [], []
    for entry in (*layout.system, *layout.entries):
        seq = entry.turn.seq
        if entry.void or seq in silent:
            continue
        seq = entry.correction or seq
        held.append(seq)
        if entry.stub:
            partial.append(Span(seq, seq, *entry.stub))
    return held, partial
