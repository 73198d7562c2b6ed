"""What one request held and left out."""

from contextlib import suppress

from ..._assembly.report import Omission
from ..._base.errors import Erased
from ..._session.messages.reading import shown_status
from .. import body, origins, spent
from ..cache_breaks import Pair
from .query import MOST_ROWS, Values
from .session import Session

_MOST_BLOCKS = 400


def view(session: Session) -> Values:
    request = session.replayed()
    blocks, before = body.blocks(request), session.request_up_to(request.id - 1)
    earlier = None
    side = shown_status(session.unexpired.journal.fetch(request.id), session.unexpired.standing)
    if before and request.purpose == "reply" and side != "side":
        with suppress(Erased):
            earlier = session.unexpired.request(before)
    report = request.report
    omissions: dict[tuple[str, int | None], list[Omission]] = {}
    for run in sorted((*report.left_out, *report.shortened), key=lambda run: -run.first):
        omissions.setdefault((run.reason, run.by), []).insert(0, run)
    deciding = session.log.pick(session.head.id, {by for _, by in omissions if by})
    later = session.log.read(session.head.id, request.id + 1, session.head.seq)
    pair = Pair(session.unexpired, earlier, request) if earlier else None
    after = session.reply_request(later)
    replies = session.head._replace(seq=after or session.head.seq)
    usage = spent.reported(session.log, replies, request.id).get(request.id)
    return {
        "request": request,
        "side": side == "side",
        "blocks": blocks,
        "skipped": range(MOST_ROWS, len(blocks) - _MOST_BLOCKS),
        "before": before,
        "after": after,
        "events": origins.events_of(session.unexpired, request, blocks),
        "shortened": {seq for run in report.shortened for seq in (run.first, run.last)},
        "with_numbers": origins.with_numbers,
        "reported": usage.cache_read if usage else None,
        "causes": pair.causes() if pair else [],
        "instructions": pair.changed_instructions() if pair else [],
        "difference": pair.difference if pair else None,
        "omissions": omissions,
        "whys": {seq: getattr(r.payload, "why", None) for seq, r in deciding.items()},
    }
