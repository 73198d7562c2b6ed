"""What a session holds for the other sessions of its subject."""

from msgspec import Struct

from .._events.recipe import chosen
from .state import HeldFact, State


class Shares(Struct, frozen=True, omit_defaults=True):
    facts: dict[str, HeldFact] = {}


def shares_facts(state: State) -> bool:
    settings = chosen(state.recipe.facts)
    return state.subject is not None and (settings is None or settings.scope == "subject")


def shares(state: State) -> Shares:
    return Shares(state.facts if shares_facts(state) else {})
