import asyncio
import json
import random
from datetime import UTC, datetime, timedelta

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
        assert [role for _, role, _ in messages_in(request)] == ["assistant", "user"]
        fact = {"quote": "I live in Durban", "name": "city", "value": "Durban"}
        return completion(json.dumps({"facts": [fact]}))

    (event,) = chat.maintain(credulous)
    assert chat.facts() == []
    assert event.data["rejected"][0]["why"] == "the user did not say its quote"


def test_a_value_that_its_quote_does_not_bear_out_gives_way_to_the_users_words(chat):
    chat.user("I live in Durban.")
    fact = {"quote": "I live in Durban", "name": "city", "value": "Paris"}
    chat.maintain(lambda request: completion(json.dumps({"facts": [fact]})))
    assert known(chat.facts()) == {"city": '"I live in Durban."'}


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


def state(chat, text, name, value, **flags):
    chat.user(text)
    fact = {"quote": text, "name": name, "value": value, **flags}
    chat.maintain(lambda request: completion(json.dumps({"facts": [fact]})))


def shown(chat):
    return "\n".join(message["content"] for message in ask(chat).body["messages"])


@pytest.mark.parametrize("seed", range(8))
def test_a_changed_value_is_sent_and_the_old_one_is_not(chat, seed):
    rng = random.Random(seed)
    cities = rng.sample(["Durban", "Leeds", "Porto", "Osaka", "Quito"], 4)
    for n, city in enumerate(cities):
        text = rng.choice(["I live in {}.", "We have moved to {}.", "Ich wohne jetzt in {}."])
        value = rng.choice([city, f"{city} since 1987", "Atlantis"])
        state(chat, text.format(city), "city", value)
        body = shown(chat)
        (line,) = [line for line in body.splitlines() if "city: " in line]
        assert city in line
        assert not [word for word in [*cities[:n], "Atlantis", "1987"] if word in body]


def test_replacing_strikes_the_mentions_that_are_about_the_fact(chat):
    state(chat, "My favourite colour is green.", "colour", "green")
    chat.assistant("Green it is!")
    chat.user("The light was green. Use my colour, green, for it.")
    state(chat, "My favourite colour is now red.", "colour", "red")
    body = shown(chat)
    assert (body.lower().count("green"), "The light was green" in body) == (1, True)


@pytest.mark.parametrize("value", ["peanuts, shellfish", "peanuts, crustaceans"])
def test_extending_strikes_nothing(chat, value):
    state(chat, "I'm allergic to peanuts.", "allergy", "peanuts", vital=True)
    state(chat, "I'm also allergic to shellfish.", "allergy", value)
    assert "I'm allergic to peanuts." in shown(chat)
    assert all(word in known(chat.facts())["allergy"] for word in ("peanuts", "shellfish"))


def test_the_user_can_have_a_fact_forgotten_unless_it_is_pinned(store, chat):
    store.facts("p").set("Plan", "premium", pinned=True)
    tell(chat, "I live in Durban.")
    state(chat, "Forget where I live.", "city", "", forget=True)
    state(chat, "Forget my plan.", "plan", "", forget=True)
    state(chat, "My plan is free.", "plan", "free")
    assert known(chat.facts()) == {"plan": "premium"}
    assert "Durban" not in shown(chat)


def test_trivia_push_out_neither_pinned_nor_vital_facts(store, monkeypatch):
    monkeypatch.setattr("turnstate._state.facts.MOST_FACTS", 4)
    chat = store.session("a", Recipe(facts=Facts(tokens=60)))
    chat.facts().set("plan", "premium", pinned=True)
    state(chat, "I'm allergic to peanuts.", "allergy", "peanuts", vital=True)
    for n in range(6):
        state(chat, "I like tea.", f"drink{n}", "tea")
    body = shown(chat)
    assert all(line in body for line in ("plan: premium", "allergy: peanuts"))
    assert "drink2" not in body


