"""Taking in messages that the caller already has: `add` and `sync`."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from .._events.data import plain
from .._events.kinds import SAID, AssistantSaid, Instructed, Record, Rewound, Said, ToolSaid
from .._formats import check_format, detect, split
from .._formats.parts import Message
from .._workset.align import Alignment, Logged, align, align_edited, look
from .._workset.state import State
from .amend import rewind
from .events import message_of
from .journal import Batch

_KINDS = [said.kind for said in SAID.values()]


def read_messages(messages: Any, format: str | None) -> list[Message]:
    data = plain(list(messages) if isinstance(messages, Iterator) else messages, "messages")
    if format is None:
        format = detect(data)
    check_format(format)
    return split(format, data)


def said(message: Message) -> Said:
    return SAID[message.role](format=message.format, items=message.items, joined=message.joined)


def _opening(messages: list[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.role == "system", messages))


def _block_name(number: int) -> str:
    return "system" if number == 1 else f"system-{number}"


def _stated(state: State, message: Message) -> bool:
    wanted = look(message)
    return any(look(block.entry.original) == wanted for block in state.instructions.values())


def add(batch: Batch, messages: list[Message]) -> list[Record]:
    """System messages are instructions before the conversation starts, and messages after."""
    opening = _opening(messages)
    started = bool(batch.state.steps)
    new = [message for message in opening if not _stated(batch.state, message)]
    for message in new:
        if started:
            batch.add(said(message))
            continue
        number = 1
        while _block_name(number) in batch.state.instructions:
            number += 1
        batch.add(Instructed(name=_block_name(number), format=message.format, items=message.items))
    for message in messages[len(opening) :]:
        batch.add(said(message))
    return batch.records


def sync(batch: Batch, messages: list[Message]) -> list[Record]:
    opening = _opening(messages)
    rest = messages[len(opening) :]
    known, undone = _align(batch, rest) if rest else Alignment(0)
    if undone is not None:
        rewind(batch, Rewound(before=undone, why="the caller's list was edited"))
    # With no system message at all, the list was trimmed or leaves instructions to `instruct`.
    if opening:
        _restate(batch, opening)
    for message in rest[known:]:
        if look(message) is not None or _is_new(batch.state, message):
            batch.add(said(message))
    return batch.records


def _is_new(state: State, message: Message) -> bool:
    """For a message that says nothing, such as reasoning alone, which alignment passes over."""
    latest = state.steps[-1].said if state.steps else ()
    return bool(message.parts) and all(e.original.items != message.items for e in latest)


def _restate(batch: Batch, opening: list[Message]) -> None:
    """Makes the blocks that came from system messages those of `opening`."""
    blocks = batch.state.instructions
    names = [_block_name(n) for n in range(1, len(blocks) + len(opening) + 1)]
    own = {look(block.entry.original) for name, block in blocks.items() if name not in names}
    wanted = [m for m in opening if look(m) is not None and look(m) not in own]
    for index, name in enumerate(names):
        if index >= len(wanted):
            if name in blocks:
                batch.add(Instructed(name=name, items=[]))
        elif name not in blocks or look(blocks[name].entry.original) != look(wanted[index]):
            batch.add(Instructed(name=name, format=wanted[index].format, items=wanted[index].items))


def _align(batch: Batch, messages: Sequence[Message]) -> Alignment:
    given = [look(message) for message in messages]
    if all(item is None for item in given):
        return Alignment(0)
    # Most often the list ends near where the log does, and the older log need not be read.
    newest_first = _logged(batch)
    logged = list(islice(newest_first, len(given) + 16))[::-1]
    found = align(logged, given)
    if found is None or found.rewind is not None:
        logged = [*reversed(list(newest_first)), *logged]
        found = align(logged, given)
    return found or align_edited(logged, given)


def _logged(batch: Batch) -> Iterator[Logged]:
    journal, head = batch.journal, batch.start.head
    standing = journal.standing(head)
    for record in journal.log.backwards(head.id, _KINDS, head.seq):
        payload, status = record.payload, standing.status(record)
        if status == "rewound":
            continue
        versions = (record, standing.corrections.get(record.seq))
        forms = (message_of(version.payload) for version in versions if version)
        looks = tuple(seen for form in forms if form and (seen := look(form)) is not None)
        optional = (
            status in ("excluded", "withheld")
            or (isinstance(payload, AssistantSaid) and payload.interrupted)
            or (isinstance(payload, ToolSaid) and payload.repair is not None)
        )
        if looks:
            yield Logged(record.seq, looks, optional)
