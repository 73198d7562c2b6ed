"""Folding messages into steps, and pairing each result with its call."""

from typing import Any

from msgspec.structs import replace

from .._events.kinds import AssistantSaid, Record, Said, ToolSaid
from .._formats import read, send_rules
from .._formats.parts import Opaque, Reasoning, Result, Text, ToolCall, Turn
from .._formats.speakers import needs_labelling
from .._formats.ties import stays_open
from . import work
from .days import gap_before
from .gauge import Gauge
from .state import HEAD, State
from .steps import Entry, OpenCall, Step, is_output, made_up_id, shared_strings
from .ties import Ties


def _entry(record: Record, event: Said, **extra: Any) -> Entry:
    message = read(event.format, event.role, event.items, event.joined)
    turn = Turn(message, record.seq)
    return Entry(turn=turn, original=message, shared=shared_strings(record), **extra)


def _is_empty(state: State, entry: Entry, *, reply: bool = False) -> bool:
    message = entry.message
    if message.parts and not reply and send_rules(message.format).empty_text:
        return False  # The provider takes it, so what the caller had goes back as it was.
    if all(isinstance(part, Text) and not part.text.strip() for part in message.parts):
        state.leave(entry.seq, entry.seq, "empty")
        return True
    return False


def system(state: State, record: Record, event: Said) -> None:
    entry = _entry(record, event)
    if not _is_empty(state, entry):
        state.steps.append(Step(record.seq, "system", (entry,)))
        state.grown = True
        if not send_rules(event.format).system_in_place:
            state.unbind(HEAD)  # A format that binds thinking moves it to the top of the request.


def user(state: State, record: Record, event: Said) -> None:
    entry = _entry(record, event)
    if _is_empty(state, entry):
        return
    state.grown = True
    state.labelled = state.labelled or needs_labelling(entry.message)
    if state.steps and is_output(entry.message, state.steps[-1]):
        state.steps[-1] = replace(state.steps[-1], results=(entry,))
    else:
        if state.fading:
            state.remove([step for step in state.steps if step.seq == state.fading])
        state.fading = None
        work.end_turn(state, record.seq)
        gap = gap_before(state, record)
        state.steps.append(Step(record.seq, "user", (entry,), lead=(gap,) if gap else ()))


def assistant(state: State, record: Record, event: AssistantSaid) -> None:
    entry = _entry(record, event, interrupted=event.interrupted)
    asked = state.asked.payload if state.asked and state.asked.seq == event.request else None
    # A server's own tools add input that the request did not hold.
    plain_turn = not any(isinstance(part, Opaque) for part in entry.message.parts)
    if asked:
        gauge = state.gauges.get(asked.model, Gauge())
        # A reply that was cut off still says how large its request was.
        gauge = gauge if event.interrupted else gauge.accepted()
        if event.usage and event.usage.input and plain_turn:
            gauge = gauge.told(asked.estimate, event.usage.input)
        state.gauges[asked.model] = gauge
    if event.withheld is not None:
        state.leave(record.seq, record.seq, "withheld", record.seq)
        return
    if _is_empty(state, entry, reply=event.request is not None):
        return

    last = state.steps[-1] if state.steps else None
    follows_itself = last is not None and last.role == "assistant" and not last.results
    if event.request:
        # Its thinking is bound to its request, which must still be all that comes before it.
        moved = not asked or state.grown or state.edited is not None
    else:
        moved = state.asked is not None and state.edited is not None
    if state.labelled and not (state.asked and state.asked.payload.labels):
        moved = True  # It was written after those messages as they were without labels.
    state.labelled = state.labelled or needs_labelling(entry.message)
    step = last if last and follows_itself and _is_unfinished(last) else None
    entry = entry.changed(
        ids=open_calls(state, entry, step.seq if step else record.seq),
        model=asked.model if asked else None,
        unbound=moved,
        paused=event.finish in send_rules(event.format).pauses,
    )
    if step:
        state.steps[-1] = replace(step, said=(*step.said, entry))
    else:
        state.steps.append(Step(record.seq, "assistant", (entry,)))
    state.grown = True


