"""Folding a rebuild."""

from msgspec.structs import replace

from .._base.ranges import ranges, within
from .._events.kinds import Rebuilt, Record, Stub
from .._formats import with_arguments, with_text, without_reasoning
from .._formats.generated import without_drawings
from . import summary, work
from .digest import paginate
from .items import OPTIONAL
from .state import State
from .steps import Entry, shared_strings


def rebuilt(state: State, record: Record, event: Rebuilt) -> None:
    leaving = [step for step in state.steps if within(step.seq, event.dropped)]
    state.remove(leaving)
    late = [e.seq for step in leaving for e in step.results if not within(e.seq, event.dropped)]
    for first, last in (*event.dropped, *ranges(late)):
        state.leave(first, last, "cut", record.seq)
    if event.since is not None:
        state.touch(event.since)
        state.pages = [page for page in state.pages if page.position < event.since]
    notes = [note for note in event.notes if note.text]  # Erasure leaves empty ones.
    whole = len(notes) == len(event.notes)
    strings = sum(stub.text is not None for stub in event.stubs) if whole else None
    steps = [step.seq for step in state.steps]
    state.set_pages([*state.pages, *paginate(notes, steps, event.end, record.seq, strings)])
    if event.end is not None:
        state.parked = tuple(note for note in notes if note.parked)
    if leaving:
        work.gather(state, min(leaving[0].seq, event.since or leaving[0].seq), leaving[-1].seq)
    state.cut = max([state.cut, *(last for _, last in event.dropped)])
    if event.shed:
        shed = [item for item in state.work.values() if item.sort in OPTIONAL]
        work.drop(state, shed, "no_room", record.seq)
    else:
        summary.refresh(state, record.seq)
    shared = shared_strings(record) if event.stubs else {}
    for stub in event.stubs:
        if stub.why != "erased" and (found := state.find(stub.event)):
            index, old = found
            new = replace(stubbed(old, stub), stub=(stub.why, record.seq))
            if stub.source is not None:
                new = replace(new, sources=(stub.source,))
            if stub.text in shared:
                new = replace(new, shared={**old.shared, stub.text: shared[stub.text]})
            state.put(index, old, new)


def stubbed(entry: Entry, stub: Stub) -> Entry:
    message = entry.message
    if not stub.reasoning:
        message = without_reasoning(message)
    if stub.text is not None:
        message = with_text(message, stub.text)
    if stub.why == "media":
        message = without_drawings(message)
    for position, arguments in stub.arguments.items():
        message = with_arguments(message, int(position), arguments)
    return entry.changed(message=message)
