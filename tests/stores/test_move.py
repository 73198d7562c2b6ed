"""`turnstate move`, and URLs on the command line."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import turnstate
from support.postgres import with_schema
from support.talk import sent, tool_steps, words
from turnstate._cli import main
from turnstate._session.admin import to_postgres
from turnstate._stores.copy_rows import MOVED
from turnstate._stores.postgres.schema import TABLES

KEY = "a key of sufficient length"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def url(postgres_url, new_schema):
    return with_schema(postgres_url, new_schema())


@pytest.fixture
def path(tmp_path):
    with turnstate.open(tmp_path / "s.db") as store:
        store.session("s").user("plum \\N \t \0")
    return tmp_path / "s.db"


def sessions(url):
    with turnstate.open(url) as store:
        return store.sessions()


def test_everything_arrives(path, url):
    with turnstate.open(path, vault_key=KEY) as store:
        chat = store.session("s", turnstate.Recipe(mask=True), subject="p")
        secret = chat.user("swordfish")
        masked = chat.user(f"ada@mail.org {words(1500)}", key="k")
        store.redact("s", secret)
        requests = tool_steps(chat, 3, size=30)
        chat.fork("f")
        store.session("gone").user("Hello")
        store.erase(session="gone")
        before = store.sessions(), store.export("p"), chat.search("plum")
    result = run("move", path, url, "--json")
    assert json.loads(result.stdout) == {"sessions": 2, "events": sum(s.events for s in before[0])}
    with turnstate.open(url, vault_key=KEY) as store:
        chat = store.session("s")
        assert (store.sessions(), store.export("p"), chat.search("plum")) == before
        assert [sent(chat.replay(r.id)) for r in requests] == [sent(r) for r in requests]
        assert chat.unmask(masked.text).startswith("ada@mail.org")
        assert chat.user(f"ada@mail.org {words(1500)}", key="k").seq == masked.seq
        with pytest.raises(turnstate.Erased):
            store.session("gone").replay(1)
        store.session("new").user("Hello")
        assert store.erase(session="s").sessions == ("s", "f")


def test_only_caches_and_scratch_tables_stay_behind(path):
    with closing(sqlite3.connect(path)) as connection:
        rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    tables = {name for (name,) in rows if not name.startswith(("sqlite_", "search_words_"))}
    assert tables == set(TABLES) - {"turnstate_format"}
    assert {name for name in tables - set(MOVED) if not name.startswith("search_")} == {"erasing"}


def test_a_store_in_use_is_not_written_over(path, url):
    assert run("move", path, url).exit_code == 0
    assert "already in use" in run("move", path, url).stderr


def test_a_damaged_store_does_not_move(path, url):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DROP TRIGGER events_are_never_updated")
        connection.execute("UPDATE events SET payload = replace(payload, 'plum', 'pear')")
    assert "session 's', event 1" in run("move", path, url).stderr
    assert sessions(url) == []


def test_a_write_during_the_move_stops_it(path, url, monkeypatch):
    def verify_while_writing(log, clock):
        with turnstate.open(path) as store:
            store.session("s").user("late")
        return []

    monkeypatch.setattr(to_postgres, "verify", verify_while_writing)
    assert "stop its writers" in run("move", path, url).stderr
    assert sessions(url) == []


def test_commands_take_a_url_and_never_print_its_password(postgres_server, tmp_path):
    url = with_schema(postgres_server.url.replace("@", ":swordfish@"), "commands")
    said = [{"role": "user", "content": "plum"}, {"role": "assistant", "content": "pear"}]
    (file := tmp_path / "run.json").write_text(json.dumps({"messages": said}))
    results = [
        run("import", url, file, "--session", "s"),
        run("compare", file, "--budget", 2000, "--store", url),
        run("search", url, "s", "plum"),
        run("export", url, "s", "-o", tmp_path / "out.json"),
        run("erase", url, "--session", "absent"),
        run("verify", url),
    ]
    assert [result.exit_code for result in results] == [0] * 6
    assert "?schema=commands is sound" in results[-1].stdout
    assert not any("swordfish" in result.output for result in results)
