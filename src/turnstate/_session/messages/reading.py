"""Views of the whole log: the timeline, a transcript, and the content behind a handle."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..._assembly.assemble import repairs
from ..._assembly.layout import Layout, lay_out
from ..._base.data import dumps, loads
from ..._base.errors import InvalidInput, NotFound
from ..._events.kinds import (
    AssistantSaid,
    Corrected,
    Excluded,
    Expired,
    Record,
    Revised,
    Said,
    ToolSaid,
    UserSaid,
    Wire,
)
from ..._formats import check_format, encode
from ..._formats.media import address, describe, text_of
from ..._formats.parts import Draft, Media, Message, Text, Turn
from ..._state import delimit
from ..._state.fold import apply
from ..._state.standing import Standing
from ..._state.state import State
from ..events import Event, event
from ..inputs import EventRef, number_of
from ..journal import Journal

_HANDLE = re.compile(r"\s*(?:recall\s+)?#?(\d{1,18})\s*")


def timeline(journal: Journal, audience: str) -> list[Event]:
    if audience not in ("user", "operator"):
        raise InvalidInput(f"audience must be 'user' or 'operator', not {audience!r}")
    head = journal.log.head(journal.name)
    standing = journal.standing(head)
    records = journal.log.read(head.id, 1, head.seq)
    if audience == "operator":
        return [event(record, shown_status(record, standing)) for record in records]
    return list(seen_by_person(records, standing))


def shown_status(record: Record, standing: Standing) -> str | None:
    """A side call was never part of the conversation, so it was not rewound."""
    status = standing.status(record)
    return "side" if status == "rewound" and standing.lines.is_side(record.seq) else status


def _is_recap(record: Record) -> bool:
    return isinstance(record.payload, Said) and record.payload.recap


def seen_by_person(records: Iterable[Record], standing: Standing) -> Iterator[Event]:
    for record in records:
        status = standing.status(record)
        said = isinstance(record.payload, UserSaid | AssistantSaid) and not _is_recap(record)
        if said and status not in UNSEEN:
            item = event(record, status, standing.wording(record))
            parts = item._message.parts if item._message else ()
            if item.text.strip() or any(isinstance(part, Media) for part in parts):
                yield item


UNSEEN = ("rewound", "withheld", "replaced", "dropped")


def transcript(journal: Journal, format: str) -> dict[str, Any]:
    check_format(format)
    head = journal.current().head
    state = State()
    fold_messages(state, journal.standing(head).live(journal.log.read(head.id, 1, head.seq)))
    layout = as_transcript(state)
    return written(format, [entry.turn for entry in layout.system], layout.turns)


def fold_messages(state: State, records: Iterable[Record]) -> None:
    """Applies what was said and taken back, and nothing that was done to save room."""
    for record in records:
        # What a caller blanked or summed up to save room is all here.
        blanked = isinstance(record.payload, Revised) and record.payload.role == "tool"
        shortens = blanked or _is_recap(record)
        if isinstance(record.payload, Wire | Excluded | Expired) and not shortens:
            apply(state, record)


def as_transcript(said: State) -> Layout:
    state = said.clone()
    # Calls at the very end are still waiting for their results, and are left so.
    last = state.steps[-1] if state.steps else None
    waiting = {e.seq for e in last.said} if last and not last.results else set()
    for repair in repairs(state):
        if repair.repair not in waiting:
            apply(state, Record(state.seq + 1, 0, repair))
    return lay_out(state)


def written(format: str, system: list[Turn], turns: list[Turn]) -> dict[str, Any]:
    body = encode(Draft(format=format, model="", system=system, turns=turns, open=True)).body
    copy: dict[str, Any] = loads(dumps(body))
    return {key: value for key, value in copy.items() if key not in ("model", "max_tokens")}


def in_force(journal: Journal, seq: int) -> tuple[int, Message]:
    """A message as it now stands, with its corrections and strikes; and its first event."""
    standing, record = journal.standing(journal.current().head), journal.fetch(seq)
    if isinstance(record.payload, Corrected) and not standing.is_rewound(seq):
        return in_force(journal, record.payload.event)
    if (status := standing.status(record)) not in (None, "corrected"):
        raise NotFound(f"event {seq} was {status}, so it cannot be recalled or used as a source")
    if isinstance(record.payload, ToolSaid) and record.payload.sources:
        return in_force(journal, record.payload.sources[0])
    message = standing.message(record)
    if message is None:
        raise NotFound(f"event {seq} is of kind {record.payload.kind!r}, not a message")
    return seq, message


class Recalled(NamedTuple):
    seq: int
    text: str
    """With a line in the place of each image or file."""
    media: list[tuple[int, Media]]
    """Those images and files, each with the place in `text` where its line starts."""
    message: Message


def recall(journal: Journal, handle: str | EventRef) -> Recalled:
    if not isinstance(handle, str):
        seq = number_of(handle)
    elif match := _HANDLE.fullmatch(handle):
        seq = int(match[1])
    else:
        raise NotFound(f"{handle!r:.60} is not a handle; they look like '#12'")
    seq, message = in_force(journal, seq)
    lines: list[str] = []
    media: list[tuple[int, Media]] = []
    for part in message.content:
        if isinstance(part, Text) and part.text:
            lines.append(part.text)
        elif isinstance(part, Media):
            media.append((sum(map(len, lines)) + len(lines), part))
            lines.append(f"[attachment {len(media)} of {delimit.handle(seq)}: {describe(part)}]")
            lines += filter(None, [text_of(part)])
    calls = [f"{call.name}({call.arguments})" for call in message.calls]
    return Recalled(seq, "\n".join([*lines, *calls]), media, message)


def media_of(journal: Journal, handle: str | EventRef) -> list[str]:
    return [
        address(media) or media.file_id or f"data:application/octet-stream;base64,{media.data}"
        for _, media in recall(journal, handle).media
    ]
