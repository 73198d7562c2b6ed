"""Logging what came of a request: a response or an error."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..._base.data import plain
from ..._base.errors import Conflict, Erased, InvalidInput, NotFound
from ..._events.fingerprints import Intent, failure_intent, reply_intent
from ..._events.kinds import AssistantSaid, Excluded, Failed, Record, Refusal, Requested
from ..._formats.parts import Outcome
from ..._formats.replies import decode, describe, overflow
from ..events import Reply
from ..inputs import EventRef, Time, number_of
from ..journal import Batch, Journal
from ..messages.branches import BACK, resume
from ..messages.unseen import Unseen
from .request import Request


class Sent(NamedTuple):
    seq: int
    request: Requested


def identify(journal: Journal, request: EventRef) -> Sent:
    """A request of this session."""
    if isinstance(request, Request):
        if not request.id:
            raise InvalidInput("a preview is not in the log; send chat.request(...) instead")
        if request._journal.name != journal.name:
            owner = request._journal.name
            raise InvalidInput(f"request {request.id} is from session {owner!r}, not this one")
        sent = Sent(request.id, request._logged)
    else:
        if not isinstance(getattr(request, "seq", request), int):
            raise InvalidInput(
                "the first argument must be the request that chat.request returned, or its id, "
                f"not {type(request).__name__}"
            )
        record = journal.fetch(number_of(request))
        if not isinstance(record.payload, Requested):
            raise NotFound(f"event {record.seq} is of kind {record.payload.kind!r}, not a request")
        sent = Sent(record.seq, record.payload)
    if sent.request.purpose != "reply":
        raise InvalidInput(
            f"request {sent.seq} was made by maintain, which logs its outcome itself"
        )
    return sent


def outcome_of(sent: Sent, response: object) -> Outcome:
    """Reads the whole response that a caller got for a request."""
    if isinstance(response, Iterator | AsyncIterator):
        raise InvalidInput("the response is a stream; iterate over chat.stream(request, response)")
    return decode(sent.request.format, plain(response, "the response"))


def require_logged(batch: Batch, sent: Sent) -> None:
    """What comes of a request that has been erased must not bring its content back."""
    asked = batch.state.asked
    if asked and (asked.seq, asked.payload.check) == (sent.seq, sent.request.check):
        return
    found = batch.journal.fetch(sent.seq).payload
    if not isinstance(found, Requested) or found.check != sent.request.check:
        raise Erased(f"request {sent.seq} was erased, so its reply or error cannot be logged")


def fail(journal: Journal, sent: Sent, error: Any, key: str | None, time: Time | None) -> Record:
    new = failure(sent, error)

    def build(batch: Batch) -> list[Record]:
        require_logged(batch, sent)
        return [batch.add(new)]

    def former(first: Record) -> list[Intent]:
        # The release that logged it may have read another limit, or none, from the same error.
        old = first.payload
        return (
            [failure_intent(sent.seq, new.error, old.overflow)] if isinstance(old, Failed) else []
        )

    intent = failure_intent(sent.seq, new.error, new.overflow)
    return journal.write(build, key=key, intent=intent, former=former, time=time)[0]


def failure(sent: Sent, error: Any) -> Failed:
    refusal = None
    if too_long := overflow(error):
        model, estimate = sent.request.model, sent.request.estimate
        refusal = Refusal(
            model=model, estimate=estimate, counted=too_long.counted, limit=too_long.limit
        )
    return Failed(request=sent.seq, error=describe(error), overflow=refusal)


def record(
    journal: Journal,
    sent: Sent,
    outcome: Outcome,
    *,
    withheld: str | None = None,
    key: str | None = None,
    time: Time | None = None,
    unseen: Unseen | None = None,
) -> Reply:
    said = AssistantSaid(
        format=outcome.message.format,
        items=outcome.message.items,
        request=sent.seq,
        usage=outcome.usage,
        finish=outcome.finish,
        interrupted=outcome.interrupted or outcome.error is not None,
        withheld=withheld,
    )

    def build(batch: Batch) -> list[Record]:
        require_logged(batch, sent)
        new = unseen.noted(batch, batch.masked(said)) if unseen else batch.masked(said)
        latest, home, lines = sent.seq == batch.state.seq, batch.state.seq, batch.standing.lines
        # Another list has come since. The reply belongs on its own request's line.
        tip = None if latest or not batch.standing.is_rewound(sent.seq) else lines.tip_of(sent.seq)
        if unseen and unseen.goes_on:
            tip = own_tip(batch, sent.seq)
        if tip is not None:
            resume(batch, tip, "a reply arrived for this list", side=lines.is_side(tip))
        reply = batch.add(new, masked=True) if latest else _late(batch, sent.seq, new)
        if unseen:
            unseen.answer(batch, reply)
        if outcome.error is not None:
            batch.add(failure(sent, outcome.error))
        if tip is not None:
            resume(batch, home, BACK, side=lines.is_side(home))
        return [reply]

    intent = reply_intent(sent.seq, said.items, withheld)
    (logged,) = journal.write(build, key=key, intent=intent, time=time)
    return Reply(logged, "withheld" if withheld else None)


def own_tip(batch: Batch, seq: int) -> int | None:
    """Where to resume so as to go on from an event with nothing that another call has said since.

    None if the session is there already.
    """
    standing = batch.standing
    tip = standing.lines.tip_of(seq) if standing.is_rewound(seq) else None
    if tip is None and standing.is_rewound(seq):
        return None
    line = standing if tip is None else standing.at_tip(tip)
    for later in line.live(batch.journal.records(seq + 1)):
        asked = isinstance(later.payload, Requested) and later.payload.purpose == "reply"
        if asked and (tip is None or later.seq <= tip):
            return seq
    return tip


def _late(batch: Batch, request: int, said: AssistantSaid) -> Record:
    """A reply to a request after which other things have happened, perhaps a reply to it."""
    standing = batch.standing
    if standing.is_rewound(request) or request < batch.state.expired:
        why = "its request was rewound, or has expired"
        return batch.add(replace(said, withheld=said.withheld or why))
    overtaken = False
    for earlier in standing.live(batch.journal.records(request + 1)):
        before = earlier.payload
        overtaken |= isinstance(before, Requested) and before.purpose == "reply"
        if not isinstance(before, AssistantSaid) or before.request != request:
            continue
        status = standing.status(earlier)
        stands = status in (None, "corrected")
        if (before.items, before.interrupted) == (said.items, said.interrupted):
            if said.withheld and status != "withheld":
                batch.add(Excluded(event=earlier.seq, reason="withheld", why=said.withheld))
            if said.withheld or status != "withheld":
                return earlier
        elif stands and not said.withheld and before.interrupted:
            batch.add(Excluded(event=earlier.seq, reason="replaced", why="it was interrupted"))
        elif stands and not said.withheld:
            raise Conflict(
                f"request {request} already has a reply, event {earlier.seq}; "
                f"to regenerate it, call rewind(before={earlier.seq}) first"
            )
    if overtaken and said.interrupted and not said.withheld:
        # At the end of the log it would read as the answer to a later message.
        said = replace(said, withheld="it was interrupted, and a later request was made without it")
    return batch.add(said)
