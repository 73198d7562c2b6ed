"""A user's message and its reply: finding the reply, and taking it back."""

from ..._base.errors import InvalidInput, NotFound
from ..._events.kinds import AssistantSaid, Record, Rewound, Tombstone, UserSaid
from ..events import Event, Reply
from ..journal import Batch, Journal
from . import amend
from .reading import UNSEEN


def _kind(record: Record) -> str:
    """A redacted message still marks where a turn began or ended."""
    return record.payload.was if isinstance(record.payload, Tombstone) else record.payload.kind


def _is_question(record: Record) -> bool:
    recap = isinstance(record.payload, UserSaid) and record.payload.recap
    return _kind(record) == UserSaid.kind and not recap


def regenerate(batch: Batch, why: str | None) -> list[Record]:
    head, standing = batch.start.head, batch.standing
    for record in batch.journal.log.backwards(head.id, [UserSaid.kind, Tombstone.kind], head.seq):
        if not _is_question(record) or (status := standing.status(record)) in UNSEEN:
            continue
        if isinstance(record.payload, Tombstone):
            status = record.payload.reason
        if status not in (None, "corrected", "abandoned"):
            raise NotFound(
                f"the latest user message, event {record.seq}, is {status}, "
                "so a model cannot answer it again"
            )
        if record.seq == head.seq:
            return []
        return [amend.rewind(batch, Rewound(before=record.seq + 1, why=why))]
    raise NotFound(f"session {batch.journal.name!r} has no user message to answer again")


def reply_to(journal: Journal, seq: int) -> Reply | None:
    question = journal.fetch(seq)
    if _kind(question) != UserSaid.kind:
        raise InvalidInput(f"event {seq} is of kind {_kind(question)!r}, not a user message")
    head = journal.log.head(journal.name)
    standing = journal.standing(head)
    if standing.is_rewound(seq):
        return None
    last = None
    for record in journal.log.read(head.id, seq + 1, head.seq):
        if standing.status(record) in UNSEEN:
            continue
        # A message that is sent while tools run does not end the turn.
        if last and _is_question(record) and not Event(last).calls:
            break
        # A reply to a request that was made before the message has not seen it.
        request = record.payload.request if isinstance(record.payload, AssistantSaid) else None
        if _kind(record) == AssistantSaid.kind and (request is None or request > seq):
            last = record
    if last is None or isinstance(last.payload, Tombstone):
        return None
    reply = Reply(last, standing.status(last), standing.wording(last))
    return None if reply.interrupted or reply.calls else reply
