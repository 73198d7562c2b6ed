"""Folding the summary. A line is shown once a message that it cites has left the request."""

from collections.abc import Callable

from .._base.ranges import Range
from .._events.kinds import Line, Record, Summarised
from .._settings.recipe import chosen, tightest
from . import work
from .days import said_on, written_day
from .delimit import handle
from .items import SUMMARY, Item
from .notes import revise_notes
from .state import HeldLine, State
from .summary_room import HEADING, best, days_of, tokens_of

SPOKEN = ("typed", "reply", "aside")
"""The sorts of note that a summary stands for. Calls and results keep theirs."""
_TAGS = 30
_UPDATED = "\nLast updated on "


def covered(state: State) -> int:
    """The last event that the summary has read."""
    return state.read.get("summary", 0) if state.recipe.summary else 0


def unsummarised(state: State) -> Range | None:
    through = covered(state)
    return (through + 1, state.cut) if state.recipe.summary and state.cut > through else None


def allowance(state: State) -> int:
    settings, budget = chosen(state.recipe.summary), tightest(state.recipe)
    return (
        0 if settings is None else min(settings.tokens, budget // 4 if budget else settings.tokens)
    )


def still_to_show(state: State) -> int:
    """The most that showing more of its lines could add to a request."""
    if not state.lines or not allowance(state):
        return 0
    item = state.work.get(SUMMARY)
    now = tokens_of([held for held in state.lines if item and written(held.line) in item.text])
    whole = tokens_of(state.lines)
    return max(min(whole, allowance(state)) - now, 0) + _TAGS + HEADING * bool(_updated(state))


def written(line: Line) -> str:
    return f"- {line.text} ({', '.join(map(handle, line.cites))})"


def summarised(state: State, record: Record, event: Summarised) -> None:
    retired = {tuple(pair) for pair in event.retired}
    kept = [held for held in state.lines if (held.event, held.index) not in retired]
    new = [
        HeldLine(record.seq, index, line, said_on(state, line.cites))
        for index, line in enumerate(event.lines)
    ]
    state.lines = tuple(sorted(kept + new, key=lambda held: held.line.cites))
    # One that came in time waits for the rebuild. One that is late is missed already.
    if event.through and any(_has_left(state, held.line) for held in new):
        revise_notes(state, lambda n: None if n.sort in SPOKEN and n.event <= event.through else n)
        refresh(state, record.seq)


def forget(state: State, gone: Callable[[Line], bool], by: int) -> None:
    # What is shown may be older than the lines, so it is made again even if none of them goes.
    item = state.work.get(SUMMARY)
    lines = tuple(held for held in state.lines if not gone(held.line))
    stale = item is not None and item.text.partition(_UPDATED)[0] != _text(
        best(_wanted(state), allowance(state))
    )
    if len(lines) < len(state.lines) or stale:
        state.lines = lines
        if item:
            refresh(state, by)


def _has_left(state: State, line: Line) -> bool:
    return any(cite <= state.cut and state.find(cite) is None for cite in line.cites)


def _wanted(state: State) -> list[HeldLine]:
    return [held for held in state.lines if _has_left(state, held.line)]


def _text(lines: list[HeldLine]) -> str:
    rows = []
    for day in days_of(lines):
        rows += [f"Said on {day}:"] if day else []
        rows += [written(held.line) for held in lines if held.day == day]
    return "\n".join(rows)


def _updated(state: State) -> str:
    """Gives today's date, because the note that gave it may have left with its message."""
    today = written_day(state.days[-1].number) if state.days else ""
    if not today or all(held.day == today for held in state.lines):
        return ""
    return f"{_UPDATED}{today}."


def refresh(state: State, by: int) -> None:
    old, lines = state.work.get(SUMMARY), best(_wanted(state), allowance(state))
    text = _text(lines) + _updated(state) if lines else ""
    if text == (old.text if old else ""):
        return
    work.drop(state, [old] if old else [], "replaced", by)
    if lines:
        events = sorted({held.event for held in lines})
        item = Item(
            sort="summary",
            text=text,
            seq=events[-1],
            also=tuple(events[:-1]),
            sources=tuple(sorted({cite for held in lines for cite in held.line.cites})),
            position=1,
        )
        work.put(state, item)
        state.touch(item.position)
