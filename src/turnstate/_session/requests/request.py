"""A request as callers see it: its body, its report, and why each event is or is not in it."""

from functools import cached_property
from typing import Any

from ..._assembly.report import Explanation, Report, explain, report
from ..._base.data import loads
from ..._base.errors import NotFound
from ..._events import delta
from ..._events.kinds import Record, Requested
from ..events import Event
from ..inputs import EventRef, number_of
from ..journal import Journal


class Request:
    """A request for a provider, with the account of what it holds."""

    format: str
    model: str
    purpose: str
    """It is "reply"; or for a request that `maintain` made, the name of its step."""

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
        """The number of its event. A preview has none, and its id is 0."""
        return self._seq or 0

    @property
    def seq(self) -> int:
        return self.id

    @cached_property
    def body(self) -> dict[str, Any]:
        """The keyword arguments of the SDK's call, as plain JSON data."""
        body: dict[str, Any] = loads(self._pieces.data)
        return body

    @cached_property
    def report(self) -> Report:
        return report(self._logged, self._pieces.lists)

    def explain(self, event: EventRef) -> Explanation:
        """Whether an event is in this request, and if not, why."""
        fetch = self._journal.fetch
        record = event._record if isinstance(event, Event) else fetch(number_of(event))
        return explain(record, self._last, self._pieces.lists, self._earlier)

    def _earlier(self, seq: int) -> Record:
        if seq > self._last:
            raise NotFound(f"event {seq} came after this request")
        return self._journal.fetch(seq)

    def __repr__(self) -> str:
        return f"<Request {self.id or 'preview'} {self.format} {self.report.tokens:,} tokens>"
