"""What a session remembered at any of its events."""

from typing import Any, NamedTuple

from .._base.errors import Erased
from .._events.kinds import KINDS, Declared
from .._session.subjects import subject_shares
from .._state.fold import apply
from .._state.standing import Standing
from .._state.state import HeldChange, State
from .after_expiry import UnexpiredSession

# These are nearly all of a long log, and change nothing that is remembered.
_CONVERSATION = ("system", "user", "assistant", "tool_result", "request", "rebuild", "context")
_REMEMBERED = [kind for kind in KINDS if kind not in (*_CONVERSATION, "answer", "move")]


def memory_at(unexpired: UnexpiredSession, seq: int) -> State:
    """A state whose entries, plan, values, summary and facts are those after event `seq`."""
    if seq < unexpired.standing.expired:
        raise Erased(f"the working state at event {seq} has expired", "expired")
    log, state = unexpired.log, State()
    records = list(log.backwards(unexpired.head.id, _REMEMBERED, seq))[::-1]
    for record in Standing(log.amendments(unexpired.head.id, seq)).live(records):
        apply(state, record)
    return state


class FieldRow(NamedTuple):
    name: str
    value: Any
    session: str
    held: HeldChange | None
    """None for the default."""


def typed_states(
    unexpired: UnexpiredSession, state: State
) -> list[tuple[Declared, list[FieldRow]]]:
    """Each field's latest value, from this session or from those of `state.subject`."""
    own = unexpired.journal.name
    shared = subject_shares(unexpired.journal, state.subject) if state.subject else []
    found = []
    for name, declared in state.declared.items():
        others = [(s, shares.values) for s, shares in shared if declared.scope == "subject"]
        sessions = [(s, v[name]) for s, v in (*others, (own, state.values)) if name in v]
        fields = {f: FieldRow(f, declared.defaults.get(f), own, None) for f in declared.fields}
        changes = (
            (held[-1], field, session)
            for session, values in sessions
            if values.version == declared.version
            for field, held in values.fields.items()
        )
        for held, field, session in sorted(changes, key=lambda change: change[0].stamp):
            fields[field] = FieldRow(field, held.change.value, session, held)
        found.append((declared, list(fields.values())))
    return found
