"""Following a list of messages that the caller keeps."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice, takewhile

from msgspec.structs import replace

from ..._events.fingerprints import block_name
from ..._events.kinds import (
    SAID,
    AssistantSaid,
    Corrected,
    Excluded,
    Instructed,
    Record,
    Rewound,
    Tombstone,
    ToolSaid,
)
from ..._formats import read
from ..._formats.parts import Message, ToolCall
from ..._formats.paths import put
from ..._state.alignment import Alignment, Logged, align, align_edited, canonical, look
from ..._state.messages import call_for
from ..._state.state import State
from ..events import message_of
from ..journal import Batch
from .amend import rewind
from .intake import append, is_stated, opening_of
from .recalling import stand_in_look
from .redacted import Marks

_KINDS = [Tombstone.kind, *(kind.kind for kind in SAID.values())]

Amendments = dict[Hashable, Excluded | Corrected]


def sync(batch: Batch, messages: list[Message]) -> list[Record]:
    first = len(batch.records)
    messages = [batch.masker.message(message) for message in messages]
    opening = _instructions(batch.state, messages)
    rest = messages[len(opening) :]
    marks = Marks(batch.journal.log, rest)
    known, undone = _align(batch, rest, marks)
    redacted: dict[Hashable, Tombstone] = {}
    amended: Amendments = {}
    if undone is not None:
        redacted = _redacted_since(batch, undone, marks)
        amended = go_back(batch, undone, "the caller's list was edited")
    # With no system message at all, the list was trimmed or leaves instructions to `instruct`.
    if opening:
        _restate(batch, opening)
    calls = {call.id: call for message in rest[:known] for call in message.calls}
    for message in rest[known:]:
        seen = look(message)
        if seen is None and not _is_new(batch.state, message):
            continue
        if gone := redacted.get(seen):
            batch.add(gone)
            continue
        if message.role == "assistant":
            _retire_interrupted(batch)
        elif message.role == "tool" and (call := calls.get(message.result.call_id)):
            message = _answering(batch.state, message, call)
        record = append(batch, message)
        if amendment := amended.get(seen):
            batch.add(replace(amendment, event=record.seq))
    if rest and rest[-1].role != "assistant":
        # A retry. Sent again, the broken reply would be continued, and the caller get only its end.
        _retire_interrupted(batch)
    return batch.records[first:]


def _instructions(state: State, messages: list[Message]) -> list[Message]:
    """The opening system messages, but for any that only trimming has brought to the front."""
    opening = opening_of(messages)
    said_later = {look(step.said[0].original) for step in state.steps if step.role == "system"}
    while opening and look(opening[-1]) in said_later and not is_stated(state, opening[-1]):
        opening.pop()
    return opening


def go_back(batch: Batch, before: int, why: str) -> Amendments:
    """Rewinds the messages alone. Returns what must be done again to those that the list keeps."""
    journal, was = batch.journal, batch.state.instructions
    standing = journal.standing(batch.start.head)
    amended: Amendments = {}
    for record in standing.live(journal.records(before)):
        if standing.status(record) and (message := message_of(record.payload)):
            made = standing.exclusions.get(record.seq) or standing.corrections.get(record.seq)
            amendment = made.payload if made else Excluded(event=0, reason="withheld")
            assert isinstance(amendment, Excluded | Corrected)
            amended[look(message)] = amendment
    rewind(batch, Rewound(before=before, why=why))
    for name in [name for name in batch.state.instructions if name not in was]:
        batch.add(Instructed(name=name, items=[]))
    for block in was.values():
        if block.entry.seq >= before:
            batch.add(batch.fetch(block.entry.seq).payload)
    return amended


def _redacted_since(batch: Batch, first: int, marks: Marks) -> dict[Hashable, Tombstone]:
    """The redacted messages from where the list parts from the log. It may still have them."""
    parted = takewhile(lambda item: item.seq >= first or item.optional, _logged(batch, marks))
    found: dict[Hashable, Tombstone] = {}
    for item in parted:
        if item.optional and isinstance(gone := batch.journal.fetch(item.seq).payload, Tombstone):
            found = dict.fromkeys(item.looks, gone) | found
    found.pop(stand_in_look(batch), None)  # It is the same for every recalled result.
    return found


def _is_new(state: State, message: Message) -> bool:
    """For a message that says nothing, such as reasoning alone, which alignment passes over."""
    latest = state.steps[-1].said if state.steps else ()
    return bool(message.parts) and all(e.original.items != message.items for e in latest)


def _retire_interrupted(batch: Batch) -> None:
    last = batch.state.steps[-1].entries[-1] if batch.state.steps else None
    if last and last.interrupted:
        batch.add(Excluded(event=last.seq, reason="replaced", why="it was interrupted"))


def _answering(state: State, message: Message, call: ToolCall) -> Message:
    """A result for a call that the log has under another id gets the log's id."""
    result = message.result
    if call_for(state, result.call_id, result.name) or not result.id_at:
        return message
    wanted = call.name, canonical(call.arguments)
    for waiting in state.open.values():
        if (waiting.call.name, canonical(waiting.call.arguments)) == wanted:
            items = put(message.items, result.id_at, waiting.id)
            return read(message.format, "tool", items, message.joined)
    return message


