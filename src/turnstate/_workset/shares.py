"""What a session holds for the other sessions of its subject."""

from msgspec import Struct

from .._events.recipe import chosen
from .state import HeldFact, State, Values


class Shares(Struct, frozen=True, omit_defaults=True):
    facts: dict[str, HeldFact] = {}
    values: dict[str, Values] = {}


def shares_facts(state: State) -> bool:
    settings = chosen(state.recipe.facts)
    return state.subject is not None and (settings is None or settings.scope == "subject")


def shares(state: State) -> Shares:
    wide = [name for name, declared in state.declared.items() if declared.scope == "subject"]
    values = {name: state.values[name] for name in wide if name in state.values}
    return Shares(state.facts if shares_facts(state) else {}, values)
