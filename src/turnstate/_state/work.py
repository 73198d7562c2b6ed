"""Folding the working set.

A new entry goes at the end of the request, where it costs the cache nothing, and stays there for as
long as it is unchanged. A rebuild gathers up the entries whose surroundings it takes away.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from .._events.kinds import Cleared, Moved, Noted, Provided, Record
from .days import day_at
from .items import Item, Statement, key_of, show
from .state import HEAD, State

_FORMER = 4
_PASSING = ("found", "retrieved", "move")


def noted(state: State, record: Record, event: Noted) -> None:
    old = state.entry(event.name)
    item = Item(
        name=event.name,
        sort=event.sort,
        text=event.text,
        why=event.why,
        by=event.by,
        credit=_credit(event),
        seq=record.seq,
        position=state.next_position(),
        statements=(Statement(event.source, event.quote),) if event.source else (),
    )
    if old and old.text == item.text:
        # What the application adopts from the model no longer rests on the model's call.
        earlier = old.statements if old.by == item.by else ()
        statements = tuple(dict.fromkeys(earlier + item.statements))
        item = replace(item, statements=statements, former=old.former)
    elif old:
        former = (*(text for text in old.former if text != item.text), old.text)
        item = replace(item, former=former[-_FORMER:])
    put(state, item)
    # A model that takes a name first must not keep the application's default out.
    if event.by != "model":
        _claim(state, event.name)


def _credit(event: Noted) -> str:
    """With the day, because a value such as "tomorrow" means nothing without it."""
    if event.said_by is None or event.said_at is None:
        return ""
    author = "a tool's output" if event.said_by == "tool" else f"the {event.said_by}"
    return f"{author}, {day_at(event.said_at)}"


def _claim(state: State, name: str) -> None:
    if ("work", name) not in state.ever_set:
        state.ever_set |= {("work", name)}


def provided(state: State, record: Record, event: Provided) -> None:
    old = state.work.get(key_of(event.sort, event.name))
    if event.text is None:
        drop(state, [old] if old else [], "removed", record.seq)
        state.leave(record.seq, record.seq, "empty")
        return
    text = event.text
    if event.sort == "retrieved" and event.origin:
        text = f"Source: {' '.join(event.origin.splitlines())}\n{text}"
    position, sources = state.next_position(), tuple(event.sources)
    put(
        state,
        Item(
            name=event.name,
            sort=event.sort,
            text=text,
            seq=record.seq,
            position=position,
            sources=sources,
        ),
    )


def moved(state: State, record: Record, event: Moved) -> None:
    # After the user's message: it is the last thing that the model reads.
    last = max(state.steps[-1].seq if state.steps else 0, state.asked.seq if state.asked else 0)
    put(state, Item(sort="move", text=event.text, seq=record.seq, position=last + 1))


def end_turn(state: State, by: int) -> None:
    """What was provided for one turn leaves when the next begins."""
    drop(state, [item for item in state.work.values() if item.sort in _PASSING], "passed", by)


def put(state: State, item: Item) -> None:
    if old := state.work.get(item.key):
        drop(state, [old], "replaced", item.seq)
    state.work[item.key] = item
    state.grown = True
    if item.is_rule:
        state.touch(HEAD)
    state.shown = show(state.work.values())


def cleared(state: State, record: Record, event: Cleared) -> None:
    _claim(state, event.name)
    if item := state.entry(event.name):
        drop(state, [item], "done" if event.done else "removed", record.seq)


def drop(state: State, items: Sequence[Item], reason: str, by: int) -> None:
    for item in items:
        del state.work[item.key]
        if item.sort != "summary":  # Its events come and go with their lines.
            state.leave(item.seq, item.seq, reason, by)
        if item.is_rule:
            state.touch(HEAD)
        elif not state.asked or item.position <= state.asked.seq:
            state.touch(item.position)
    if items:
        state.shown = show(state.work.values())


def unsource(
    state: State, gone: Callable[[Statement], bool], by: int, *, lessons: bool = True
) -> None:
    """An entry that was taken from messages goes when the last of them does."""
    for item in [item for item in state.work.values() if any(map(gone, item.statements))]:
        left = tuple(statement for statement in item.statements if not gone(statement))
        if left or (item.sort == "lesson" and not lessons):
            state.work[item.key] = replace(item, statements=left)
        else:
            drop(state, [item], "source_left", by)


def gather(state: State, first: int, last: int) -> None:
    """Moves the entries between two steps that left: the lasting ones ahead of the digest, and
    those that change often behind it, where a change costs less of the cache."""
    moving = [item for item in state.work.values() if first <= item.position <= last]
    for item in moving:
        state.work[item.key] = replace(item, position=last + 1 if item.volatile else first)
    if moving:
        state.shown = show(state.work.values())
