"""One event, and the requests that held it."""

import re
from contextlib import suppress

from ..._base.errors import Erased
from ..._events.kinds import Requested
from ..._session import events
from ..._session.messages.reading import shown_status
from .. import body, event_history, origins
from .query import MOST_ROWS, Values
from .session import Session


def _mentions(detail: str) -> list[str]:
    """An explanation in pieces, of which every second is the number of an event."""
    return re.split(r"(?<=\(event )([0-9]+)(?=\))", detail[:1].upper() + detail[1:])


def view(session: Session) -> Values:
    record = session.record()
    event = events.event(record, shown_status(record, session.unexpired.standing))
    content = record.payload.for_model
    found = event_history.holders(session.log, session.head, record) if content else None
    fates = []
    for stretch in found.stretches[:MOST_ROWS] if found else ():
        with suppress(Erased):
            request = session.unexpired.request(stretch.first)
            why = request.explain(event)
            blocks = [] if why.whole else body.blocks(request)
            left = origins.stand_in(session.unexpired, request, record, blocks)
            fates.append((stretch, why, left))
    data = event.data
    if isinstance(record.payload, Requested):
        del data["lists"]  # They have pieces of its body, which may have expired.
    return {
        "event": event,
        "data": data,
        "content": content,
        "mentions": _mentions,
        "fates": fates,
        "more": bool(found and len(found.stretches) > MOST_ROWS),
        "readers": found.readers[:MOST_ROWS] if found else [],
    }