def _restate(batch: Batch, opening: list[Message]) -> None:
    """Makes the blocks that came from system messages those of `opening`."""
    blocks = batch.state.instructions
    names = [block_name(n) for n in range(1, len(blocks) + len(opening) + 1)]
    skip = {look(block.entry.original) for name, block in blocks.items() if name not in names}
    if not all(is_stated(batch.state, message) for message in opening):
        for seq in batch.journal.standing(batch.start.head).exclusions:
            excluded = batch.journal.fetch(seq).payload
            if isinstance(excluded, Instructed) and (message := message_of(excluded)):
                skip.add(look(message))
    wanted = [m for m in opening if look(m) is not None and look(m) not in skip]
    for index, name in enumerate(names):
        if index >= len(wanted):
            if name in blocks:
                batch.add(Instructed(name=name, items=[]))
        elif name not in blocks or look(blocks[name].entry.original) != look(wanted[index]):
            batch.add(Instructed(name=name, format=wanted[index].format, items=wanted[index].items))


def _align(batch: Batch, messages: Sequence[Message], marks: Marks) -> Alignment:
    given = [look(message) for message in messages]
    if all(item is None for item in given):
        return Alignment(0)
    # Most often the list ends near where the log does, and the older log need not be read.
    newest_first = _logged(batch, marks)
    logged = list(islice(newest_first, len(given) + 16))[::-1]
    found = align(logged, given)
    if found is None or found.rewind is not None:
        logged = [*reversed(list(newest_first)), *logged]
        found = align(logged, given)
    return found or align_edited(logged, given)


def _logged(batch: Batch, marks: Marks) -> Iterator[Logged]:
    journal, head = batch.journal, batch.start.head
    standing, stand_in = journal.standing(head), stand_in_look(batch)
    for record in journal.log.backwards(head.id, _KINDS, head.seq):
        payload, status = record.payload, standing.status(record)
        if status == "rewound":
            continue
        kind = payload.was if isinstance(payload, Tombstone) else payload.kind
        also = (stand_in,) if kind == ToolSaid.kind else ()
        if isinstance(payload, Tombstone) and payload.mark:
            yield Logged(record.seq, (*map(look, marks.matching(payload)), *also), optional=True)
        versions = (record, standing.corrections.get(record.seq))
        forms = (message_of(version.payload) for version in versions if version)
        looks = tuple(seen for form in forms if form and (seen := look(form)) is not None)
        looks += also if looks else ()
        optional = (
            status not in (None, "corrected")
            or (isinstance(payload, AssistantSaid) and payload.interrupted)
            or (isinstance(payload, ToolSaid) and payload.repair is not None)
        )
        if looks:
            yield Logged(record.seq, looks, optional)
