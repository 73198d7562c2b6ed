"""What a turn reads does not grow with the subject's sessions, and is never out of date."""

import json
from datetime import UTC, datetime, timedelta

import turnstate
from support.regular import Regular
from turnstate._stores import share_index
from turnstate.testing import ScriptedModel

RECIPE = turnstate.Recipe(budget=4000, facts=True)


def tell(store, session, name, value, recipe=RECIPE):
    chat = store.session(session, recipe, subject="u")
    said = chat.user(f"My {name} is {value}.")
    chat.assistant("ok")
    fact = {"quote": f"My {name} is {value}", "name": name, "value": value}
    chat.maintain(ScriptedModel(json.dumps({"facts": [fact]})))
    return said


def chatter(store, numbers):
    for n in numbers:
        tell(store, f"s{n}", "city", f"Town{n}")


def sent(store):
    chat = store.session("now", RECIPE, subject="u")
    chat.user("Hello.")
    return json.dumps(chat.request("openai-chat", model="m").body)


def test_the_work_of_a_turn_does_not_grow(new_database):
    with Regular(new_database()) as person:
        work = []
        for sessions in (40, 100):  # Both have more than a search for endings looks at.
            person.talk_until(sessions)
            with person.counting() as counted:
                body, shown = person.turn()
            assert all(text in body for text in ("Patel", f"city: Town{sessions - 1}", "Noted"))
            assert shown == "ana@example.com"
            work.append(counted)
    assert 0 < work[1].statements <= work[0].statements
    assert 0 < work[1].rows < work[0].rows + 50


def test_the_total_that_ranks_words_follows_writes_and_erasures(store):
    def total():
        store.search("city", subject="u")
        return store._log.database.run("SELECT total FROM search_subjects")

    chatter(store, range(3))
    assert total() == [(6,)]
    late = store.session("late")
    late.user("I keep bees.")
    assert late.search("bees")
    store.session("late", subject="u")
    assert total() == [(7,)]
    assert store.search("bees", subject="u") == late.search("bees") != []
    store.erase(session="s0")
    assert total() == [(5,)]
    for table in ("subjects", "marks", "entries", "words"):
        store._log.database.run(f"DELETE FROM search_{table}")
    assert total() == [(5,)]
    store.erase(subject="u")
    assert total() == store._log.database.run("SELECT * FROM share_index") == []


def test_sessions_from_before_the_index_are_read_and_then_listed(store):
    chatter(store, range(3))
    database = store._log.database
    database.run("DELETE FROM share_index")
    share_index.list_all(database)
    assert [fact.text for fact in store.facts("u")] == ["Town2"]
    assert "city: Town2" in sent(store)
    assert share_index.unlisted(database, "u") == []


def test_changes_to_old_sessions_take_effect_at_once(new_database):
    now = datetime(2026, 3, 2, tzinfo=UTC)
    path = new_database()
    with (
        turnstate.open(path, clock=lambda: now) as store,
        turnstate.open(path, clock=lambda: now) as other,
    ):
        brief = turnstate.Recipe(facts=True, retention=turnstate.Retention(state=timedelta(days=1)))
        said = {}
        for pet in ("Rex", "Tom", "Bob", "Kit"):
            now += timedelta(minutes=1)
            said[pet] = tell(store, pet, "pet", pet, brief if pet == "Kit" else RECIPE)
        chatter(store, range(20))
        assert "pet: Kit" in sent(store)
        now += timedelta(days=2)
        assert "pet: Bob" in sent(store)
        other.erase(session="Bob")
        assert "pet: Tom" in sent(store)
        other.redact("Tom", said["Tom"])
        assert "pet: Rex" in sent(store)
        tell(other, "s0", "pet", "Max")
        assert "pet: Max" in sent(store)
