"""When a session's working state and its log run out, and what the state is afterwards."""

from .._events.kinds import (
    Changed,
    Configured,
    Expired,
    FactsFound,
    Instructed,
    Record,
    Said,
    Scrubbed,
    Tombstone,
)
from .._settings.privacy import seconds
from .._settings.recipe import recipe_data
from .state import HEAD, State

_OUTLIVING = (
    *("seq", "recipe", "configured", "subject", "needs", "salt", "touched", "scrubbed"),
    *("instructions", "declared", "known", "gauges", "heads"),
)


def configured(state: State) -> Configured:
    """The event that would give another state these settings."""
    recipe, needs = recipe_data(state.recipe), list(state.needs)
    return Configured(
        recipe=recipe, subject=state.subject, needs=needs, salt=state.salt, known=list(state.known)
    )


def note_activity(state: State, record: Record) -> None:
    event = record.payload
    if state.active is None:
        content = event.for_model or isinstance(event, Changed | FactsFound)
        if not content or isinstance(event, Instructed):
            state.touched = state.touched or record.at
            return
    elif not isinstance(event, Said):
        return
    state.touched = state.active = max(state.active or 0, record.at)


def _lifetimes(state: State) -> tuple[float | None, float | None]:
    retention = state.recipe.retention
    return (seconds(retention.state), seconds(retention.log)) if retention else (None, None)


def state_ends(state: State) -> float | None:
    lifetime = min(filter(None, _lifetimes(state)), default=None)
    return state.active + lifetime if lifetime and state.active is not None else None


def log_ends(state: State) -> float | None:
    lifetime = _lifetimes(state)[1]
    return state.touched + lifetime if lifetime else None


def is_due(state: State, now: float) -> bool:
    ends = state_ends(state) if state.recipe.retention else None
    return ends is not None and now >= ends


def horizon(state: State, now: float) -> int:
    """Working state before this event is over, whether or not that has been logged yet."""
    return state.seq + 1 if is_due(state, now) else state.expired


def next_deadline(state: State) -> float | None:
    if state.expired > state.scrubbed:
        return 1.0
    if state.recipe.retention is None:
        return None
    return min(filter(None, (state_ends(state), log_ends(state))), default=None)


def expired(state: State, record: Record, event: Expired) -> None:
    fresh = State(expired=record.seq, edited=HEAD)
    fresh.ever_set = frozenset(name for name in state.ever_set if name[0] == "instructions")
    for name in State.__struct_fields__:
        if name not in _OUTLIVING:
            setattr(state, name, getattr(fresh, name))
    state.leave(1, record.seq - 1, "expired", record.seq)


def tombstone(state: State, record: Record, event: Tombstone) -> None:
    if event.was == "request":
        state.asked = None  # The next request must not be stored against it, or an older one.
    elif event.was in ("user", "assistant", "tool_result"):
        state.touched = max(state.touched, record.at)
        state.touch(HEAD)  # Later thinking was bound to it.


def scrubbed(state: State, record: Record, event: Scrubbed) -> None:
    if event.reason == "expired":
        state.scrubbed = state.expired
    state.touch(HEAD)
