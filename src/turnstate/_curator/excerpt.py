"""Shortening what is too large to send: its start and end stay, with a handle for the rest."""

import re
from collections.abc import Callable

from .._events.kinds import Stub
from .._formats.parts import Media
from .._state.delimit import handle
from .._state.rebuilds import stubbed
from .._state.steps import Entry, Step
from .._tokens.meter import Meter
from .tables import Ends, as_table, table_ends

_SCANNED = 200_000
_ALWAYS_READ = 600_000
_HOPELESS = 12
"""With this many characters of JSON for each token of room, even its table will not fit."""
_MOST_PER_TOKEN = 8
_ROWS_PER_TOKEN = 4
"""Characters of a table that are enough to fill a token of room."""
LANDMARK = re.compile(
    r"^[ \d]*[→:|]?[ \t]{0,4}(?:(?:export |pub |async |public |static )*"
    r"(?:def|class|func|fn|function|type|struct|interface|impl|enum) \S|#{1,3} \w"
    r"|(?:--- )?FAIL|ERROR|\w*Error:|diff --git).{0,140}",
    re.MULTILINE,
)


def excerpt(text: str, chars: int, seq: int, missing: int = 0) -> str:
    """At most about `chars` characters of `text`, cut at line ends where there are any near.

    `missing` is how many characters have been taken out of its middle already.
    """
    if len(text) <= chars + 80:
        return text
    # Definitions, headings and errors in the middle show whether it is worth asking for.
    middle = (
        _landmarks(text[chars // 2 : -chars // 3][:_SCANNED], chars // 5) if chars >= 1_000 else []
    )
    chars -= sum(map(len, middle)) + len(middle)
    start, end = text[: chars * 3 // 5], text[len(text) - chars * 2 // 5 :]
    if (cut := start.rfind("\n")) > len(start) * 0.8:
        start = start[:cut]
    if 0 <= (cut := end.find("\n")) < len(end) * 0.2:
        end = end[cut + 1 :]
    gap = f"[… {len(text) - len(start) - len(end) + missing:,} characters of {handle(seq)} left out"
    if middle := [line for line in middle if line not in start and line not in end]:
        gap = "\n".join([f"{gap}, among them these lines:", *middle, ""])
    return f"{start}\n{gap} …]\n{end}".strip()


def _landmarks(text: str, room: int) -> list[str]:
    lines = (found[0] for found in LANDMARK.finditer(text, text.find("\n") + 1))
    return [line for line in lines if (room := room - len(line) - 1) >= 0]


def _is_hopeless(text: str, tokens: int) -> bool:
    return len(text) > max(_ALWAYS_READ, _HOPELESS * tokens)


def table_of(entry: Entry, tokens: int) -> str | None:
    """A result as a table, where that is much shorter and might fit in `tokens`."""
    text = entry.original.text
    readable = entry.original.role == "tool" and len(text) > 400 and not _is_hopeless(text, tokens)
    return as_table(text) if readable else None


def _compact(entry: Entry, tokens: int) -> Ends:
    """All of a message that an excerpt of `tokens` can be taken from."""
    text = entry.original.text
    if entry.original.role == "tool" and _is_hopeless(text, tokens):
        # A little more than the longest excerpt takes from each end, so it never spans the join.
        chars = _ROWS_PER_TOKEN * max(tokens, 0) + 2_000
        return table_ends(text, chars * 3 // 5, chars * 2 // 5) or Ends(text)
    return Ends(table_of(entry, tokens) or text)


def clip(entry: Entry, whole: Ends, chars: int, why: str, *, bare: bool = False) -> Stub | None:
    """Excerpts a message's text, never its calls. If `bare`, its media and reasoning go too."""
    text: str | None = excerpt(whole.text, chars, entry.seq, whole.missing)
    media = [part.kind for part in entry.message.content if isinstance(part, Media)]
    shorter = len(text or "") < len(entry.message.text)
    if media and (bare or shorter):
        text = f"{text}\n[{', '.join(media)} of {handle(entry.seq)} left out]".strip()
    elif not shorter:
        text = None
    reasoning = not (bare and entry.thinks)
    if text is None and reasoning:
        return None
    return Stub(event=entry.seq, why=why, text=text, reasoning=reasoning)


def recalled_size(step: Step, meter: Meter) -> int:
    """The tokens of what a step brought back, with its calls; 0 if it brought nothing back."""
    copies = [result for result in step.results if result.sources]
    return sum(map(meter.entry, (*step.said, *copies))) if copies else 0


def shrink(step: Step, tokens: int, meter: Meter) -> tuple[list[Stub], int]:
    """Stubs that bring a step down to `tokens`, or as near as it can go, and its new size.

    Results are shortened before the assistant's own words, and the longest first.
    """

    texts = {entry.seq: _compact(entry, tokens) for entry in step.entries}

    def attempt(entries: tuple[Entry, ...], bare: bool) -> Callable[[int], tuple[list[Stub], int]]:
        def at(chars: int) -> tuple[list[Stub], int]:
            stubs, size = [], meter.step(step)
            for entry in entries:
                whole = texts[entry.seq]
                most = min(chars, _ROWS_PER_TOKEN * tokens) if whole.missing else chars
                if stub := clip(entry, whole, most, "oversized", bare=bare):
                    stubs.append(stub)
                    size += meter.entry(stubbed(entry, stub)) - meter.entry(entry)
            return stubs, size

        return at

    # What the model has just recalled was cut once already, and is spared if it can be.
    fresh = tuple(result for result in step.results if not result.sources)
    spare = max(tokens - recalled_size(step, meter), 0)
    for at, least in (
        (attempt(fresh, False), spare // (4 * max(len(fresh), 1))),
        (attempt(step.results, False), tokens // max(len(step.results), 1)),
        (attempt(step.entries, False), tokens // (2 * len(step.entries))),
        (attempt(step.entries, True), 0),
    ):
        best = at(least)
        if best[1] <= tokens:
            break
    else:
        return best
    most = _MOST_PER_TOKEN * tokens
    while most - least > max(least // 16, 8):
        middle = (least + most) // 2
        trial = at(middle)
        if trial[1] <= tokens:
            best, least = trial, middle
        else:
            most = middle
    return best
