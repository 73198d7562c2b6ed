"""Changing the standing of what is already in the log: exclude, correct, rewind and fork."""

from typing import Any

from ..._base.errors import Conflict, InvalidInput
from ..._events.kinds import (
    Corrected,
    Excluded,
    Forked,
    Instructed,
    Noted,
    Provided,
    Record,
    Rewound,
    Said,
)
from ..._formats import answer, say
from ..._formats.speakers import with_speaker
from ..._state.lifetime import configured
from ..._state.state import State
from ..events import message_of
from ..journal import Batch, Journal


def _original(journal: Journal, seq: int) -> Record:
    """An event; or for a correction, the message that it corrects."""
    record = journal.fetch(seq)
    return journal.fetch(record.payload.event) if isinstance(record.payload, Corrected) else record


def exclude(batch: Batch, seq: int, why: str | None, reason: str = "excluded") -> list[Record]:
    record = _original(batch.journal, seq)
    if not isinstance(record.payload, Said | Instructed | Noted | Provided):
        raise InvalidInput(
            f"event {seq} is of kind {record.payload.kind!r}, which cannot be excluded"
        )
    earlier = batch.journal.standing(batch.start.head).exclusions.get(record.seq)
    return [earlier or batch.add(Excluded(event=record.seq, reason=reason, why=why))]


def correct(batch: Batch, seq: int, content: Any, why: str | None) -> list[Record]:
    record = _original(batch.journal, seq)
    said = record.payload
    if not isinstance(said, Said):
        raise InvalidInput(f"event {seq} is of kind {said.kind!r}; only a message can be corrected")
    standing = batch.journal.standing(batch.start.head)
    if standing.is_rewound(record.seq) and (tip := standing.lines.tip_of(record.seq)):
        standing = standing.at_tip(tip)  # The correction will apply when a list comes back to it.
    if (status := standing.status(record)) not in (None, "corrected"):
        raise InvalidInput(f"event {seq} was {status}, so there is nothing to correct")
    old = message_of(said)
    if old and said.role == "tool":
        message = answer(old.result.call_id or "", old.result.name, content)
    else:
        message = say(said.role, content)
        if not message.parts or (isinstance(content, str) and not content.strip()):
            raise InvalidInput(f"the correction of event {seq} is empty; exclude the event instead")
        message = with_speaker(message, old.speaker if old else None)
    message, earlier = batch.masker.message(message), standing.corrections.get(record.seq)
    if earlier and earlier.payload.content == message.items:
        return [earlier]
    new = Corrected(
        event=record.seq, role=said.role, format=message.format, items=message.items, why=why
    )
    return [batch.add(new)]


def rewind(batch: Batch, event: Rewound) -> Record:
    """Goes back, but what was excluded or corrected does not return, and the recipe stays."""
    batch.fetch(event.before)
    now = batch.state
    lasting = batch.standing.lasting(event.before - 1, event.before)
    record = batch.add(event)
    restate(batch, now, lasting)
    return record


def restate(batch: Batch, now: State, lasting: list[Record]) -> None:
    if now.configured != batch.state.configured:
        batch.add(configured(now))
    for name, declared in now.declared.items():
        if batch.state.declared.get(name) != declared:
            batch.add(declared)
    for record in lasting:
        batch.add(record.payload)


def fork(parent: Journal, child: Journal, at: int | None) -> None:
    log = parent.log
    child.inherit(parent)
    with log.database.writing(child.name):
        if log.head(child.name).id:
            raise Conflict(f"there is already a session {child.name!r}")
        head, now = parent.current()
        last = head.seq if at is None else parent.fetch(at).seq
        if last:
            log.copy(head.id, last, child.name, parent.clock())

        def build(batch: Batch) -> list[Record]:
            batch.add(Forked(parent=parent.name, at=last))
            restate(batch, now, parent.standing(head).lasting(last, last))
            return batch.records

        child.write(build)
