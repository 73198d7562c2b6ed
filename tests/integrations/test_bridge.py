from datetime import UTC, datetime, timedelta

import pytest

import turnstate
from turnstate._integrations.agents import beside
from turnstate._integrations.bridge import Sessions


def test_another_agents_session_is_erased_with_the_chat(store):
    chat = store.session("s")
    chat.user("Hello")
    beside(chat, "helper").user("A secret")
    assert store.verify() == []
    assert store.erase(session="s").sessions == ("s", "s/helper")


def test_another_agent_stays_masked_once_the_chat_is_erased(store):
    chat = store.session("s", turnstate.Recipe(mask=True), subject="ann")
    store.erase(session="s")
    helper = beside(chat, "helper")
    assert helper.user("ann@example.com").text.startswith("[EMAIL_")
    assert helper.subject == "ann"
    assert store.erase(session="s").sessions == ("s", "s/helper")


def test_another_agents_session_is_erased_with_a_chat_that_said_nothing(store):
    beside(store.session("s"), "helper").user("A secret")
    assert store.erase(session="s").sessions == ("s", "s/helper")


def test_an_agent_that_outlived_its_chat_is_erased_with_the_new_one(new_database):
    now = datetime(2026, 3, 2, tzinfo=UTC)
    recipe = turnstate.Recipe(retention=turnstate.Retention(log=timedelta(hours=24)))
    with turnstate.open(new_database(), clock=lambda: now) as store:
        for _ in range(3):
            beside(store.session("s", recipe), "helper").user("A secret")
            now += timedelta(hours=10)
        assert store.expire().sessions == ("s",)
        beside(store.session("s", recipe), "helper").user("Another")
        assert store.erase(session="s").sessions == ("s", "s/helper")


def test_a_store_needs_an_id_and_a_chat_takes_no_recipe(store):
    with pytest.raises(turnstate.InvalidInput, match="no conversation id"):
        Sessions(store, None).find(object(), None)
    with pytest.raises(turnstate.InvalidInput, match="recipe= works only with a store"):
        Sessions(store.session("s"), turnstate.Recipe())
