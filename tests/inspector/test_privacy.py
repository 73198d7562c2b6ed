"""It never writes, never unmasks, and shows nothing that has expired or been erased."""

import pytest

import turnstate
from support.inspected import Reader, contents, converse
from support.talk import ask

DAY = 86_400
RETENTION = turnstate.Retention(state=DAY, log=10 * DAY)


@pytest.fixture
def store(new_database, clock):
    with turnstate.open(new_database(), clock=clock) as store:
        yield store


@pytest.fixture
def memory():
    """For slow tests in which the kind of store plays no part."""
    with turnstate.open(":memory:", vault_key="k" * 32) as store:
        yield store


def all_shown(store, name="case"):
    """The text of every page, which must leave the store as it was."""
    before = contents(store)
    rows = store._log.database.run(
        "SELECT kind FROM events JOIN sessions ON session = id WHERE name = ? ORDER BY seq", (name,)
    )
    text = "\n".join(page.text for page in Reader(store).everything(name, [k for (k,) in rows]))
    assert contents(store) == before
    return text


def test_masked_values_stay_masked(memory):
    chat = converse(memory, mask=True)
    said = chat.user("Write to ann@example.com.")
    ask(chat)
    assert "ann@example.com" in chat.unmask(said.text)
    shown = all_shown(memory)
    assert "ann@example.com" not in shown
    assert "Write to" in shown
    assert "WORKING" in shown


def test_expired_working_state_is_hidden_before_expire_has_run(store, clock):
    chat = converse(store, retention=RETENTION)
    clock.now += DAY
    shown = all_shown(store)
    assert "WORKING" not in shown
    assert "User said" not in shown
    assert "Order A-17 is late" in shown  # Messages last as long as the log.

    chat.work.task("A fresh task.")
    reader = Reader(store)
    assert "A fresh task." in reader.text("memory")
    assert "WORKING" not in reader.text("timeline", **{"from": 1})
    assert reader.get("memory", n=5).status_code == 410


def test_an_expired_rule_is_not_shown_as_part_of_the_instructions(store, clock):
    chat = store.session("case", turnstate.Recipe(retention=RETENTION))
    chat.user("Hello.")
    plain = ask(chat)
    chat.work.constrain("limit", "WORKING limit")
    ruled = ask(chat)
    clock.now += DAY
    reader = Reader(store)
    for _ in ("before expire", "after it"):
        assert [reader.get("body", n=r.id).status_code for r in (plain, ruled)] == [200, 410]
        assert "WORKING" not in all_shown(store)
        store.expire()


def test_an_expired_log_is_hidden_before_expire_has_run(store, clock):
    store.session("old-case", turnstate.Recipe(retention=RETENTION), subject="ann").user("Hello.")
    store.session("other").user("Hi.")
    clock.now += 10 * DAY
    assert "Hello." not in all_shown(store, "old-case")
    listed = Reader(store).text("")
    assert "other" in listed
    assert "old-case" not in listed
    assert "1 more on this page has expired" in listed


def test_what_was_redacted_or_erased_is_gone(memory):
    converse(memory)
    reader = Reader(memory)
    assert "Durban" in reader.text("memory")
    memory.redact("case", 3)
    assert "Durban" not in all_shown(memory)
    memory.erase(subject="ann")
    assert reader.get("timeline").status_code == 410
