"""A note as text for a model to read, and that text read back when the digest is made again."""

from collections.abc import Collection, Sequence

from .._events.kinds import Note
from .._formats.values import as_object, as_text
from .sources import GAP, Source, call_source, typed

_LONGEST_LINE = 400
_MENTIONS = "\n(the rest mentions "


def shown(source: Source, number: int) -> str:
    line = source.lines[number]
    if len(line) <= _LONGEST_LINE or source.sort in ("typed", "stub"):
        return line
    return line[:_LONGEST_LINE] + GAP


def render(source: Source, kept: Collection[int] = (), mentions: Sequence[str] = ()) -> str:
    """The heading and some of the lines. Whatever is left out is marked."""

    def show(numbers: range) -> list[str]:
        if not kept:
            return [GAP] if any(source.lines[n].strip() for n in numbers) else []
        lines: list[str] = []
        for n in numbers:
            blank = not source.lines[n].strip()
            if n in kept and n in source.joins and n - 1 in kept:
                lines[-1] += source.lines[n]
            elif n in kept or (blank and n - 1 in kept and n + 1 in kept):
                lines.append(shown(source, n))
            elif not blank and lines[-1:] != [GAP]:
                lines.append(GAP)
        return lines

    if source.fields is not None:
        # As JSON, which is how the model made the call and how it would make it again.
        arguments = {
            name: "\n".join(show(item)) if isinstance(item, range) else item
            for name, item in source.fields.items()
        }
        text = f"{source.heading} {as_text(arguments)}"
    else:
        lines = show(range(len(source.lines)))
        if source.sort == "record":  # Each of its lines is complete in itself.
            lines = [line for line in lines if line != GAP]
        elif source.sort == "aside" and GAP in lines:
            lines = [*(line for line in lines if line != GAP), GAP]
        text = "\n".join([source.heading, *lines])
    return text + (f"{_MENTIONS}{', '.join(mentions)})" if mentions else "")


def note(source: Source, kept: Collection[int], mentions: Sequence[str]) -> Note:
    text = render(source, kept, mentions)
    return Note(
        event=source.event, step=source.step, sort=source.sort, text=text, subject=source.subject
    )


def reread(note: Note) -> Source:
    text, _, listed = note.text.partition(_MENTIONS)
    heading, *lines = text.split("\n")
    mentions = tuple(listed[:-1].split(", ")) if listed else ()
    source = Source(note.event, note.step, note.sort, heading, lines, note.subject)
    if note.sort == "call":
        heading, _, arguments = heading.partition(" {")
        source = call_source(source._replace(heading=heading), as_object("{" + arguments))
    source = typed(source) if note.sort == "typed" else source
    return source._replace(mentions=mentions)
