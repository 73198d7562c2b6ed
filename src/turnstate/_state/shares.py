"""What a session holds for the other sessions of its subject."""

from math import inf

from msgspec import Struct
from msgspec.structs import replace

from .._settings.recipe import chosen
from .lifetime import state_ends
from .state import HeldFact, State, Values


class Shares(Struct, frozen=True, omit_defaults=True):
    facts: dict[str, HeldFact] = {}
    values: dict[str, Values] = {}
    until: float | None = None
    """When they expire."""


def shares_facts(state: State) -> bool:
    settings = chosen(state.recipe.facts)
    return state.subject is not None and (settings is None or settings.scope == "subject")


def shares(state: State) -> Shares:
    wide = [name for name, declared in state.declared.items() if declared.scope == "subject"]
    values = {name: state.values[name] for name in wide if name in state.values}
    facts = state.facts if shares_facts(state) else {}
    return Shares(facts, values, state_ends(state) if facts or values else None)


def without_replaced(sessions: list[tuple[str, Shares]]) -> tuple[tuple[str, Shares], ...]:
    """Leaves out each of the model's facts for which a later value lasts at least as long."""
    latest: dict[str, tuple[float, float]] = {}
    for _, shared in sessions:
        for name, held in shared.facts.items():
            new = held.value.at, shared.until or inf
            latest[name] = max(latest.get(name, new), new)

    kept = []
    for session, shared in sessions:
        facts = {
            name: held
            for name, held in shared.facts.items()
            if held.by != "model"
            or held.value.at == latest[name][0]
            or (shared.until or inf) > latest[name][1]
        }
        if facts or shared.values:
            kept.append((session, replace(shared, facts=facts)))
    return tuple(kept)
