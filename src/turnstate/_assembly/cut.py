"""Making a conversation fit, by a cut deep enough that the new prefix lasts many calls."""

from typing import NamedTuple

from .._events.kinds import Range, Stub
from .._workset.state import State
from .._workset.steps import Step
from .excerpt import shrink
from .meter import Meter

_TARGET = 0.35
_RECENT = 0.7


class Cut(NamedTuple):
    dropped: list[Range]
    stubs: list[Stub]
    size: int
    """Of the steps afterwards. It is over the room only if nothing more could go."""


def live_request(steps: list[Step]) -> Step | None:
    return next((step for step in reversed(steps) if step.role == "user"), None)


def cut(state: State, meter: Meter, room: int) -> Cut:
    steps, stubs = state.steps, list[Stub]()
    live, newest = live_request(steps), steps[-1]
    kept = {newest.seq}
    size = 0
    if live:
        kept.add(live.seq)
        size += meter.step(live)
    free = room - size
    if newest is not live:
        tokens = meter.step(newest)
        if tokens > free * _RECENT and newest.role == "assistant":
            stubs, tokens = shrink(newest, max(int(free * _RECENT), 0), meter)
        size += tokens
    opening = next((step for step in steps if step.role == "user"), None)
    if opening and opening.seq not in kept and size + meter.step(opening) <= room * _RECENT:
        kept.add(opening.seq)
        size += meter.step(opening)
    for age, step in enumerate(reversed(steps)):
        if step.seq not in kept:
            share = _RECENT if age < state.recipe.recent else _TARGET
            if size + meter.step(step) > room - free * (1 - share):
                break
            kept.add(step.seq)
            size += meter.step(step)
    return Cut(runs(steps, kept), stubs, size)


def runs(steps: list[Step], kept: set[int]) -> list[Range]:
    """The steps that are not kept, as ranges that begin no kept step."""
    found: list[Range] = []
    follows = False
    for index, step in enumerate(steps):
        if step.seq not in kept:
            last = max(entry.seq for entry in step.entries)
            if index + 1 < len(steps):
                last = min(last, steps[index + 1].seq - 1)
            found.append((found.pop()[0] if follows else step.seq, last))
        follows = step.seq not in kept
    return found
