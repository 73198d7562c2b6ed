"""Folding threads: stretches of work that leave the request when they end."""

from .._events.kinds import Record, ThreadClosed, ThreadOpened
from . import summary, work
from .edits import forget, void
from .notes import revise_notes
from .state import State
from .ties import Ties, pinned


def opened(state: State, record: Record, event: ThreadOpened) -> None:
    state.threads[event.name] = record.seq


def closed(state: State, record: Record, event: ThreadClosed) -> None:
    def inside(seq: int) -> bool:
        return event.opened < seq <= event.last

    # Threads that were opened within it end with it.
    state.threads = {name: seq for name, seq in state.threads.items() if seq < event.opened}
    live = next((step.seq for step in reversed(state.steps) if step.role == "user"), 0)
    leaving = [s for s in state.steps if inside(s.seq) and s.role != "system" and s.seq != live]
    staying = {step.seq for step in Ties(state.steps).whole(pinned(state.steps))}
    if event.outcome == "concluded":  # A compaction in it stands for what came before it too.
        leaving = [step for step in leaving if step.seq not in staying]
    state.remove(leaving)
    if inside(live):
        state.fading = live
    if event.last > event.opened:
        state.leave(event.opened + 1, event.last, event.outcome, record.seq)
    for late in (result.seq for step in leaving for result in step.results):
        if not inside(late):
            state.leave(late, late, event.outcome, record.seq)
    if event.outcome == "concluded":
        revise_notes(state, lambda note: None if inside(note.step) else note)
        summary.forget(state, lambda line: all(map(inside, line.cites)), record.seq)
    else:
        for index, step in enumerate(state.steps):  # Calls that were made before it was opened.
            for result in (result for result in step.results if inside(result.seq)):
                void(state, index, result)
        forget(state, inside, record.seq, lessons=False)
        findings = [i for i in state.work.values() if i.sort == "finding" and i.seq > event.opened]
        work.drop(state, findings, "abandoned", record.seq)
