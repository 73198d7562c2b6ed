"""A recipe that a later release stored is refused with advice, and never half understood."""

import pytest

import turnstate
from turnstate._events import kinds
from turnstate._session.internals import log_of
from turnstate._state import snapshot
from turnstate._state.state import State

LATER = [
    ({"budget": 900, "pace": 2}, "Recipe.pace"),
    ({"summary": {"tokens": 90, "style": "terse"}}, "Summary.style"),
    ({"prices": {"batch": 0.5}}, "Prices.batch"),
    ({"mask": {"kinds": ["passport"]}}, "passport"),
    ({"facts": {"scope": "team"}}, "Facts.scope"),
    ({"search": "hybrid"}, "Search is 'hybrid'"),
]


@pytest.mark.parametrize(("recipe", "named"), LATER)
def test_in_the_log(recipe, named):
    with turnstate.open(":memory:") as store:
        log = log_of(store)
        with log.database.writing("s"):
            record = kinds.Record(1, 0.0, kinds.Configured(recipe=recipe))
            log.append(log.create("s", 0.0), [record], 0.0, None)
        with pytest.raises(turnstate.StoreError, match=f"{named}.*upgrade turnstate"):
            store.session("s").user("Hello")
        assert log.head("s").seq == 1


@pytest.mark.parametrize(("recipe", "named"), LATER)
def test_in_a_snapshot(recipe, named, monkeypatch):
    monkeypatch.setattr(snapshot, "recipe_data", lambda _: recipe)
    with pytest.raises(turnstate.StoreError, match=f"{named}.*upgrade turnstate"):
        snapshot.read(snapshot.write(State(), 0))
