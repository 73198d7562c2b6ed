"""A recipe that a later release stored is refused with advice, and never half understood."""

from datetime import timedelta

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


def test_expiry_finishes_the_other_sessions_and_names_the_one_that_it_cannot_read():
    recipe = turnstate.Recipe(retention=turnstate.Retention(log=timedelta(days=1)))
    with turnstate.open(":memory:") as store:
        log = log_of(store)
        with log.database.writing("later"):
            record = kinds.Record(1, 0.0, kinds.Configured(recipe={"pace": 2}))
            log.append(log.create("later", 0.0), [record], 0.0, 1.0)
        store._clock = lambda: 1_000.0
        store.session("old", recipe).user("Hello")
        store._clock = lambda: 1_000_000.0
        for dry_run in (True, False):
            with pytest.raises(turnstate.StoreError, match=r"'later'.*Recipe\.pace"):
                store.expire(dry_run=dry_run)
            assert bool(log.head("old").id) == dry_run
        (problem,) = store.verify()
        assert (problem.session, problem.event) == ("later", 1)
        assert "Recipe.pace" in problem.cause
