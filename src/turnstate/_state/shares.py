"""What a session holds for the other sessions of its subject."""

from msgspec import Struct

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
