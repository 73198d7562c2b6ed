"""Giving a model a message back, in pages that the next request has room for."""

import re
from bisect import bisect_right
from collections.abc import Hashable
from typing import Any, NamedTuple

from ..._assembly.offered import RECALL_TOOL
from ..._base.errors import InvalidInput, NotFound
from ..._events.kinds import ToolSaid
from ..._formats import answer
from ..._formats.media import WEB_IMAGES, address
from ..._formats.parts import Media, Message
from ..._formats.speakers import escaped, speaker_label
from ..._formats.values import as_object
from ..._state.likeness import look
from ..._state.messages import call_for
from ..._state.state import State
from ..._state.steps import OpenCall
from ..._tokens.meter import Meter
from ..journal import Batch, Journal
from ..requests.curation import room_for_results
from .reading import Recalled, recall

STAND_IN = "turnstate gives the model this result from its log."
"""What the recall tool returns inside a framework. The log puts the real result in its place, so
the framework's history holds no copy that would outlast the original."""

_PAGE_CHARS = 20_000
_PAGE_IMAGES = 4
_SHARE = 1 / 3
"""Of the free room. Pages of this size stay whole even when a result beside them has to be cut."""
_USEFUL = 300
_FRAMING = 12
_GO_ON = "\n[{left:,} more characters; go on from offset {end}]"
_TOO_LARGE = "\n[The request has no room for this image.]"


class Page(NamedTuple):
    text: str
    images: list[Media]
    end: int


def whole_number(value: Any) -> Any:
    """Models write 2 as "2" and as 2.0 too."""
    found = re.fullmatch(r"(\d{1,18})(?:\.0)?", str(value))
    return int(found[1]) if found else value


def share(journal: Journal, state: State) -> tuple[int, Meter]:
    """The tokens for each result that brings something back in the newest step."""
    free, meter = room_for_results(journal, state)
    calls = [c for step in state.steps[-1:] for entry in step.said for c in entry.message.calls]
    many = max(sum(call.name.endswith((RECALL_TOOL, "memory_search")) for call in calls), 1)
    return int(max(free * _SHARE / many, min(2 * free * _SHARE / many, _USEFUL))) - _FRAMING, meter


def page(found: Recalled, start: int, tokens: int, meter: Meter, go_on: str = _GO_ON) -> Page:
    """As much from `start` as fits in `tokens`, and always something."""
    text = found.text
    if start and start >= len(text):
        raise InvalidInput(f"offset {start} is past the end; there are {len(text):,} characters")
    ahead = [(at, media) for at, media in found.media if at >= start and _can_be_shown(media)]

    def up_to(end: int) -> Page:
        more = go_on.format(left=len(text) - end, end=end) if end < len(text) else ""
        return Page(text[start:end] + more, [media for at, media in ahead if at < end], end)

    def size(end: int) -> int:
        made = up_to(end)
        return meter.text(made.text) + sum(meter.part(image) + _FRAMING for image in made.images)

    last = min(len(text), start + _PAGE_CHARS, *(at for at, _ in ahead[_PAGE_IMAGES:]))
    if size(last) <= tokens:
        return up_to(last)
    end = start + bisect_right(range(start + 1, last), tokens, key=size)
    if ahead and ahead[0][0] == start:  # An image's page has all of the line that names it.
        line = min(len(text), text.index("]", start) + 1)
        if end == start:
            made = up_to(line)
            return Page(text[start:line] + _TOO_LARGE + made.text[line - start :], [], line)
        end = max(end, line)
    return up_to(max(end, min(start + 1, last)))


def _can_be_shown(media: Media) -> bool:
    """A provider's file id means nothing to another provider, so those are only named."""
    inline = media.data is not None and media.mime in WEB_IMAGES
    return media.kind == "image" and (inline or (media.url or "").startswith("http"))


def recalled(batch: Batch, arguments: dict[str, Any]) -> tuple[str | list[Any], list[int]]:
    """The content of the recall tool's result, and the event that it repeats."""
    start = whole_number(arguments.get("offset") or 0)
    if type(start) is not int or start < 0:
        raise InvalidInput("offset must be a number of characters")
    found = recall(batch.journal, str(whole_number(arguments.get("handle"))))
    tokens, meter = share(batch.journal, batch.state)
    spoken = found.message.role != "tool"
    label = speaker_label(found.message) if spoken else ""
    text, images, _ = page(found, start, tokens - meter.text(label), meter)
    text = label + escaped(text) if spoken else text
    blocks = [{"type": "image_url", "image_url": {"url": address(image)}} for image in images]
    content = [{"type": "text", "text": text}, *blocks] if blocks else text or "(nothing)"
    return content, [found.seq]


def stand_in_look(batch: Batch) -> Hashable:
    return look(answer(None, None, batch.masker.text(STAND_IN)))


def in_place_of(batch: Batch, message: Message) -> ToolSaid | None:
    """The real result, if `message` only stands in for it."""
    if message.role != "tool":
        return None
    call = call_for(batch.state, message.result.call_id, message.result.name)
    if call is None or call.call.name != RECALL_TOOL or look(message) != stand_in_look(batch):
        return None
    return result_of(batch, call, call.event > batch.start.head.seq)


def result_of(batch: Batch, call: OpenCall, renumbered: bool = False) -> ToolSaid:
    """The recall tool's result, which is an error if the model asked for what it cannot have."""
    try:
        if renumbered:
            # The history was edited or comes from elsewhere, and its messages have new numbers.
            raise NotFound("this result is no longer available")
        content, sources = recalled(batch, as_object(call.call.arguments))
    except (InvalidInput, NotFound) as error:
        return ToolSaid(items=answer(call.id, None, f"Error: {error}", True).items)
    return ToolSaid(items=answer(call.id, None, content).items, sources=sources)
