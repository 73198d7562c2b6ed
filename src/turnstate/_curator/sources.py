"""Reading a step as material for the digest: what was said, tried, written and returned."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from .._base.data import digest, dumps
from .._formats.parts import Media
from .._formats.values import as_object, parse
from .._state.delimit import handle
from .._state.steps import Entry, Step
from .excerpt import excerpt
from .records import record_lines

GAP = "…"
TRIED = ("call", "command")
RETURNED = ("result", "record", "failure", "stub")

_MOST_CHARS = 60_000
_INLINE = 160
_FENCE = re.compile(r"```[\w+-]*\n(.*?)```", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=\D[.!?])\s+(?=[A-Z])|(?<=[。！？])|\n+")  # noqa: RUF001
_NUMBERING = re.compile(r"^ *\d+(?:→|\t(?=\s*\D))|^ +\d+\t", re.MULTILINE)
_WRAPPER = re.compile(r"</?(?:output|stdout|stderr|observation)>|<returncode>0</returncode>")
_BOILERPLATE = re.compile(r"<(system-reminder|warning)>[^<]{0,2000}</\1>")
_FAILED = re.compile(
    r"<returncode>-?[1-9]|exit(?:ed with)? (?:code|status):? -?[1-9]|^\W{0,3}(?:error|fatal)\b"
    r'|^\{\s*"(?:(?:ok|success)":\s*false|error":\s*["{])'
    r"|^Traceback \(most|^(?:--- )?FAIL(?:ED)?\b",
    re.IGNORECASE | re.MULTILINE,
)
_REPLACED = re.compile(r"(?:old|original)_?(?:str|string|text|content|code)$", re.IGNORECASE)
_PIECE = re.compile(r".{1,240}$|.{80,240}[\s。！？]|.{240}", re.DOTALL)  # noqa: RUF001
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[-.]")
_ACTS = re.compile(
    r"(?:^|_)(?:add|book|buy|charge|create|insert|more|new|next|pay|place|post|refund|send|submit"
    r"|transfer)(?:_|$)"
)
_COSMETIC = ("description", "explanation", "timeout")


class Source(NamedTuple):
    """One thing that the digest may have a note of."""

    event: int
    step: int
    sort: str
    heading: str
    lines: list[str]
    subject: str | None = None
    """The same for two calls that ask the same thing, and for their results."""
    fields: Mapping[str, Any] | None = None
    """A call's arguments. A long one is a range of `lines`."""
    replaces: frozenset[str] = frozenset()
    """Lines that a call took out of whatever it edited."""
    joins: frozenset[int] = frozenset()
    """The lines that only continue the one before."""
    mentions: tuple[str, ...] = ()
    """Names from lines that an earlier digest left out."""


def failed(entry: Entry) -> bool:
    flagged = entry.original.role == "tool" and entry.original.result.error
    return flagged or _FAILED.search(entry.original.text[:200]) is not None


def sources(step: Step, stubs: Mapping[int, str]) -> Iterator[Source]:
    """`stubs` has the text that a rule gave for a result, by its event."""
    for entry in step.said:
        message, seq = entry.original, entry.seq
        text = excerpt(message.text, _MOST_CHARS, seq)
        if step.role != "assistant":
            media = [f"[{part.kind}]" for part in message.parts if isinstance(part, Media)]
            heading = f"{handle(seq)} {step.role} said:"
            yield typed(Source(seq, step.seq, "typed", heading, [*text.split("\n"), *media]))
            continue
        outputs = [result for result in step.results if not result.turn.ids]
        fence = [None, *_FENCE.finditer(text)][-1] if outputs else None
        if fence:
            text = text[: fence.start()] + text[fence.end() :]
        if text.strip():
            sort = "aside" if step.results else "reply"
            lines = _SENTENCE_END.split(text.strip()) if step.results else text.strip().split("\n")
            yield Source(seq, step.seq, sort, f"{handle(seq)} assistant said:", lines)
        subject = None
        if fence:
            first, *rest = fence[1].strip().split("\n")
            subject = digest(dumps(fence[1].strip()))
            heading = f"{handle(seq)} ran: {first[:300]}{GAP * (len(first) > 300)}"
            yield Source(seq, step.seq, "command", heading, rest, subject)
        for output in outputs:
            yield from _result(step, output, subject, stubs)
        for key, call in zip(entry.turn.ids, message.calls, strict=True):
            arguments = as_object(call.arguments)
            subject = _subject(call.name, arguments)
            heading = f"{handle(seq)} {' '.join(call.name.split())[:80]}"
            yield call_source(Source(seq, step.seq, "call", heading, [], subject), arguments)
            for result in step.results:
                if result.turn.ids == (key,):
                    yield from _result(step, result, subject, stubs)


def typed(source: Source) -> Source:
    """With long paragraphs in pieces, so that the start of one can stay without the rest."""
    lines: list[str] = []
    joins: set[int] = set()
    for line in source.lines:
        pieces = _PIECE.findall(line) or [line]
        joins.update(range(len(lines) + 1, len(lines) + len(pieces)))
        lines += pieces
    return source._replace(lines=lines, joins=frozenset(joins))


def _subject(name: str, arguments: Mapping[str, Any]) -> str | None:
    """None for a tool that seems to act or to turn a page: its results do not supersede."""
    if _ACTS.search(_WORD_START.sub("_", name).lower()):
        return None
    cosmetic = _COSMETIC if "command" in arguments else ()
    return digest(dumps([name, sorted(p for p in arguments.items() if p[0] not in cosmetic)]))


def call_source(source: Source, arguments: Mapping[str, Any]) -> Source:
    """Short arguments always show, and long ones become lines to choose from.

    The text that an edit replaced is out of date, here and wherever else the digest has it.
    """
    fields: dict[str, Any] = {}
    lines: list[str] = []
    old: list[str] = []
    room = 3 * _INLINE
    for name, item in islice(arguments.items(), 40):
        text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
        if _REPLACED.match(name):
            old += text.split("\n")
            fields[name] = GAP
        elif len(text) <= min(_INLINE, room) and "\n" not in text:
            room -= len(text)
            fields[name] = item
        else:
            start = len(lines)
            lines += text[:_MOST_CHARS].split("\n") if item is text else record_lines(item)
            fields[name] = range(start, len(lines))
    gone = frozenset(map(str.strip, old)) - frozenset(map(str.strip, lines))
    return source._replace(lines=lines, fields=fields, replaces=gone)


def _result(
    step: Step, entry: Entry, subject: str | None, stubs: Mapping[int, str]
) -> Iterator[Source]:
    if entry.void or entry.sources:
        return
    text, seq = entry.original.text, entry.seq
    value = parse(text) if text[:1] in ("{", "[") and len(text) < 10 * _MOST_CHARS else None
    if seq in stubs:
        sort, lines = "stub", stubs[seq].split("\n")
    elif value is not None:
        sort, lines = "record", record_lines(value)
    else:
        text = _WRAPPER.sub("", _BOILERPLATE.sub("", excerpt(text, _MOST_CHARS, seq)))
        sort, lines = "result", _NUMBERING.sub("", text).strip("\n").split("\n")
    if failed(entry):
        sort = sort if sort == "stub" else "failure"
        yield Source(seq, step.seq, sort, f"{handle(seq)} failed:", lines, subject)
    else:
        yield Source(seq, step.seq, sort, f"{handle(seq)} gave:", lines, subject)
