"""A session's events, a page at a time."""

from collections.abc import Iterator
from itertools import islice

from ..._events.kinds import KINDS, AssistantSaid, Record, UserSaid
from ..._session import events
from ..._session.messages.reading import seen_by_person, shown_status
from .query import PAGE, Values, number
from .session import Session


def view(session: Session) -> Values:
    person, head = session.query.get("audience") == "user", session.head
    standing = session.unexpired.standing
    kinds = [UserSaid.kind, AssistantSaid.kind] if person else list(KINDS)

    def shown(records: Iterator[Record], most: int) -> list[events.Event]:
        everything = (events.event(record, shown_status(record, standing)) for record in records)
        return list(islice(seen_by_person(records, standing) if person else everything, most))

    def up_to(last: int, most: int) -> list[events.Event]:
        return shown(session.log.backwards(head.id, kinds, last), most)[::-1]

    first, last = number(session.query, "from"), number(session.query, "to")
    if first:
        page = shown(session.log.read(head.id, first, head.seq), PAGE)
    else:
        page = up_to(last or head.seq, PAGE)
    return {
        "events": page,
        "audience": "user" if person else None,
        "live": not (first or last),
        "older": bool(page and up_to(page[0].seq - 1, 1)),
        "newer": bool(page and up_to(head.seq, 1)[0].seq > page[-1].seq),
    }
