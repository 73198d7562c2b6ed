"""Folding the facts that were found in this session."""

from collections.abc import Callable

from msgspec.structs import replace

from .._events.kinds import FactsFound, FactValue, Record, Struck
from .outdated_words import echoes, strike_text
from .state import HeldFact, State

MOST_FACTS = 500


def found(state: State, record: Record, event: FactsFound) -> None:
    for value in event.facts:
        state.facts.pop(value.name, None)
        state.facts[value.name] = HeldFact(record.seq, event.by, value)
    if event.by == "model":
        values = [held.value for held in state.facts.values() if held.by == "model"]
        for value in sorted(values, key=lambda value: value.vital)[:-MOST_FACTS]:
            del state.facts[value.name]


def struck(state: State, event: Struck) -> None:
    if event.fact is None:
        forget(state, lambda f: f.event == event.event and echoes(f.text or "", event.quote))
        return
    forget(state, lambda f: f.event == event.event and f.name == event.fact)
    for name, held in state.facts.items():
        if held.value.event == event.event and held.value.quoted and held.value.text:
            text = strike_text(held.value.text, [event.quote], whole=True)
            state.facts[name] = replace(held, value=replace(held.value, text=text))


def forget(state: State, gone: Callable[[FactValue], bool]) -> None:
    state.facts = {name: held for name, held in state.facts.items() if not gone(held.value)}
