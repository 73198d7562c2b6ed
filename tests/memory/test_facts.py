import json

import pytest

import turnstate
from support.keeper import Keeper, messages_in
from support.talk import ask, completion, sent
from turnstate import Facts, Recipe

RECIPE = Recipe(facts=True)


def tell(chat, text):
    event = chat.user(text)
    chat.maintain(Keeper())
    return event


def known(facts):
    return {fact.name: fact.text for fact in facts}


@pytest.fixture
def chat(store):
    return store.session("a", RECIPE, subject="p")


def test_a_newer_fact_replaces_the_one_it_contradicts(store, chat):
    tell(chat, "I live in Durban and I like tea.")
    assert "city: Durban" in sent(ask(chat))
    moved = tell(chat, "I moved to Cape Town.")
    body = sent(ask(chat))
    assert ("Durban" in body, "I like tea" in body, "city: Cape Town" in body) == (
        False,
        True,
        True,
    )
    (fact,) = store.facts("p")
    assert (fact.session, fact.event, fact.quote) == ("a", moved.seq, "I moved to Cape Town")
    chat.rewind(before=moved)
    assert known(store.facts("p")) == {"city": "Durban"}


@pytest.mark.parametrize(
    ("scope", "subject", "shared"),
    [("subject", "p", True), ("subject", "q", False), ("session", "p", False)],
)
def test_facts_cross_sessions_only_within_their_scope(store, scope, subject, shared):
    recipe = Recipe(facts=Facts(scope=scope))
    tell(store.session("a", recipe, subject="p"), "I live in Durban.")
    other = store.session("b", recipe, subject=subject)
    other.user("Hello")
    assert ("Durban" in sent(ask(other))) is shared


def test_a_fact_goes_from_every_session_with_its_evidence(store, chat):
    said = tell(chat, "I live in Durban.")
    other = store.session("b", RECIPE, subject="p")
    other.user("Hello")
    old = ask(other)
    chat.exclude(said)
    assert "Durban" not in sent(ask(other))
    assert "Durban" in sent(other.replay(old.id))


def test_the_assistant_repeating_a_fact_is_no_evidence(chat):
    chat.assistant("I live in Durban, you told me.")
    chat.user("Did I?")

    def credulous(request):
        assert [role for _, role, _ in messages_in(request)] == ["user"]
        fact = {"quote": "I live in Durban", "name": "city", "value": "Durban"}
        return completion(json.dumps({"facts": [fact]}))

    (event,) = chat.maintain(credulous)
    assert chat.facts() == []
    assert event.data["rejected"][0]["why"] == "the user did not say its quote"


def test_a_value_that_its_quote_does_not_bear_out_is_rejected(chat):
    chat.user("I live in Durban.")
    fact = {"quote": "I live in Durban", "name": "city", "value": "Paris"}
    chat.maintain(lambda request: completion(json.dumps({"facts": [fact]})))
    assert chat.facts() == []


def test_people_can_correct_and_remove_facts(store, chat):
    tell(chat, "I live in Durban.")
    facts = store.facts("p")
    facts.correct("city", "Pretoria")
    later = chat.user("Hi")
    assert ("Durban" in sent(ask(chat)), "city: Pretoria" in sent(ask(chat))) == (False, True)
    chat.rewind(before=later)
    facts.remove("city")
    assert store.facts("p") == facts == []
    assert "Pretoria" not in sent(ask(chat))
    with pytest.raises(turnstate.NotFound, match="city"):
        facts.remove("city")


def test_the_cache_of_shared_facts_can_be_deleted(store, chat):
    tell(chat, "I live in Durban.")
    store._log.database.run("DELETE FROM shares")
    assert known(store.facts("p")) == {"city": "Durban"}


def test_a_corrected_message_is_read_again(chat):
    chat.correct(tell(chat, "I live in Durban."), "I live in Porto.")
    chat.maintain(Keeper())
    assert known(chat.facts()) == {"city": "Porto"}
    assert chat.maintain(Keeper()) == []


def test_a_fact_that_another_session_replaced_leaves_this_one(store, chat):
    tell(chat, "I live in Durban.")
    tell(store.session("b", RECIPE, subject="p"), "I moved to Cape Town.")
    assert ("Durban" in sent(ask(chat)), "Cape Town" in sent(ask(chat))) == (False, True)
