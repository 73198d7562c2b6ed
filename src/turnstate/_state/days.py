"""The days on which messages were said, and the note that shows a long gap between two of them.

All of it comes from logged times, so nothing that a request has shown changes as time passes.
"""

from collections.abc import Iterable
from datetime import date, timedelta

from msgspec.structs import replace

from .._events.kinds import Record
from .delimit import delimited
from .state import Day, State
from .steps import Entry

_HOUR, _DAY = 3_600, 86_400
_LONG_GAP = 6 * _HOUR
_MOST_DAYS = 400
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")  # `%a` would follow the locale.


def written_day(number: int) -> str:
    day = date(1970, 1, 1) + timedelta(days=number)
    return f"{_WEEKDAYS[day.weekday()]} {day.isoformat()}"


def day_at(time: float) -> str:
    return written_day(int(time // _DAY))


def note_day(state: State, record: Record) -> None:
    days, number = state.days, int(record.at // _DAY)
    if days and days[-1].number == number:
        state.days = (*days[:-1], replace(days[-1], last=record.seq))
        return
    if len(days) >= _MOST_DAYS:
        # A day that a line cites stays, because the line may be written again.
        cited = [cite for held in state.lines for cite in held.line.cites]
        spare = (day for day in days if not any(day.first <= c <= day.last for c in cited))
        oldest = next(spare, None)
        days = tuple(day for day in days if day is not oldest)
    state.days = (*days, Day(record.seq, record.seq, number))


def said_on(state: State, events: Iterable[int]) -> str:
    """The day of these messages, or their first and last days. Empty if none is known."""
    found = sorted({d.number for seq in events for d in state.days if d.first <= seq <= d.last})
    return " to ".join(map(written_day, sorted({*found[:1], *found[-1:]})))


def gap_before(state: State, record: Record) -> Entry | None:
    """Notes the time of a user's message, and returns what a request shows before it."""
    before, state.user_at = state.user_at, record.at
    recipe = state.recipe
    if before is None or not (recipe.summary or recipe.facts or recipe.search or recipe.notice):
        return None
    passed, today = record.at - before, int(record.at // _DAY)
    text = written_day(today)
    if passed >= _LONG_GAP:
        days = today - int(before // _DAY)
        length = f"{days} days" if passed >= 2 * _DAY else f"{int(passed // _HOUR)} hours"
        text += f", {length} after the user's last message"
    elif not (state.lines and today > before // _DAY):
        return None  # Otherwise midnight has passed, and the summary's last day is not today.
    return delimited("sent-on", "the next message", text)
