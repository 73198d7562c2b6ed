"""Reading a past request back from the log, to the bytes that were sent."""

from ..._base.errors import NotFound, erased
from ..._events import delta
from ..._events.kinds import Record, Requested, Tombstone
from ..._privacy.scrubbing import after_expiry
from ..._state.lifetime import horizon
from ..._stores.log import Damaged
from ..journal import Journal
from .request import Request


def restore(journal: Journal, seq: int) -> tuple[Record, delta.Pieces, int]:
    log = journal.log
    with log.database.reading():
        record = link = journal.fetch(seq)
        session = log.head(journal.name).id
        chain: list[Requested] = []
        earlier = log.backwards(session, [Requested.kind, Tombstone.kind], seq - 1)
        while True:
            if isinstance(gone := link.payload, Tombstone):
                raise erased(f"request {seq}", gone.reason, ", and cannot be replayed")
            if not isinstance(link.payload, Requested):
                raise NotFound(f"event {link.seq} is of kind {link.payload.kind!r}, not a request")
            chain.append(link.payload)
            if (base := link.payload.base) is None:
                break
            link = next((r for r in earlier if r.seq <= base), link)
            link = link if link.seq == base else log.pick(session, [base])[base]
        try:
            pieces = delta.restore(chain[::-1], lambda numbers: log.pick(session, numbers))
        except ValueError as error:
            raise Damaged(f"session {journal.name!r}", seq, str(error)) from error
    return record, pieces, len(chain)


def replay(journal: Journal, seq: int) -> Request:
    record, pieces, _ = restore(journal, seq)
    if seq < horizon(journal.refresh().state, journal.clock()):
        require_no_working_state(journal, record, pieces)
    return Request(journal, record, pieces)


def require_no_working_state(journal: Journal, record: Record, pieces: delta.Pieces) -> None:
    """For a request from before an expiry, which `store.expire()` may not have reached yet."""
    assert isinstance(record.payload, Requested)
    held = journal.log.pick(journal.log.head(journal.name).id, set(delta.held_by(pieces)))
    lost = any(after_expiry(r).kind != r.payload.kind for r in held.values())
    if lost or record.payload.purpose != "reply" or pieces.lists.get("noted"):
        raise erased(f"request {record.seq}", "expired", " with the working state that it held")
