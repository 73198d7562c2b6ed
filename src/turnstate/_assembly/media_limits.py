"""Keeping a request within the provider's limits on images and on bytes.

These are not limits on tokens, so they hold with no budget too. Old images and attachments leave,
oldest first, until half of what the provider allows is free: each cut loses the cache.
"""

from typing import Any, NamedTuple

from .._base.data import dumps
from .._base.errors import CannotCarry
from .._events.kinds import Stub
from .._formats import send_rules, sent_parts
from .._formats.generated import DRAWN
from .._formats.images import image_size
from .._formats.models import MediaLimits
from .._formats.parts import Media, Opaque, Part, Result, Text
from .._formats.sendable import label
from .._state.delimit import handle
from .._state.state import State
from .._state.steps import Entry
from .._tokens.embedded import contents
from .layout import lay_out

WHY = "the request was near the provider's limit on images or bytes"
_CARRIERS = frozenset((Media, Opaque))
_FULL = 0.95
"""Of the bytes. The rest is for the format's framing, and for hits that are yet to be added."""


class _Load(NamedTuple):
    """The media of one message."""

    entry: Entry
    images: list[Media]
    size: int


class MediaRoom:
    """The media in a state, weighed against what one model's provider takes."""

    def __init__(self, state: State, format: str, model: str) -> None:
        self._state, self._format = state, format
        self._limits = send_rules(format).media_limits(model)
        entries = (entry for step in state.steps for entry in step.entries) if self._limits else ()
        loads = (_load(entry, format, model) for entry in entries)
        self._loads = [load for load in loads if load]
        self.has_any = bool(self._loads)

    def stubs(self, besides: Any) -> list[Stub]:
        """What must leave. `besides` is what the request holds apart from its messages."""
        limits, loads = self._limits, self._loads
        if not limits or not loads:
            return []
        layout = lay_out(self._state)
        sent = [entry.message.items for entry in (*layout.system, *layout.entries)]
        size = sum(load.size for load in loads)
        room = _FULL * limits.size - (len(dumps([besides, sent])) - size)
        count = sum(len(load.images) for load in loads)
        last_large = _last_large(loads, limits) if count > limits.few else -1

        def most_images(first: int) -> int:
            return limits.few if last_large >= first else limits.images

        crowded, heavy = count > most_images(0), size > room
        steps = reversed(self._state.steps)
        spoke = next((step.said[-1].seq for step in steps if step.role == "assistant"), 0)
        stubs = []
        for index, load in enumerate(loads):
            relieves = (crowded and load.images and count > most_images(index) // 2) or (
                heavy and load.size and size > room / 2
            )
            if relieves and load.entry.seq <= spoke:
                stubs.append(Stub(event=load.entry.seq, why="media", text=_noted(load.entry)))
                count, size = count - len(load.images), size - load.size
        return stubs

    def check(self, body: dict[str, Any]) -> None:
        """Refuses a request that is too large even so. The writer checks the number of images."""
        if not self._limits or not any(load.size for load in self._loads):
            return
        if (size := len(dumps(body))) > self._limits.size:
            largest = max(self._loads, key=lambda load: load.size)
            seq = largest.entry.seq
            raise CannotCarry(
                f"the request is {size:,} bytes, and the format {self._format!r} takes"
                f" {self._limits.size:,}. Images and files that the model has not yet seen are"
                f" never left out, and those of event {seq} take {largest.size:,} bytes. Take the"
                f" event out with chat.exclude({seq}), or give it smaller ones with"
                f" chat.correct({seq}, ...)"
            )


def _load(entry: Entry, format: str, model: str) -> _Load | None:
    if _CARRIERS.isdisjoint(map(type, entry.message.content)):
        return None
    sent = sent_parts(entry.turn, format, model)
    parts = (inner for part in sent for inner in (part.parts if type(part) is Result else (part,)))
    media = [found for part in parts for found in _media_in(part)]
    if not media:
        return None
    images = [part for part in media if part.kind == "image"]
    return _Load(entry, images, sum(len(part.data or "") for part in media))


def _media_in(part: Part) -> list[Media]:
    if type(part) is Opaque and part.name == DRAWN:
        return contents(part).media
    return [part] if type(part) is Media else []


def _last_large(loads: list[_Load], limits: MediaLimits) -> int:
    """The index of the newest message with an image that is only allowed among few, or -1."""
    if side := limits.side_if_many:
        for index in reversed(range(len(loads))):
            if any(max(image_size(image)) > side for image in loads[index].images):
                return index
    return -1


def _noted(entry: Entry) -> str:
    """The message's text, with a note in the place of each thing that leaves."""
    lines = []
    for part in entry.message.content:
        if isinstance(part, Text):
            lines.append(part.text)
        elif _media_in(part) or (type(part) is Opaque and entry.message.role != "assistant"):
            lines.append(f"[{label(part)} of {handle(entry.seq)} left out]")
    return "\n".join(lines)
