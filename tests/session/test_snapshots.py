import pytest
from pydantic import BaseModel

import turnstate
from support.keeper import Keeper
from support.talk import ask, tool_steps, words
from turnstate import Recipe, Summary
from turnstate._stores.log import Log


class Case(BaseModel):
    note: str = ""


def fill(where, awkward, turns=25):
    recipe = Recipe(
        budget=3000, summary=Summary(every=500), facts=True, count=(awkward and len) or None
    )
    with turnstate.open(where) as store:
        chat = store.session("s", recipe, subject="p")
        chat.instruct(f"Be kind{awkward}")
        chat.plan.approve(chat.plan.propose(["One", "Two"]))
        for n in range(turns):
            said = chat.user(f"I live in Town{'abc'[n % 3]}. Size {n} please. {words(30)}")
            chat.work.constrain("size", f"Size {n}", source=said)
            chat.state(Case).set({"note": f"turn {n}"})
            tool_steps(chat, 1, size=60, start=n)
            chat.assistant("Done")
            chat.maintain(Keeper())
        return said.seq


def next_request(where, change=None):
    with turnstate.open(where, clock=lambda: 2e9) as store:
        if change:
            store._log.database.run(change)
        request = store.session("s").preview("anthropic", model="m")
        return request.body, request.report


@pytest.mark.parametrize("awkward", ["", "\ud83d"])
def test_deleting_or_damaging_them_changes_nothing_but_how_much_is_read(
    new_database, monkeypatch, awkward
):
    where, read, firsts = new_database(), Log.read, []
    last = fill(where, awkward)
    monkeypatch.setattr(Log, "read", lambda *args: firsts.append(args[2]) or read(*args))
    quick = next_request(where)
    assert all(first > last - 70 for first in firsts)
    firsts.clear()
    assert next_request(where, "UPDATE snapshots SET payload = substr(payload, 1, 99)") == quick
    assert next_request(where, "DELETE FROM snapshots") == quick
    assert firsts == [1, 1]


def test_one_that_a_rewind_undid_is_not_used(new_database):
    where = new_database()
    fill(where, "")
    with turnstate.open(where) as store:
        chat = store.session("s")
        chat.rewind(before=chat.timeline()[4])
        assert "Size 1" in str(ask(chat).body)
    assert next_request(where) == next_request(where, "DELETE FROM snapshots")
