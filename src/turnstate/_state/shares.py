"""What a session holds for the other sessions of its subject."""

import hashlib

from msgspec import Struct

from .._base.data import dumps
from .._events.fingerprints import fact_sessions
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


def stamps(shared: Shares, session: str, subject: str) -> dict[int, int]:
    """How new each of its values is, by a number for the item that it is a value of.

    Of the sessions that have one item, only the one with the highest stamp matters. Values that do
    not simply replace each other, such as the model's and the application's, are separate items.
    """
    apart = session if session in fact_sessions(subject) else ""
    found = {
        _item("fact", name, held.by, apart): round(held.value.at * 1e6)
        for name, held in shared.facts.items()
    }
    for name, values in shared.values.items():
        fields = {field: held[-1].stamp for field, held in values.fields.items()}
        found[_item("state", name)] = max(fields.values(), default=0)
        found |= {_item("field", name, values.version, f): stamp for f, stamp in fields.items()}
    return found


def _item(*parts: str | int) -> int:
    return int.from_bytes(hashlib.sha256(dumps(parts)).digest()[:7]) + 1
