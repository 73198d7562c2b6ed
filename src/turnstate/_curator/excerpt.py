"""Shortening what is too large to send: its start and end stay, with a handle for the rest."""

import json
from collections.abc import Callable

from .._base.data import loads, map_strings
from .._events.kinds import Stub
from .._formats.parts import Media
from .._state.delimit import handle
from .._state.rebuilds import stubbed
from .._state.steps import Entry, Step
from .._tokens.meter import Meter
from .names import names
from .tables import as_table

_SCANNED = 200_000


def excerpt(text: str, chars: int, seq: int) -> str:
    """At most about `chars` characters of `text`, cut at line ends where there are any near."""
    if len(text) <= chars + 80:
        return text
    # Part of the room lists the names in the middle, which show whether it is worth recalling.
    room = chars // 8 if chars >= 1_000 else 0
    start, end = text[: (chars - room) * 3 // 5], text[len(text) - (chars - room) * 2 // 5 :]
    if (cut := start.rfind("\n")) > len(start) * 0.8:
        start = start[:cut]
    if 0 <= (cut := end.find("\n")) < len(end) * 0.2:
        end = end[cut + 1 :]
    missing = len(text) - len(start) - len(end)
    mentioned = []
    if room:
        seen = {*names(start), *names(end)}
        for name in names(text[len(start) : len(start) + min(missing, _SCANNED)]):
            if name not in seen and (room := room - len(name) - 2) >= 0:
                mentioned.append(name)
    about = f", which mention {', '.join(mentioned)}" if mentioned else ""
    gap = f"[… {missing:,} characters left out{about}; recall {handle(seq)} …]"
    return f"{start}\n{gap}\n{end}".strip()


def short_arguments(arguments: str, chars: int, seq: int) -> str:
    """The same object with its long strings excerpted, so that the call still reads as one."""
    try:
        value = map_strings(loads(arguments), lambda text: excerpt(text, chars, seq))
    except (ValueError, RecursionError):
        value = None
    short = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict) or len(short) > 3 * chars + 400:
        short = json.dumps({"arguments": excerpt(arguments, chars, seq)}, ensure_ascii=False)
    return short if len(short) < len(arguments) else arguments


def compact(entry: Entry) -> str:
    """A message's text; for a result, as a table where that is much shorter."""
    text = entry.original.text
    table = as_table(text) if entry.original.role == "tool" and len(text) > 400 else None
    return table if table and len(table) < 0.75 * len(text) else text


def clip(entry: Entry, whole_text: str, chars: int, why: str, *, bare: bool = False) -> Stub | None:
    """Excerpts each long text of a message. If `bare`, its media and reasoning go too."""
    whole = entry.original
    text: str | None = excerpt(whole_text, chars, entry.seq)
    media = [part.kind for part in entry.message.content if isinstance(part, Media)]
    shorter = len(text or "") < len(entry.message.text)
    if media and (bare or shorter):
        text = f"{text}\n[{', '.join(media)} left out; recall {handle(entry.seq)}]".strip()
    elif not shorter:
        text = None
    arguments = {}
    for position, (call, now) in enumerate(zip(whole.calls, entry.message.calls, strict=True)):
        if len(call.arguments) > chars:
            short = short_arguments(call.arguments, chars, entry.seq)
            if len(short) < len(now.arguments):
                arguments[str(position)] = short
    reasoning = not (bare and entry.thinks)
    if text is None and not arguments and reasoning:
        return None
    return Stub(event=entry.seq, why=why, text=text, arguments=arguments, reasoning=reasoning)


def shrink(step: Step, tokens: int, meter: Meter) -> tuple[list[Stub], int]:
    """Stubs that bring a step down to `tokens`, or as near as it can go, and its new size.

    Results are shortened before the assistant's own words, and the longest first.
    """

    texts = {entry.seq: compact(entry) for entry in step.entries}

    def attempt(entries: tuple[Entry, ...], bare: bool) -> Callable[[int], tuple[list[Stub], int]]:
        def at(chars: int) -> tuple[list[Stub], int]:
            stubs, size = [], meter.step(step)
            for entry in entries:
                if stub := clip(entry, texts[entry.seq], chars, "oversized", bare=bare):
                    stubs.append(stub)
                    size += meter.entry(stubbed(entry, stub)) - meter.entry(entry)
            return stubs, size

        return at

    for at, least in (
        (attempt(step.results, False), tokens // max(len(step.results), 1)),
        (attempt(step.entries, False), tokens // (2 * len(step.entries))),
        (attempt(step.entries, True), 0),
    ):
        best = at(least)
        if best[1] <= tokens:
            break
    else:
        return best
    most = 8 * tokens
    while most - least > max(least // 16, 8):
        middle = (least + most) // 2
        trial = at(middle)
        if trial[1] <= tokens:
            best, least = trial, middle
        else:
            most = middle
    return best
