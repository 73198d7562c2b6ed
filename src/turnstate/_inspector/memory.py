"""What a session remembered at any of its events."""

from .._events.errors import Erased
from .._events.kinds import KINDS, Corrected, Excluded, ThreadClosed
from .._session.journal import Journal
from .._stores.log import Head
from .._workset.fold import apply
from .._workset.lifetime import is_due
from .._workset.standing import Standing
from .._workset.state import State

_CONVERSATION = ("system", "user", "assistant", "tool_result", "request", "rebuild", "context")
_REMEMBERED = [kind for kind in KINDS if kind not in (*_CONVERSATION, "answer", "move")]


def memory_at(journal: Journal, head: Head, seq: int) -> State:
    """A state whose entries, plan, values, summary and facts are those after event `seq`."""
    log, now = journal.log, journal.refresh().state
    if seq < now.expired or is_due(now, journal.clock()):
        raise Erased(f"the working state at event {seq} has expired", "expired")
    if seq == head.seq:
        return now
    amendments = log.amendments(head.id, seq)
    if any(isinstance(r.payload, Excluded | Corrected | ThreadClosed) for r in amendments):
        # What these take with them depends on the messages around them.
        return Journal(log, journal.name, journal.clock).load(head._replace(seq=seq))
    # Messages and requests are nearly all of a long log, and change none of these things.
    state = State()
    for record in Standing(amendments).live(list(log.backwards(head.id, _REMEMBERED, seq))[::-1]):
        apply(state, record)
    return state
