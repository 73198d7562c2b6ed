"""Folding the events that change what earlier messages send."""

from collections.abc import Callable

from msgspec.structs import replace

from .._events.kinds import Corrected, Excluded, Note, Record, Revised, Struck
from .._formats import answer, read
from .._formats.parts import Message
from .._formats.speakers import needs_labelling
from . import facts, summary, typed, work
from .delimit import handle
from .messages import close_calls, open_calls, take_out
from .notes import revise_notes
from .outdated_words import echoes, strike, strike_text
from .state import HEAD, State
from .steps import Entry, shared_strings

_CORRECTED_CHARS = 500
REMOVED = "[This result was removed.]"


def excluded(state: State, record: Record, event: Excluded) -> None:
    for name, block in list(state.instructions.items()):
        if block.entry.seq == event.event:
            del state.instructions[name]
            state.touch(HEAD)
    for item in [item for item in state.work.values() if item.seq == event.event]:
        work.drop(state, [item], event.reason, record.seq)
    forget(state, lambda seq: seq == event.event, record.seq)
    found = state.find(event.event)
    if found and any(found[1] is entry for entry in state.steps[found[0]].said):
        take_out(state, found[1], event.reason, record.seq)
        return
    state.leave(event.event, event.event, event.reason, record.seq)
    if found:
        void(state, *found)


def corrected(state: State, record: Record, event: Corrected) -> None:
    state.leave(event.event, event.event, "corrected", record.seq)
    message = read(event.format, event.role, event.items)
    state.labelled = state.labelled or needs_labelling(message)
    for purpose in ("summary", "facts", "notice"):
        if event.event <= state.read.get(purpose, 0):
            state.again[purpose] = tuple(sorted({*state.again.get(purpose, ()), event.event}))
    _drop_copies(state, lambda seq: seq == event.event, record.seq)
    summary.forget(state, lambda line: event.event in line.cites, record.seq)
    facts.forget(state, lambda f: f.event == event.event and (f.quote or "") not in message.text)
    typed.forget(state, lambda c: c.event == event.event and (c.quote or "\0") not in message.text)
    heading = f"{handle(event.event)} {event.role}, as corrected:"
    done: set[bool] = set()

    def revise(note: Note) -> Note | None:
        if event.event not in (*note.events, note.step):
            return note
        if note.event != event.event or note.parked in done:
            return None
        done.add(note.parked)
        room = len(note.text) + _CORRECTED_CHARS
        text = message.text[:room] + "…" * (len(message.text) > room)
        plain = replace(note, subject=None, cites=(), file=None, times=1, in_call=False)
        return replace(plain, sort="stub", text=f"{heading}\n{text}")

    revise_notes(state, revise)
    work.unsource(
        state,
        lambda said: said.event == event.event and not (said.quote and said.quote in message.text),
        record.seq,
    )
    found = state.find(event.event)
    if not found:
        return
    index, old = found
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


def revised(state: State, record: Record, event: Revised) -> None:
    before = state.find(event.event)
    if event.role == "tool":  # A note would only repeat the caller's word for "blank".
        revise_notes(state, lambda note: None if note.event == event.event else note)
    corrected(state, record, event)
    if before and (found := state.find(event.event)):
        index, new = found
        if event.role == "tool":
            state.put(index, new, replace(new, stub=("blanked", record.seq)))
        for quote in before[1].struck[1] if before[1].struck else ():
            struck(state, record, Struck(event=event.event, quote=quote))


def _signature(message: Message) -> list[tuple[str | None, str]]:
    return [(call.id, call.name) for call in message.calls]


def struck(state: State, record: Record, event: Struck) -> None:
    _drop_copies(state, lambda seq: seq == event.event, record.seq)
    summary.forget(
        state, lambda line: event.event in line.cites and echoes(line.text, event.quote), record.seq
    )
    facts.struck(state, event)

    def revise(note: Note) -> Note | None:
        text = strike_text(note.text, [event.quote])
        # A note without the whole quote may still have a part of it.
        return replace(note, text=text) if text != note.text else None

    revise_notes(state, lambda note: revise(note) if event.event in note.events else note)
    if not (found := state.find(event.event)):
        return
    index, old = found
    whole, quotes = old.struck or (old.original, ())
    quotes = (*quotes, event.quote)
    message = strike(whole, quotes)
    new = replace(old, original=message, struck=(whole, quotes), stub=("struck", record.seq))
    state.put(index, old, new.changed(message=message))


def forget(state: State, gone: Callable[[int], bool], by: int, *, lessons: bool = True) -> None:
    """Takes out all that was derived from some events."""
    _drop_copies(state, gone, by)
    summary.forget(state, lambda line: any(map(gone, line.cites)), by)
    facts.forget(state, lambda fact: fact.event is not None and gone(fact.event))
    typed.forget(state, lambda change: change.event is not None and gone(change.event))
    revise_notes(state, lambda note: None if any(map(gone, (*note.events, note.step))) else note)
    work.unsource(state, lambda statement: gone(statement.event), by, lessons=lessons)


def void(state: State, index: int, old: Entry) -> None:
    # The call is still there, and providers insist that it has an answer.
    message = read("plain", "user", [{"content": REMOVED}])
    if old.turn.ids:
        message = answer(old.turn.ids[0], old.turn.tool, REMOVED)
    turn = replace(old.turn, message=message)
    state.put(index, old, Entry(turn=turn, original=message, shared={}, void=True))


def _drop_copies(state: State, gone: Callable[[int], bool], by: int) -> None:
    copies = [i for i in state.work.values() if i.sort == "found" and any(map(gone, i.sources))]
    work.drop(state, copies, "source_left", by)
    for index, step in enumerate(state.steps):
        for result in step.results:
            if any(map(gone, result.sources)):
                state.leave(result.seq, result.seq, "source_left", by)
                void(state, index, result)
