"""A note as text for a model to read.

A note's first line is its heading, and any other lines are quoted from the message. That is all
that is assumed when an old note is made shorter, so its wording can change, and a note from
another curator can be shortened too.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .._events.kinds import Note, Section
from .._formats.values import as_text, parse
from .excerpt import LANDMARK

GAP = "…"

_GAPS = re.compile(r"(?:… *(?=\s…)\s)+(…)")
_LONGEST_STRING = 300
_LONGEST_LINE = 400
_SENTENCE = re.compile(
    r".{20,400}?(?:(?<=\D[.!?])\s+(?![a-z])|[。！？])|.{1,400}$|.{80,400}\s|.{400}"  # noqa: RUF001
)
PROSE = frozenset(
    (
        "typed",
        "answer",
        "stub",
        "reply",
        "aside",
        "report",
        "plan",
        "recap",
        "instructions",
        "notice",
    )
)


class Source(NamedTuple):
    """One thing that the digest may have a note of. `Note` describes the fields that it shares."""

    event: int
    step: int
    sort: str
    heading: str
    lines: Sequence[str] = ()
    subject: str | None = None
    section: Section = "story"
    file: str | None = None
    times: int = 1
    cites: tuple[int, ...] = ()
    joins: frozenset[int] = frozenset()
    """The lines that only continue the one before."""
    in_call: bool = False
    """The heading is a call as JSON, and the lines are the value of its last argument. That is how
    the model made the call, and how it would make the next."""


def clipped(text: str, chars: int) -> str:
    """On one line, as a heading has to be."""
    line = " ".join(text[: 4 * chars].split())
    return line if len(line) <= chars else line[:chars] + GAP


def prose(source: Source) -> Source:
    """With paragraphs in sentences, so that a part of one can stay without the rest."""
    lines: list[str] = []
    joins: set[int] = set()
    for line in source.lines:
        pieces = _SENTENCE.findall(line) if len(line) > 60 else [line]
        joins.update(range(len(lines) + 1, len(lines) + len(pieces)))
        lines += pieces
    return source._replace(lines=lines, joins=frozenset(joins))


def shown(source: Source, number: int) -> str:
    line = source.lines[number]
    return line if len(line) <= _LONGEST_LINE + 2 else line[:_LONGEST_LINE] + GAP


def render(source: Source, kept: Collection[int]) -> str:
    """The heading and some of the lines. Whatever is left out is marked."""
    lines: list[str] = []
    gap = broken = False
    kept = _bridged(source, kept)
    joins = source.joins
    for n, line in enumerate(source.lines):
        broken = broken or n not in joins
        if n not in kept:
            gap = gap or bool(line.strip())
            continue
        if gap and source.sort in PROSE:
            lines += [f"{GAP} "] if broken or not lines else [f"{lines.pop()}{GAP} "]
            broken = False
        elif gap and source.sort != "record":  # Each line of a record is complete in itself.
            lines.append(GAP)
        text = shown(source, n)
        lines.append(text if broken or not lines else lines.pop() + text)
        gap = broken = False
    if source.in_call:
        return "\n".join([source.heading.rstrip(), *_strings(lines + [GAP] * gap)]) + "}"
    text = "\n".join([source.heading, *lines])
    if source.sort == "record":
        gap = len(kept) < len(source.lines)
    if gap:
        text = f"{text.rstrip()} {GAP}" if source.sort in PROSE or not lines else f"{text}\n{GAP}"
    return _GAPS.sub(r"\1", text) if text.count(GAP) > 1 else text


def _strings(lines: Sequence[str]) -> Iterator[str]:
    """Code as short JSON strings, one a line. In one long string, gaps and definitions are lost."""
    piece = ""
    for line in lines:
        if piece and (line == GAP or len(piece) > _LONGEST_STRING or LANDMARK.match(line)):
            yield as_text(piece)
            piece = ""
        if line == GAP:
            yield GAP
        else:
            piece += line + "\n"
    yield from [as_text(piece.removesuffix("\n"))] if piece.strip() else []


def _bridged(source: Source, kept: Collection[int]) -> set[int]:
    """With any line between two others that is no longer than a mark in its place would be."""
    lines = source.lines
    least = int(source.sort in PROSE)  # Code keeps its blank lines, so that an edit can quote it.
    between = (n + 1 for n in kept if n + 2 in kept)
    return {*kept, *(n for n in between if least <= len(lines[n].strip()) <= 6)}


def note(source: Source, kept: Collection[int] | None = None) -> Note:
    """With no `kept`, it has all the lines."""
    return Note(
        event=source.event,
        step=source.step,
        sort=source.sort,
        text=render(source, range(len(source.lines)) if kept is None else kept),
        subject=source.subject,
        section=source.section,
        file=source.file,
        times=source.times,
        in_call=source.in_call,
        cites=tuple(seq for seq in source.cites if seq != source.event),
    )


def reopened(old: Note) -> Source:
    heading, *lines = old.text.split("\n")
    source = Source(
        old.event,
        old.step,
        old.sort,
        heading,
        lines,
        old.subject,
        old.section,
        old.file,
        old.times,
        old.cites,
    )
    if old.in_call:
        pieces = (parse(line) or line for line in "\n".join(lines).removesuffix("}").split("\n"))
        lines = [line for piece in pieces for line in str(piece).removesuffix("\n").split("\n")]
        return source._replace(lines=lines, in_call=True)
    return prose(source) if old.sort in PROSE else source
