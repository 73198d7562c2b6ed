"""One event, and the requests that held it."""

from contextlib import suppress

from ..._base.errors import Erased
from ..._events.kinds import Requested
from ..._session import events
from ..._session.messages.reading import shown_status
from .. import event_history
from .query import MOST_ROWS, Values
from .session import Session


def view(session: Session) -> Values:
    record = session.record()
    event = events.event(record, shown_status(record, session.unexpired.standing))
    content = record.payload.for_model
    found = event_history.holders(session.log, session.head, record) if content else None
    fates = []
    for stretch in found.stretches[:MOST_ROWS] if found else ():
        with suppress(Erased):
            fates.append((stretch, session.unexpired.request(stretch.first).explain(event)))
    data = event.data
    if isinstance(record.payload, Requested):
        del data["lists"]  # They have pieces of its body, which may have expired.
    return {
        "event": event,
        "data": data,
        "content": content,
        "fates": fates,
        "more": bool(found and len(found.stretches) > MOST_ROWS),
        "readers": found.readers[:MOST_ROWS] if found else [],
    }
