"""Folding plans. They are items of the working set, apart from those that callers name.

Progress is a line for each finished step, so that finishing one adds to the request and edits
nothing.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from .._events.kinds import Approved, Completed, Proposed, Record
from .items import DRAFT, ApprovedPlan, Item
from .state import State
from .work import drop, put


def _listed(title: str, steps: Sequence[str]) -> str:
    numbered = (f"{n}. {' '.join(step.splitlines())}" for n, step in enumerate(steps, 1))
    return "\n".join([title, *numbered])


def _put(state: State, record: Record, sort: str, text: str, name: str = "") -> None:
    item = Item(name=name, sort=sort, text=text, seq=record.seq, position=state.next_position())
    put(state, item)


def _end(state: State, reason: str, by: int) -> None:
    drop(state, [i for i in state.work.values() if i.sort in ("plan", "progress")], reason, by)


def proposed(state: State, record: Record, event: Proposed) -> None:
    title = f"Draft plan, revision {event.revision}. It is not approved, so do not act on it:"
    _put(state, record, "draft", _listed(title, event.steps))
    state.draft = event.revision


def approved(state: State, record: Record, event: Approved) -> None:
    _end(state, "replaced", record.seq)
    if DRAFT in state.work and state.draft <= event.revision:
        drop(state, [state.work[DRAFT]], "replaced", record.seq)
    by = f" by {event.by}" if event.by else ""
    title = f"Plan, revision {event.revision}, approved{by}:"
    _put(state, record, "plan", _listed(title, event.steps))
    state.plan = ApprovedPlan(event.revision, tuple(event.steps))


def completed(state: State, record: Record, event: Completed) -> None:
    if state.plan is None or state.plan.revision != event.revision:
        return  # Its approval was erased.
    state.plan = plan = replace(state.plan, done=state.plan.done | {event.step})
    text = f"Step {event.step} of the approved plan is done."
    _put(state, record, "progress", text, f"step {event.step}")
    if len(plan.done) == len(plan.steps):
        _end(state, "done", record.seq)
