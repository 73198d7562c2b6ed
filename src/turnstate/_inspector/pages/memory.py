"""What a session remembered at one moment."""

from ..._session.memory.facts import facts_in_force
from ..memory import memory_at, typed_states
from .query import Values
from .session import Session


def view(session: Session) -> Values:
    seq = session.record().seq
    state = memory_at(session.unexpired, seq)
    # What other sessions share is known only as it is now.
    partial = bool(state.subject) and seq < session.head.seq
    if partial:
        state.subject = None
    items = state.work.values()
    return {
        "at": seq,
        "partial": partial,
        "entries": [item for item in items if item.is_entry],
        "plans": [item for item in items if item.sort in ("plan", "draft", "progress")],
        "states": typed_states(session.unexpired, state),
        "facts": facts_in_force(session.unexpired.journal, state),
        "lines": state.lines,
    }
