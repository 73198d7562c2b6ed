"""Taking in messages that the caller already has: reading them, and `add`."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from ..._base.data import plain
from ..._events.fingerprints import block_name
from ..._events.kinds import SAID, Instructed, Record, Said
from ..._formats import check_format, detect, split
from ..._formats.parts import Message
from ..._state.likeness import look
from ..._state.state import State
from ..journal import Batch
from .recalling import in_place_of

_OUR_BLOCKS = re.compile(r"system(-\d{1,4})?|role|agent")
"""Names that turnstate gives to blocks itself, which no pattern or detector may change."""


def read_messages(messages: Any, format: str | None) -> list[Message]:
    data = plain(list(messages) if isinstance(messages, Iterator) else messages, "messages")
    if format is None:
        format = detect(data)
    check_format(format)
    return split(format, data)


def said(message: Message) -> Said:
    return SAID[message.role](format=message.format, items=message.items, joined=message.joined)


def append(batch: Batch, message: Message) -> Record:
    """Logs a message that is already masked."""
    real = in_place_of(batch, message)
    return batch.add(real) if real else batch.add(said(message), masked=True)


def opening_of(messages: list[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.role == "system", messages))


def is_stated(state: State, message: Message) -> bool:
    wanted = look(message)
    return any(look(block.entry.original) == wanted for block in state.instructions.values())


def add(batch: Batch, messages: list[Message]) -> list[Record]:
    """System messages are instructions before the conversation starts, and messages after."""
    first = len(batch.records)
    messages = [batch.masker.message(message) for message in messages]
    opening = opening_of(messages)
    started = bool(batch.state.steps)
    new = [message for message in opening if not is_stated(batch.state, message)]
    for message in new:
        if started:
            batch.add(said(message))
            continue
        number = 1
        while block_name(number) in batch.state.instructions:
            number += 1
        batch.add(Instructed(name=block_name(number), format=message.format, items=message.items))
    for message in messages[len(opening) :]:
        append(batch, message)
    return batch.records[first:]


def instruct(batch: Batch, new: Instructed, *, default: bool) -> list[Record]:
    """The event that is in force for the block afterwards, if there is one."""
    if not _OUR_BLOCKS.fullmatch(new.name):
        stored = {name for sort, name in batch.state.ever_set if sort == "instructions"}
        new = replace(new, name=batch.masker.name(new.name, {*stored, *batch.state.instructions}))
    new, old = batch.masked(new), batch.state.instructions.get(new.name)
    now = (old.entry.original.items, batch.masker.value(old.version)) if old else ([], new.version)
    set_before = ("instructions", new.name) in batch.state.ever_set
    if now == (new.items, new.version) or (default and set_before):
        return [batch.fetch(old.entry.seq)] if old else []
    return [batch.add(new)]
