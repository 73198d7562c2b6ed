"""The system messages that open a caller's list, which become the session's instructions."""

from collections.abc import Sequence
from itertools import pairwise

from ..._events.fingerprints import block_name
from ..._events.kinds import Instructed
from ..._formats.parts import Message
from ..._state.likeness import look
from ..._state.state import State
from ..events import message_of
from ..journal import Batch
from .caller_list import CallerList
from .intake import is_stated


def opening_of(state: State, given: CallerList) -> list[Message]:
    """The opening system messages, but for any that only trimming has brought to the front."""
    count = next((n for n, role in enumerate(given.roles) if role != "system"), len(given))
    opening = [given[n] for n in range(count)]
    said_later = {look(step.said[0].original) for step in state.steps if step.role == "system"}
    while opening and look(opening[-1]) in said_later and not is_stated(state, opening[-1]):
        opening.pop()
    return opening


def for_another_job(state: State, texts: Sequence[str]) -> bool:
    """Whether instructions are others altogether, and not the session's own with a new date."""
    given = " ".join(texts)
    own = " ".join(block.entry.original.text for block in state.instructions.values())
    if not given.strip() or given == own:
        return False
    # Either may be the other with something added, so the shorter one is the measure.
    new, old = set(pairwise(["", *given.split()])), set(pairwise(["", *own.split()]))
    return not old or len(new & old) < 0.6 * min(len(new), len(old))


def restate_opening(batch: Batch, opening: list[Message]) -> None:
    """Makes the blocks that came from system messages those of `opening`."""
    blocks = batch.state.instructions
    names = [block_name(n) for n in range(1, len(blocks) + len(opening) + 1)]
    skip = {look(block.entry.original) for name, block in blocks.items() if name not in names}
    if not all(is_stated(batch.state, message) for message in opening):
        for seq in batch.standing.exclusions:
            excluded = batch.fetch(seq).payload
            if isinstance(excluded, Instructed) and (message := message_of(excluded)):
                skip.add(look(message))
    wanted = [m for m in opening if look(m) is not None and look(m) not in skip]
    for index, name in enumerate(names):
        if index >= len(wanted):
            if name in blocks:
                batch.add(Instructed(name=name, items=[]))
        elif name not in blocks or look(blocks[name].entry.original) != look(wanted[index]):
            batch.add(Instructed(name=name, format=wanted[index].format, items=wanted[index].items))
