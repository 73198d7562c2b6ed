"""What the pages about one session have in common."""

from collections.abc import Iterator
from urllib.parse import unquote

from ..._analysis.wording import tag
from ..._base.errors import NotFound
from ..._events.kinds import Record, Requested
from ..._session import events
from ..._session.inputs import name_of
from ..._session.internals import clock_of, log_of
from ..._session.messages.reading import shown_status
from ..._session.requests.request import Request
from ..._session.store import Store
from ..after_expiry import UnexpiredSession
from .query import Query, number


class Session:
    """One session as it was when a page was asked for, and the query that asked."""

    def __init__(self, store: Store, query: Query) -> None:
        # A form would change the line breaks in a name, so it sends the name quoted.
        name = query.get("session") or unquote(query.get("quoted", ""))
        self.name = name_of("the session id", name)
        self.unexpired = unexpired = UnexpiredSession(log_of(store), self.name, clock_of(store))
        self.query, self.log, self.head = query, unexpired.log, unexpired.head
        head, expired = self.head, unexpired.standing.expired
        self.mark = f"{head.id}-{head.epoch}-{expired}/{head.seq}-{head.tip}"
        """It changes whenever a page would, and before the slash only if content was removed."""

    def tag(self, event: events.Event) -> str | None:
        return tag(event, self.unexpired.standing)

    def reply_request(self, records: Iterator[Record]) -> int | None:
        """The first of the conversation's own, and so not that of a side call."""
        standing = self.unexpired.standing
        asked = ((r.seq, r.payload) for r in records if shown_status(r, standing) != "side")
        return next(
            (n for n, e in asked if isinstance(e, Requested) and e.purpose == "reply"), None
        )

    def request_up_to(self, last: int) -> int | None:
        return self.reply_request(self.log.backwards(self.head.id, [Requested.kind], last))

    def replayed(self) -> Request:
        seq = number(self.query, "n") or self.request_up_to(self.head.seq)
        if seq is None:
            raise NotFound("this session has no requests")
        return self.unexpired.request(seq)

    def record(self) -> Record:
        return self.unexpired.journal.fetch(number(self.query, "n", self.head.seq))
