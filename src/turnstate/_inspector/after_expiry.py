"""A session as `store.expire()` would leave it, whether or not that has run yet."""

from collections.abc import Callable
from functools import partial

from .._base.errors import NotFound, erased
from .._events.kinds import Expired, Record
from .._privacy.scrubbing import after_expiry
from .._session.journal import Journal
from .._session.requests.replaying import require_no_working_state, restore
from .._session.requests.request import Request
from .._state.lifetime import horizon, is_due, log_ends
from .._stores import erasure
from .._stores.log import Log


def _scrubbed_before(end: int, record: Record) -> Record:
    return Record(record.seq, record.at, after_expiry(record)) if record.seq < end else record


class UnexpiredSession:
    """The part of a session that has not expired, for reading only.

    Its journals have no vault, and `Journal.current`, which may write, is never called.
    """

    def __init__(self, log: Log, name: str, clock: Callable[[], float]) -> None:
        self.head = head = log.head(name)
        if not head.id:
            if reason := erasure.erasure_of(log, name):
                raise erased(f"session {name!r}", reason)
            raise NotFound(f"there is no session {name!r}")
        self._stored = Journal(log, name, clock)
        self._unscrubbed = 0
        lapsed: list[Record] = []
        if erasure.is_waiting(log, head.id, now := clock()):
            state = self._stored.load(head)
            if (ends := log_ends(state)) is not None and ends <= now:
                raise erased(f"session {name!r}", "expired")
            lapsed = [Record(head.seq + 1, now, Expired())] if is_due(state, now) else []
            self._unscrubbed = horizon(state, now)
        self.log = Log(log.database, view=partial(_scrubbed_before, self._unscrubbed))
        self.journal = Journal(self.log, name, clock)
        self.standing = self.journal.standing(head).then(lapsed)

    def request(self, seq: int) -> Request:
        record, pieces, _ = restore(self._stored, seq)
        if seq < self._unscrubbed:
            require_no_working_state(self._stored, record, pieces)
        return Request(self.journal, record, pieces)
