"""A session's events, a page at a time."""

from collections.abc import Iterator
from itertools import islice

from ..._base.errors import InvalidInput
from ..._events.kinds import KINDS, AssistantSaid, Record, UserSaid
from ..._session import events
from ..._session.messages.reading import seen_by_person, shown_status
from .query import PAGE, Values, number
from .session import Session


def view(session: Session) -> Values:
    person, head = session.query.get("audience") == "user", session.head
    standing = session.unexpired.standing
    only = None if person else session.query.get("kind")
    if only and only not in KINDS:
        raise InvalidInput(f"kind must be one of {', '.join(KINDS)}")
    kinds = [UserSaid.kind, AssistantSaid.kind] if person else [only] if only else list(KINDS)

    def shown(records: Iterator[Record], most: int) -> list[events.Event]:
        records = (record for record in records if record.payload.kind in kinds)
        if person:  # They saw the words as first written, whatever was done to those later.
            found = (events.event(r) for r in records if any(seen_by_person([r], standing)))
        else:
            found = (events.event(r, shown_status(r, standing)) for r in records)
        return list(islice(found, most))

    def up_to(last: int, most: int) -> list[events.Event]:
        return shown(session.log.backwards(head.id, kinds, last), most)[::-1]

    first, last = number(session.query, "from"), number(session.query, "to")
    page = shown(session.log.read(head.id, first, head.seq), PAGE) if first else []
    page = page or up_to(min(last or head.seq, head.seq), PAGE)
    return {
        "events": page,
        "audience": "user" if person else None,
        "kind": only,
        "live": not (first or last),
        "older": bool(page and up_to(page[0].seq - 1, 1)),
        "newer": bool(page and up_to(head.seq, 1)[0].seq > page[-1].seq),
    }