def test_facts_are_dated_and_last_as_long_as_they_should():
    now = [datetime(2026, 3, 2, tzinfo=UTC)]
    kept = turnstate.Retention(log=timedelta(days=30))
    recipe = Recipe(facts=Facts(lifetime=timedelta(days=50)), retention=kept)
    with turnstate.open(":memory:", clock=lambda: now[0]) as store:
        chat = store.session("a", recipe, subject="p")
        tell(chat, "I live in Durban.")
        store.facts("p").correct("city", "Porto")
        store.facts("p").correct("city", "Leeds")
        for alive in (True, True, False):
            now[0] += timedelta(days=20)
            chat.user("Hi")
            store.expire()
            assert bool(store.facts("p")) is alive
            assert ("city: Leeds (said 2026-03-02)" in shown(chat)) is alive


@pytest.mark.parametrize("pinned", [True, False])
def test_an_added_fact_lasts_until_the_last_conversation_is_erased(new_database, clock, pinned):
    day = 86_400
    recipe = Recipe(facts=True, mask=True, retention=turnstate.Retention(state=day, log=30 * day))
    with turnstate.open(new_database(), clock=clock) as store:
        store.session("first", recipe, subject="p").user("Hi")
        store.facts("p").set("plan", "basic", pinned=pinned)
        store.facts("p").correct("plan", "premium, ana@example.com")
        for name in "abc":
            clock.now += 20 * day
            store.expire()
            chat = store.session(name, recipe, subject="p")
            chat.user("Hi")
            assert "plan: premium, [EMAIL" in shown(chat)
        assert "ana@" not in str(store.export("p"))
        clock.now += 31 * day
        store.expire()
        assert store.export("p") == {"subject": "p", "facts": [], "sessions": []}


def test_an_added_fact_does_not_return_when_its_replacement_expires(clock):
    with turnstate.open(":memory:", clock=clock) as store:
        store.facts("p").set("city", "Leeds")
        clock.now += 1
        recipe = Recipe(facts=True, retention=turnstate.Retention(state=60))
        tell(store.session("a", recipe, subject="p"), "I live in Durban.")
        assert [fact.text for fact in store.facts("p")] == ["Durban"]
        clock.now += 120
        assert store.facts("p") == []


def test_a_fact_can_be_set_with_asyncio():
    async def main():
        async with await turnstate.aopen(":memory:") as store:
            facts = await store.facts("p")
            await facts.set("Home town", "Leeds", pinned=True)
            return [(fact.name, fact.text, fact.pinned) for fact in facts]

    assert asyncio.run(main()) == [("home_town", "Leeds", True)]


def test_the_prompt_can_be_replaced(store):
    chat, keeper = store.session("a", Recipe(facts=Facts(prompt="Nenne Fakten."))), Keeper()
    chat.user("Hallo")
    chat.maintain(keeper)
    assert keeper.requests[0].body["messages"][0]["content"] == "Nenne Fakten."


def test_an_answer_to_a_long_question_is_kept(chat):
    chat.assistant("Here is a thought. " * 40 + "Do you have any allergies?")
    state(chat, "Yes, peanuts.", "allergy", "peanuts")
    assert known(chat.facts()) == {"allergy": "peanuts"}


def test_a_replaced_value_leaves_the_summary_but_not_what_was_said_of_others(store):
    chat = store.session("s", Recipe(facts=True, recent=2, summary=turnstate.Summary(every=1)))
    said = ["I live in Durban.", "My sister works in Durban.", "Durban suits me.", "Hm.", "Hm."]
    for text in said:
        tell(chat, text)
        chat.assistant("OK.")
    assert "User said I live in Durban" in sent(ask(chat))
    tell(chat, "I moved to Cape Town.")
    body = sent(ask(chat))
    assert (body.count("Durban"), "My sister works in Durban" in body) == (1, True)


@pytest.mark.parametrize(
    "quote", ["I work at St Brendan\u2019s", "I work ... St. Brendan's", "i work, at st brendans"]
)
def test_a_quote_that_the_model_tidied_is_still_found(chat, quote):
    chat.user("I work at St Brendan's, mostly nights.")
    facts = [{"quote": quote, "name": "workplace", "value": "St Brendan's"}]
    chat.maintain(
        lambda request: completion(json.dumps({"facts": facts})), model="m", format="openai-chat"
    )
    assert [fact.quote for fact in chat.facts()] == ["I work at St Brendan's"]
