import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import turnstate
from support.talk import ask, contents, sent, tool_steps, words
from turnstate._stores.sqlite import database


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chats.db"


def sql(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def filled(path, steps=3, **recipe):
    with turnstate.open(path) as store:
        chat = store.session("s", turnstate.Recipe(**recipe))
        chat.user(words(3000 if not recipe else 30))
        return [(request.id, sent(request)) for request in tool_steps(chat, steps)]


def test_it_is_durable(path):
    with turnstate.open(path) as store:
        run = store._log.database.run
        assert (run("PRAGMA journal_mode"), run("PRAGMA synchronous")) == ([("wal",)], [(2,)])


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET payload = '{}'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events",
    ],
)
def test_the_database_refuses_to_change_an_event(path, statement):
    filled(path)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(path, statement)


def test_large_content_is_stored_once(path):
    text = words(300_000)
    with turnstate.open(path) as store:
        for name in "abc":
            chat = store.session(name)
            chat.user(text)
            for format in ("openai-chat", "anthropic", "gemini"):
                ask(chat, format)
    assert path.stat().st_size < 1.2 * len(text)


@pytest.mark.parametrize("recipe", [{"budget": 4000}, {"budget": None}])
def test_disk_grows_with_what_was_said(tmp_path, recipe):
    for steps in (60, 240):
        filled(tmp_path / str(steps), steps, **recipe)
    assert (tmp_path / "240").stat().st_size < 4.4 * (tmp_path / "60").stat().st_size


def test_another_process_replays_the_same_bytes(path):
    requests = filled(path, 60, budget=2500)
    program = (
        "import json, sys, turnstate\n"
        "chat = turnstate.open(sys.argv[1]).session('s')\n"
        "ids = [e.seq for e in chat.events() if e.kind == 'request']\n"
        "print(json.dumps([[i, json.dumps(chat.replay(i).body, ensure_ascii=False)] for i in ids]))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, path])
    assert list(map(tuple, json.loads(output))) == requests


def test_two_connections_see_one_order(path):
    with turnstate.open(path) as one, turnstate.open(path) as two:
        a, b = one.session("s"), two.session("s")
        a.user("1")
        wrong = b.user("2")
        a.rewind(before=wrong)
        b.user("3")
        assert contents(ask(a)) == contents(ask(b)) == ["1", "3"]


def test_a_rolled_back_write_is_forgotten(path):
    with turnstate.open(path) as store, turnstate.open(path) as other:
        chat = store.session("s")
        chat.user("kept")

        def doomed():
            with store._atomic():
                chat.user("lost")
                raise KeyError

        with pytest.raises(KeyError):
            doomed()
        other.session("s").user("from elsewhere")
        assert contents(ask(chat)) == ["kept", "from elsewhere"]


def test_a_later_release_migrates_forward_and_an_earlier_one_refuses(path, monkeypatch):
    requests = filled(path)
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("CREATE TABLE later (x)",)))
        with turnstate.open(path) as store:
            assert sent(store.session("s").replay(requests[-1][0])) == requests[-1][1]
    assert sql(path, "SELECT * FROM later") == []
    with pytest.raises(turnstate.StoreError, match="upgrade turnstate"):
        turnstate.open(path)


@pytest.mark.parametrize("kind", ["database", "text"])
def test_a_file_that_is_not_ours_is_refused_and_left_alone(path, kind):
    if kind == "database":
        sql(path, "CREATE TABLE invoices (id)")
    else:
        path.write_text("Dear diary, " * 100)
    before = path.read_bytes()
    with pytest.raises(turnstate.StoreError, match="not a turnstate store"):
        turnstate.open(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "event", "cause"),
    [
        ("UPDATE events SET payload = replace(payload, 'page0', 'pageX')", 4, "checksum"),
        ("DELETE FROM events WHERE seq = 4", 4, "missing"),
        ("DELETE FROM events WHERE seq = 10", 10, "missing"),
        ("UPDATE blobs SET data = x'00'", 1, "blob"),
    ],
)
def test_verify_locates_damage(path, damage, event, cause):
    filled(path)
    with turnstate.open(path) as store:
        assert store.verify() == []
    triggers = sql(path, "SELECT name FROM sqlite_master WHERE type = 'trigger'")
    sql(path, *(f"DROP TRIGGER {name}" for (name,) in triggers), damage)
    with turnstate.open(path) as store:
        (problem,) = store.verify()
    assert (problem.session, problem.event) == ("s", event)
    assert cause in problem.cause
