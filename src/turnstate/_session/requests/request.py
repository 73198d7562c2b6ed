"""A request as callers see it: its body, its report, and why each event is or is not in it."""

from typing import Any

from ..._assembly.removal import Removal, Removals
from ..._assembly.report import Explanation, Report, explain, report
from ..._base.caching import read_once
from ..._base.data import loads
from ..._base.errors import NotFound
from ..._events import delta
from ..._events.kinds import Corrected, Rebuilt, Record, Requested, Said
from ..._state.standing import Standing
from ..events import Event
from ..inputs import EventRef, number_of
from ..journal import Journal


class Request:
    """A request to send to a provider, from `chat.request`, `chat.preview` or `chat.replay`.

    Send it with your own client, as in `client.chat.completions.create(**request.body)`.
    """

    format: str
    """The format of `body`, such as "openai-chat" or "anthropic"."""
    model: str
    """The name of the model that the request is for."""
    purpose: str
    """Why it was made: "reply" for an ordinary request, or the name of a job of `chat.maintain`,
    such as "summary" or "facts"."""

    def __init__(
        self, journal: Journal, record: Record, pieces: delta.Pieces, *, logged: bool = True
    ) -> None:
        assert isinstance(record.payload, Requested)
        self._journal = journal
        self._logged = record.payload
        self._pieces = pieces
        self._last = record.seq - 1
        self._seq = record.seq if logged else None
        self.format = record.payload.format
        self.model = record.payload.model
        self.purpose = record.payload.purpose

    @property
    def id(self) -> int:
        """The number of the request's event, for `chat.replay`. It is 0 for a preview."""
        return self._seq or 0

    @property
    def seq(self) -> int:
        """The same as `id`, so that a request can be passed wherever an event can."""
        return self.id

    @read_once
    def body(self) -> dict[str, Any]:
        """The keyword arguments for the provider SDK's call, as JSON-compatible data."""
        body: dict[str, Any] = loads(self._pieces.data)
        return body

    @read_once
    def report(self) -> Report:
        """The request's size in tokens, and what it leaves out."""
        return report(self._logged, self._pieces.lists)

    def explain(self, event: EventRef) -> Explanation:
        """Says whether an event is in this request, whole or in part, and if not, why."""
        fetch = self._journal.fetch
        record = event._record if isinstance(event, Event) else fetch(number_of(event))
        return explain(record, self._last, self._pieces.lists, self._earlier, self._removal)

    @read_once
    def _past(self) -> tuple[Standing, Removals]:
        """Read from the log at the first question about a message that was cut."""
        log = self._journal.log
        session = log.head(self._journal.name).id
        standing = Standing(log.amendments(session, self._last))
        rebuilds = standing.live(log.backwards(session, [Rebuilt.kind], self._last))
        return standing, Removals(reversed(list(rebuilds)))

    def _removal(self, record: Record) -> Removal:
        (standing, removals), event = self._past, record.payload
        # A rebuild's range can also cover what had left already, or was never a message.
        if not isinstance(event, Said | Corrected) or standing.status(record):
            return Removal(None, None)
        return removals.of(event.event if isinstance(event, Corrected) else record.seq)

    def _earlier(self, seq: int) -> Record:
        if seq > self._last:
            raise NotFound(f"event {seq} came after this request")
        return self._journal.fetch(seq)

    def __repr__(self) -> str:
        return f"<Request {self.id or 'preview'} {self.format} {self.report.tokens:,} tokens>"