def _is_unfinished(step: Step) -> bool:
    """Frameworks often hand over one reply an item at a time: reasoning, a call, another call."""
    parts = step.said[-1].message.parts
    return isinstance(parts[-1], Reasoning) or any(isinstance(part, ToolCall) for part in parts)


def open_calls(state: State, entry: Entry, step: int) -> tuple[str, ...]:
    """Gives each call of a message an id that no other call in force has."""
    ids = []
    for position, call in enumerate(entry.message.calls):
        key = call.id if call.id and call.id not in state.ids else made_up_id(entry.seq, position)
        while key in state.ids:
            key += "x"
        state.ids.add(key)
        state.open[key] = OpenCall(
            key, call, entry.seq, step, running=stays_open(entry.message, call)
        )
        ids.append(key)
    return tuple(ids)


def call_for(state: State, call_id: str | None, name: str | None = None) -> OpenCall | None:
    """The call that a result answers: the latest with its id, or failing ids, with its name."""
    calls = state.open.values()
    found = [c for c in calls if call_id and call_id in (c.call.id, c.id)] or [
        c for c in calls if name == c.call.name and not (call_id and c.call.id)
    ]
    return min(found, key=lambda c: (c.repaired, -c.step), default=None)


def tool(state: State, record: Record, event: ToolSaid) -> None:
    entry = _entry(record, event, sources=event.sources)
    result: Result = entry.message.result
    if event.repair:
        call = state.open.get(result.call_id or "")
    else:
        call = call_for(state, result.call_id, result.name)
    if call is None:
        state.leave(record.seq, record.seq, "no_call")
        return
    entry = entry.changed(ids=(call.id,), tool=call.call.name)
    index = state.index(call.step)
    step = state.steps[index]
    if call.repaired:
        stand_in = next(e for e in step.results if e.turn.ids == entry.turn.ids)
        state.put(index, stand_in, entry)
        if not stand_in.void:
            state.leave(stand_in.seq, stand_in.seq, "replaced", record.seq)
    else:
        if call.running:  # The model has gone on since, and must find it after its last words.
            index = max(n for n, s in enumerate(state.steps) if s.role == "assistant")
            step = state.steps[index]
            if state.asked and step.seq < state.steps[-1].seq < state.asked.seq:
                state.touch(step.seq, spare_thinking=True)
        state.steps[index] = replace(step, results=(*step.results, entry))
        if any(later.role == "assistant" for later in state.steps[index + 1 :]):
            state.touch(step.seq, spare_thinking=True)
    if event.repair:
        state.open[call.id] = replace(call, repaired=True)
    elif stays_open(entry.message, result):
        state.open[call.id] = replace(call, repaired=False, running=True)
    else:
        del state.open[call.id]
    state.grown = True


def take_out(state: State, entry: Entry, reason: str, by: int) -> None:
    """Removes something that was said, with the results of its calls."""
    found = state.find(entry.seq)
    assert found
    index, step = found[0], state.steps[found[0]]
    said = tuple(e for e in step.said if e.seq != entry.seq)
    state.leave(entry.seq, entry.seq, reason, by)
    if said and len(Ties(state.steps).whole([step])) > 1:  # A part may hold half of the tie.
        for other in said:
            state.leave(other.seq, other.seq, "tied", by)
        said = ()
    results = close_calls(state, step, entry.turn.ids, by, everything=not said)
    if said:
        state.steps[index] = replace(step, said=said, results=results)
        state.touch(step.seq)
    else:
        state.remove([step])


def close_calls(
    state: State, step: Step, ids: tuple[str, ...], by: int, *, everything: bool = False
) -> tuple[Entry, ...]:
    """Forgets some calls of a step, and returns the results that it still has."""
    for key in ids:
        state.open.pop(key, None)
        state.ids.discard(key)
    kept = []
    for result in step.results:
        if not everything and not set(result.turn.ids) & set(ids):
            kept.append(result)
        elif not result.void:
            state.leave(result.seq, result.seq, "call_left", by)
    return tuple(kept)
