"""What a turn reads does not grow with the subject's sessions, and is never out of date."""

import json
from datetime import UTC, datetime, timedelta

import turnstate
from turnstate._stores.log import Log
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


def test_the_rows_that_a_turn_reads_do_not_grow(monkeypatch):
    rows, shares = [], Log.shares
    monkeypatch.setattr(Log, "shares", lambda *args: rows.append(shares(*args)) or rows[-1])
    with turnstate.open(":memory:") as store:
        read = []
        for start in (0, 18, 36, 54):
            rows.clear()
            chatter(store, range(start, start + 18))
            read.append(sum(map(len, rows)))
        assert 0 < read[3] <= read[1] * 1.1
        assert "Town71" in sent(store)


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
