from pathlib import Path

import pytest

import turnstate
from support.disk import on_disk
from turnstate import Recipe, Retention

KEY = "a key of sufficient length"


@pytest.fixture
def store(cli):
    with turnstate.open("s.db", vault_key=KEY, clock=lambda: 1_000_000) as store:
        recipe = Recipe(mask=True, retention=Retention(state=60))
        chat = store.session("a\x1b", recipe, subject="p")
        chat.user("swordfish, says ada@mail.org")
        chat.work.task("marlin")
        store.session("b", subject="q").user("Hello")
        yield store


@pytest.mark.parametrize(
    ("command", "word"),
    [
        (["erase", "s.db", "--subject", "p"], b"swordfish"),
        (["erase", "s.db", "--session", "a\x1b"], b"swordfish"),
        (["redact", "s.db", "a\x1b", 2], b"swordfish"),
        (["expire", "s.db"], b"marlin"),
    ],
)
def test_a_dry_run_says_what_the_real_one_removes(cli, store, command, word):
    printed = cli.text(*command, "--dry-run")
    assert printed.startswith("Would remove")
    assert "session a\\u001b" in printed
    planned = cli.json(*command, "--dry-run")
    assert word in on_disk(store)
    assert cli.json(*command) == planned | {"dry_run": False}
    assert (word in on_disk(store), b"Hello" in on_disk(store), store.verify()) == (False, True, [])
    assert cli.text(*command).startswith("Nothing to remove")


def test_the_log_says_what_was_removed(cli, store):
    cli.text("redact", "s.db", "a\x1b", 2)
    cli.text("expire", "s.db")
    printed = cli.text("log", "s.db", "a\x1b")
    for words in ("user, erased", "erased: content of events 2", "work, expired", "nothing before"):
        assert words in printed


def test_mistakes_are_refused(cli, store):
    for command in ("erase", "export"):
        assert cli.run(command, "s.db").exit_code == 2
    assert cli.run("erase", "s.db", "--subject", "p", "--session", "b").exit_code == 2
    assert cli.run("export", "s.db", "b", "--subject", "p").exit_code == 2
    assert cli.run("export", "s.db", "--subject", "p", "--events").exit_code == 2
    assert "no event 9" in cli.error("redact", "s.db", "b", 9)
    assert "'recipe'" in cli.error("redact", "s.db", "b", 1)
    assert "no subject 'x'" in cli.error("export", "s.db", "--subject", "x")
    cli.error("expire", "missing.db")
    assert (len(store.sessions()), Path("missing.db").exists()) == (2, False)


def test_a_subjects_export_has_the_vaults_values_only_with_its_key(cli, store, monkeypatch):
    command = ("export", "s.db", "--subject", "p")
    monkeypatch.delenv("TURNSTATE_VAULT_KEY", raising=False)
    printed = cli.text(*command)
    assert [word in printed for word in ("swordfish", "ada@", "Hello")] == [True, False, False]
    monkeypatch.setenv("TURNSTATE_VAULT_KEY", KEY)
    assert list(cli.json(*command)["sessions"][0]["vault"].values()) == ["ada@mail.org"]
    monkeypatch.setenv("TURNSTATE_VAULT_KEY", KEY + "!")
    assert "not the key" in cli.error(*command)


def test_an_export_gives_no_vault_to_a_store_that_has_none(cli, monkeypatch):
    monkeypatch.setenv("TURNSTATE_VAULT_KEY", KEY)
    with turnstate.open("plain.db") as store:
        chat = store.session("a", Recipe(mask=True), subject="p")
        assert cli.json("export", "plain.db", "--subject", "p")["sessions"][0]["vault"] is None
        assert "@" not in chat.user("ada@mail.org").text
