"""The personal data in recorded runs, and how often appending sends it. Only counts come out."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from .._formats import history_key, sent_parts, split
from .._formats.parts import Part, Reasoning, Result, Text, ToolCall, Turn
from .._privacy.detectors import KINDS, Found, find
from .._transcripts.runs import Run
from .compare import call_starts


class Exposure(NamedTuple):
    values: int
    """Distinct values, however each was typed."""
    mentions: int
    sent: int
    """Each mention, counted once for every request that holds it."""


def exposure(runs: Iterable[Run]) -> dict[str, Exposure]:
    """By kind, for the kinds that the runs hold."""
    values: dict[str, set[str]] = defaultdict(set)
    mentions, sent = Counter[str](), Counter[str]()
    for run in runs:
        for found, requests in _mentions(run):
            values[found.kind].add(found.canonical)
            mentions[found.kind] += 1
            sent[found.kind] += requests
    return {k: Exposure(len(values[k]), mentions[k], sent[k]) for k in KINDS if k in values}


def _mentions(run: Run) -> Iterator[tuple[Found, int]]:
    """Each mention, with the number of calls that come after it and are sent it."""
    calls = call_starts(run)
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
                    yield found, len(calls) - number if kept else 0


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
