"""Folding the facts that were found in this session."""

from collections.abc import Callable

from .._events.kinds import FactsFound, FactValue, Record
from .state import HeldFact, State

MOST_FACTS = 500


def found(state: State, record: Record, event: FactsFound) -> None:
    for value in event.facts:
        state.facts.pop(value.name, None)
        state.facts[value.name] = HeldFact(record.seq, event.by, value)
    if event.by == "model":
        for name in [name for name, held in state.facts.items() if held.by == "model"][
            :-MOST_FACTS
        ]:
            del state.facts[name]


def forget(state: State, gone: Callable[[FactValue], bool]) -> None:
    state.facts = {name: held for name, held in state.facts.items() if not gone(held.value)}
