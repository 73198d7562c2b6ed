"""What a session remembered at one moment."""

from contextlib import suppress
from functools import cache

from ..._base.errors import Erased
from ..._events.kinds import Record, Requested
from ..._state.standing import Standing
from ..memory import Memory
from .query import Values
from .session import Session


def view(session: Session) -> Values:
    record, log, request = session.record(), session.log, None
    is_request = isinstance(record.payload, Requested) and record.payload.purpose == "reply"
    if asked := record.seq if is_request else session.request_up_to(record.seq):
        with suppress(Erased):
            request = session.unexpired.request(asked)
    memory = Memory(session.unexpired, record.seq, request)

    @cache
    def corrections(name: str) -> dict[int, Record]:
        head = log.head(name)
        return Standing(log.amendments(head.id, head.seq)).corrections

    items = memory.state.work.values()
    return {
        "at": record.seq,
        "request": request,
        "partial": memory.past and bool(memory.state.subject),
        "corrections": corrections,
        "entries": [(item, memory.sent(item)) for item in items if item.is_entry],
        "plans": [(i, memory.sent(i)) for i in items if i.sort in ("plan", "draft", "progress")],
        "states": memory.typed_states(),
        "facts": memory.facts(),
        "lines": memory.lines(),
    }
