"""Calls whose arguments are no longer as the model wrote them.

Words in a call are marked when the value that they stated is replaced. A model copies what it sees
in its own calls, so such a call is told in the digest, whole, and not sent as a call.
"""

from msgspec.structs import replace

from .._events.kinds import Note
from .._state.delimit import handle
from .._state.state import State
from .._state.steps import Entry, Step
from .interface import Curation
from .keeping import dropped
from .notes import Source, clipped, note


def _is_marked(entry: Entry) -> bool:
    return entry.struck is not None and entry.message.calls != entry.struck[0].calls


def retold(state: State) -> Curation | None:
    steps = [step for step in state.steps if any(map(_is_marked, step.said))]
    if not steps:
        return None
    kept = {step.seq for step in state.steps} - {step.seq for step in steps}
    notes = [_note(step, entry) for step in steps for entry in step.entries if not entry.void]
    return Curation(dropped(state.steps, kept), [], notes, None, 0)


def _note(step: Step, entry: Entry) -> Note:
    message = entry.message
    calls = [f"called {clipped(call.name, 80)} {call.arguments}" for call in message.calls]
    who = "assistant" if message.role == "assistant" else clipped(entry.turn.tool or "it", 80)
    heading = f"{handle(entry.seq)} {who}{':' if message.role == 'assistant' else ' gave:'}"
    lines = "\n".join([message.text, *calls]).strip().split("\n")
    source = Source(entry.seq, step.seq, "result", heading, cites=tuple(entry.sources))
    return replace(note(source), text="\n".join([heading, *lines]))
