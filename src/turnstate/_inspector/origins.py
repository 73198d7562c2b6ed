"""The way from a request's blocks to their events, and from an event to what stood for it."""

import re
from collections import defaultdict

from .._events.kinds import Corrected, Rebuilt, Record
from .._formats.parts import Result, ToolCall
from .._session.events import message_of
from .._session.internals import held_by
from .._session.requests.request import Request
from .after_expiry import UnexpiredSession
from .body import BodyBlock, text_of

_NUMBER = re.compile(r"(?<![\w&])#([1-9][0-9]{0,11})\b")
_ENDS = 1_000
"""How many events are read at each end of a request. A page shows no blocks beyond them."""


def events_of(unexpired: UnexpiredSession, request: Request, blocks: list[BodyBlock]) -> list[int]:
    """The event behind each block, or 0 for one that has none or several."""
    held = held_by(request)
    records = unexpired.log.pick(unexpired.head.id, {*held[:_ENDS], *held[-_ENDS:]})
    known: dict[tuple[str, str], list[int]] = defaultdict(list)
    for seq, record in sorted(records.items()):
        message = message_of(record.payload)
        for part in message.parts if message else ():
            if isinstance(part, ToolCall) and part.id:
                known["call", part.id].append(seq)
            elif isinstance(part, Result) and part.call_id:
                known["result", part.call_id].append(seq)
            known["text", text_of(part)].append(seq)
    found = []
    for block in reversed(blocks):  # From the end, which is the part that is always read.
        # An id may have been rewritten for the provider, and a text may have been shortened.
        same = known[block.role, block.call or ""] or known["text", block.text]
        found.append(same.pop() if same and block.layer in ("instructions", "recent") else 0)
    return found[::-1]


def with_numbers(text: str, last: int) -> list[str | int]:
    """The text in pieces, with each #number up to `last` as an integer."""
    return [
        piece if n % 2 == 0 else int(piece) if int(piece) <= last else f"#{piece}"
        for n, piece in enumerate(_NUMBER.split(text))
    ]


def stand_in(
    unexpired: UnexpiredSession, request: Request, record: Record, blocks: list[BodyBlock]
) -> tuple[int, str] | None:
    """The index of the block that has what is left of an event, and that text."""
    why = request.explain(record.seq)
    seq = record.payload.event if isinstance(record.payload, Corrected) else record.seq
    if why.reason == "digest":
        rebuilds = unexpired.log.backwards(unexpired.head.id, [Rebuilt.kind], request.id)
        for later in rebuilds:
            assert isinstance(later.payload, Rebuilt)
            if later.seq < seq:
                break
            for note in later.payload.notes:
                if note.text and seq in note.events:
                    for index, block in enumerate(blocks):
                        if block.layer == "carried" and note.text in block.text:
                            return index, note.text
    if layer := {"digest": "carried", "summarised": "summary", "found": "search"}.get(why.reason):
        for index, block in enumerate(blocks):
            lines = block.text.splitlines()[1:] if block.layer == layer else []
            if citing := [line for line in lines if seq in with_numbers(line, seq)]:
                return index, "\n".join(citing)
    elif why.sent and not why.whole:
        events = events_of(unexpired, request, blocks)
        if own := [index for index, event in enumerate(events) if event == record.seq]:
            return own[0], "\n".join(blocks[index].text for index in own)
    return None
