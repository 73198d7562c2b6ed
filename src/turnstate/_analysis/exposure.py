"""The personal data in recorded runs, and how often appending sends it. Only counts come out."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from .._formats import history_key, sent_parts, split
from .._formats.parts import Part, Reasoning, Result, Text, ToolCall, Turn
from .._privacy.detectors import KINDS, Found, find
from .._transcripts.runs import Run
from .recording import call_starts, copied_calls


class Exposure(NamedTuple):
    values: int
    """Distinct values, however each was typed."""
    mentions: int
    sent: int
    """Each mention, counted once for every request that holds it."""


class Exposures:
    """Adds up runs one at a time, so that none has to be kept."""

    def __init__(self) -> None:
        self.values: dict[str, set[str]] = defaultdict(set)
        self.mentions, self.sent = Counter[str](), Counter[str]()

    def add(self, run: Run) -> dict[str, Exposure]:
        """Returns the figures of this run alone."""
        own = Exposures()
        for found, requests in _mentions(run):
            for counts in (self, own):
                counts.values[found.kind].add(found.canonical)
                counts.mentions[found.kind] += 1
                counts.sent[found.kind] += requests
        return own.by_kind()

    def by_kind(self) -> dict[str, Exposure]:
        """For the kinds that the runs hold."""
        held = (kind for kind in (*KINDS, "national_id") if kind in self.values)
        return {k: Exposure(len(self.values[k]), self.mentions[k], self.sent[k]) for k in held}


def _mentions(run: Run) -> Iterator[tuple[Found, int]]:
    """Each mention, with the number of calls that come after it and are sent it."""
    calls = call_starts(run)
    copied = copied_calls(run, calls)
    for number, (start, end) in enumerate(pairwise([0, *calls, len(run.history)])):
        stretch: Any = run.history[start:end]
        if number == 0:  # Some formats keep the instructions outside the history.
            stretch = {**run.body, history_key(run.format): stretch}
        for message in split(run.format, stretch):
            for part in message.parts:
                for found in (found for text in _texts(part) for found in find(text)):
                    kept = not isinstance(part, Reasoning) or part in sent_parts(
                        Turn(message), run.format, run.model
                    )
                    yield found, len(calls) - max(number, copied) if kept else 0


def _texts(part: Part) -> Iterator[str]:
    match part:
        case Text() | Reasoning():
            yield _unescaped(part.text)
        case ToolCall():
            yield _unescaped(part.arguments)
        case Result():
            for inner in part.parts:
                yield from _texts(inner)


def _unescaped(text: str) -> str:
    """JSON may write any character as an escape, which would hide a value or change it."""
    if "\\u" not in text:
        return text
    try:
        return json.dumps(json.loads(text), ensure_ascii=False)
    except (ValueError, RecursionError):
        return text
