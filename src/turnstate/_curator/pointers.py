"""Reads that answer only "unchanged since you last read it", and the results that they point to."""

from collections.abc import Iterable, Iterator, Mapping

from .._events.kinds import Stub
from .._settings.tool_roles import ToolRole
from .._state.delimit import handle
from .._state.state import State
from .._state.steps import Step
from .._tokens.meter import Meter
from .actions import Action, actions
from .excerpt import excerpt
from .outputs import output_of

_WRAPPED_CHARS = 2_000
_LEAST_CHARS = 200


def pointers(steps: Iterable[Step], roles: Mapping[str, ToolRole]) -> Iterator[Action]:
    """Those that nothing has been put in the place of yet."""
    for step in steps:
        plain = (r for r in step.results if not (r.stub or r.sources or r.void))
        short = (r for r in plain if len(r.original.text) <= _WRAPPED_CHARS)
        if found := {result.seq for result in short if output_of(result).unchanged}:
            yield from (a for a in actions(step, roles) if a.outcome in found and _points(a))


def _points(action: Action) -> bool:
    return action.role == "reads" and action.output.unchanged and not action.went_wrong


def meant_by(pointer: Action, earlier: Iterable[Action]) -> int | None:
    """The result that still holds, among calls that come newest first."""
    for action in earlier:
        if any(change.path == pointer.file for change in action.applied):
            return None  # The tool may count the edit as a read, and the older text is untrue.
        if action.subject == pointer.subject and not (action.went_wrong or _points(action)):
            return action.result.seq if action.result else None
    return None


def is_whole(state: State, seq: int) -> bool:
    """Whether the request has all of a result, in its own place or in a pointer's."""
    for result in (result for step in state.steps for result in step.results):
        why = result.stub[0] if result.stub else None
        if result.seq == seq and why in (None, "table", "struck"):
            return True
        if why == "restored" and seq in result.sources:
            return True
    return False


def in_place(
    pointer: int, source: int, text: str, whole: int, part: int, meter: Meter
) -> Stub | None:
    """All of `text` if it fits in `whole` tokens, and otherwise an excerpt within `part`."""
    heading = f"[Unchanged since {handle(source)}, which gave:]\n"
    if meter.text(heading + text) <= whole:
        return Stub(event=pointer, why="restored", text=heading + text, source=source)
    chars = min(len(text), 8 * part)
    while (chars := int(chars * 0.85)) >= _LEAST_CHARS:
        if meter.text(short := heading + excerpt(text, chars, source)) <= part:
            return Stub(event=pointer, why="restored_in_part", text=short, source=source)
    return None
