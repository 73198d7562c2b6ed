"""The digest: notes on the steps that have left, in their place in the conversation."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from .._events.kinds import Note
from .delimit import delimited
from .steps import Entry

_POSING = re.compile(r"(?<=[\n\r\v\f\x85\u2028\u2029])(?=[^\S\n]{0,40}#\d+\s)")
"""A line within a note that looks like the start of another."""
ABOUT = "excerpts of earlier steps"


class Page(Struct, frozen=True):
    """Notes that are sent as one message."""

    position: int
    notes: tuple[Note, ...]
    by: int
    entry: Entry


def page(position: int, notes: Sequence[Note], by: int) -> Page:
    text = "\n".join(
        _POSING.sub("> ", n.text) if n.text.find("#", 1) > 0 else n.text for n in notes
    )
    return Page(position, tuple(notes), by, delimited("digest", ABOUT, text))


def pointing(made: Page, first: int) -> Page:
    """Lets stored requests point to its notes, which start at string `first` of its event."""
    whole = made.entry.message.text
    opening, _, rest = whole.partition("\n")
    body, _, closing = rest.rpartition("\n")
    if body != "\n".join(note.text for note in made.notes):
        return made  # Something in it had to be escaped.
    name = f"\n{opening}\n@{made.by}.{first}-{first + len(made.notes) - 1}\n{closing}"
    return replace(made, entry=replace(made.entry, shared={whole: name}))


def paginate(notes: Sequence[Note], steps: Sequence[int], by: int) -> list[Page]:
    """A page for each stretch between the steps that stay, so that order is kept."""
    stretches = (list(g) for _, g in groupby(notes, lambda note: bisect_left(steps, note.step)))
    return [page(stretch[0].step, stretch, by) for stretch in stretches]
