"""Folding the events that change what earlier messages send."""

from msgspec.structs import replace

from .._events.kinds import Corrected, Excluded, Rebuilt, Record, Stub
from .._events.ranges import ranges, within
from .._formats import answer, read, with_arguments, with_text, without_reasoning
from .._formats.parts import Message
from .messages import close_calls, open_calls, take_out
from .state import HEAD, State
from .steps import Entry, shared_strings

REMOVED = "[This result was removed.]"


def excluded(state: State, record: Record, event: Excluded) -> None:
    for name, block in list(state.instructions.items()):
        if block.entry.seq == event.event:
            del state.instructions[name]
            state.touch(HEAD)
    found = state.find(event.event)
    if found and any(found[1] is entry for entry in state.steps[found[0]].said):
        take_out(state, found[1], event.reason, record.seq)
        return
    state.leave(event.event, event.event, event.reason, record.seq)
    if found:
        index, old = found
        # The call is still there, and providers insist that it has an answer.
        message = read("plain", "user", [{"content": REMOVED}])
        if old.turn.ids:
            message = answer(old.turn.ids[0], old.turn.tool, REMOVED)
        turn = replace(old.turn, message=message)
        state.put(index, old, Entry(turn=turn, original=message, shared={}, void=True))


def corrected(state: State, record: Record, event: Corrected) -> None:
    state.leave(event.event, event.event, "corrected", record.seq)
    found = state.find(event.event)
    if not found:
        return
    index, old = found
    message = read(event.format, event.role, event.items)
    new = Entry(
        turn=replace(old.turn, message=message, model=None),
        original=message,
        shared=shared_strings(record),
        correction=record.seq,
    )
    step = state.steps[index]
    if event.role == "system":
        state.unbind(HEAD)
    if event.role == "assistant" and _signature(message) != _signature(old.original):
        results = close_calls(state, step, old.turn.ids, record.seq)
        state.steps[index] = replace(step, results=results)
        new = new.changed(ids=open_calls(state, new, step.seq))
    state.put(index, old, new)


def _signature(message: Message) -> list[tuple[str | None, str]]:
    return [(call.id, call.name) for call in message.calls]


def rebuilt(state: State, record: Record, event: Rebuilt) -> None:
    leaving = [step for step in state.steps if within(step.seq, event.dropped)]
    state.remove(leaving)
    late = [e.seq for step in leaving for e in step.results if not within(e.seq, event.dropped)]
    for first, last in (*event.dropped, *ranges(late)):
        state.leave(first, last, "cut", record.seq)
    shared = shared_strings(record)
    for stub in event.stubs:
        if found := state.find(stub.event):
            index, old = found
            new = replace(stubbed(old, stub), stub=(stub.why, record.seq))
            if stub.text in shared:
                new = replace(new, shared={**old.shared, stub.text: shared[stub.text]})
            state.put(index, old, new)


def stubbed(entry: Entry, stub: Stub) -> Entry:
    message = entry.message
    if not stub.reasoning:
        message = without_reasoning(message)
    if stub.text is not None:
        message = with_text(message, stub.text)
    for position, arguments in stub.arguments.items():
        message = with_arguments(message, int(position), arguments)
    return entry.changed(message=message)
