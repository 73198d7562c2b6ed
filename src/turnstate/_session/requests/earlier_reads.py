"""Finding in the log what a read gave before it began to answer "unchanged"."""

from collections.abc import Iterator, Mapping
from itertools import islice

from ..._base.errors import NotFound
from ..._curator.actions import Action, actions
from ..._curator.pointers import meant_by
from ..._events.kinds import AssistantSaid, Record, Tombstone, ToolSaid, UserSaid
from ..._settings.tool_roles import ToolRole
from ..._state.fold import apply
from ..._state.state import State
from ..journal import Journal
from ..messages.reading import Recalled, recall

_KINDS = [AssistantSaid.kind, ToolSaid.kind, UserSaid.kind, Tombstone.kind]
_MOST_MESSAGES = 1_000


def earlier_read(
    journal: Journal, pointer: Action, roles: Mapping[str, ToolRole]
) -> Recalled | None:
    """None if it is too far back, or no longer in force."""
    standing = journal.standing(journal.refresh().head)
    records = journal.log.backwards(journal.refresh().head.id, _KINDS, pointer.outcome - 1)
    live = standing.live(islice(records, _MOST_MESSAGES))
    calls = (action for stretch in _stretches(live) for action in _actions(stretch, roles))
    source = meant_by(pointer, (action for action in calls if action.step != pointer.step))
    try:
        return None if source is None else recall(journal, source)
    except NotFound:
        return None


def _stretches(newest_first: Iterator[Record]) -> Iterator[list[Record]]:
    """Each reply with the results that follow it."""
    stretch: list[Record] = []
    for record in newest_first:
        event = record.payload
        if stretch and stretch[0].payload.kind == AssistantSaid.kind != event.kind:
            yield stretch
            stretch = []
        if not isinstance(event, Tombstone):
            stretch.insert(0, record)
        elif event.was == AssistantSaid.kind:
            break  # It may have been the very read, and an older one may be untrue.
    yield stretch


def _actions(stretch: list[Record], roles: Mapping[str, ToolRole]) -> list[Action]:
    state = State()
    for record in stretch:
        apply(state, record)
    return [action for step in state.steps for action in actions(step, roles)][::-1]
