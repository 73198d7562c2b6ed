import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import turnstate
from turnstate._formats import FORMATS

TALK = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
AWKWARD = "[red]a[/x] :smile: \x1b[2J \x9b \u202e \x07 東"
TURNSTATE = [sys.executable, "-m", "turnstate"]


@pytest.fixture
def chat(cli):
    with turnstate.open("s.db") as store:
        yield store.session("order", subject="customer-88")


def test_import_is_safe_to_repeat_even_after_the_session_went_on(cli):
    file = cli.save("talk.json", TALK)
    assert "Imported 1 session" in cli.text("import", "s.db", file)
    with turnstate.open("s.db") as store:
        store.session("talk").user("More")
    assert "already there" in cli.text("import", "s.db", file)
    assert [event["text"] for event in cli.json("log", "s.db", "talk")] == ["Hello", "Hi", "More"]


@pytest.mark.parametrize("taken", ["order", "imported"])
def test_import_takes_nothing_when_one_id_is_taken(cli, chat, taken):
    cli.text("import", "s.db", cli.save("imported.json", TALK[1:]))
    before = cli.json("sessions", "s.db")
    file = cli.save("r.jsonl", {"id": "new", "messages": TALK}, {"id": taken, "messages": TALK})
    error = cli.error("import", "s.db", file)
    assert f"r.jsonl, line 2: s.db already has a session '{taken}'" in error
    assert cli.json("sessions", "s.db") == before
    renamed = cli.json("import", "s.db", file, "--prefix", "old/")
    assert [row["session"] for row in renamed] == ["old/new", f"old/{taken}"]


@pytest.mark.parametrize("format", FORMATS)
def test_import_reads_back_what_export_writes(cli, sample, format):
    cli.text("import", "s.db", cli.save("run.json", sample[2]["messages"][:9]))
    written = cli.text("export", "s.db", "run", "--format", format)
    cli.text("import", "s.db", "-", "--session", "copy", input=written)
    assert cli.json("export", "s.db", "copy") == json.loads(written)
    assert "shop/payments.py" in written


def test_export_writes_raw_events_and_spares_the_store(cli, chat):
    chat.exclude(chat.user("Hello"), why="a test")
    cli.text("export", "s.db", "order", "--events", "-o", "events.jsonl")
    written = [json.loads(line) for line in Path("events.jsonl").read_text().splitlines()]
    assert [(e["seq"], e["kind"], e["data"]) for e in written] == [
        (e.seq, e.kind, e.data) for e in chat.events()
    ]
    assert cli.json("export", "s.db", "order", "--events") == written
    assert "would overwrite s.db" in cli.error("export", "s.db", "order", "-o", "s.db")


def test_sessions_and_log_show_what_happened(cli, chat):
    chat.correct(chat.user("Secret"), "Line one\nline two")
    chat.rewind(before=chat.assistant("Undone"))
    (row,) = cli.json("sessions", "s.db")
    assert (row["id"], row["subject"], row["events"]) == ("order", "customer-88", 5)
    assert "customer-88" in cli.text("sessions", "s.db")
    assert "[rewound] Undone" in cli.text("log", "s.db", "order")
    for options in ([], ["--full"], ["--json"]):
        seen = cli.text("log", "s.db", "order", "--audience", "user", *options)
        assert "line two" in seen
        assert "Undone" not in seen
        assert "Secret" not in seen


def test_show_gives_the_exact_request_and_the_reasons(cli, chat):
    assert "has no requests" in cli.error("show", "s.db", "order")
    wrong = chat.user("Wrong order")
    first = chat.request("anthropic", model="m")
    chat.exclude(wrong, why="sent by mistake")
    right = chat.user("Right order")
    latest = chat.request("anthropic", model="m")
    assert cli.json("show", "s.db", "order", first.id)["body"] == first.body
    shown = cli.json("show", "s.db", "order")
    assert json.dumps(shown["body"]) == json.dumps(latest.body)
    reasons = {event["event"]: event["reason"] for event in shown["events"]}
    assert list(reasons) == list(range(1, latest.id))
    assert (reasons[wrong.seq], reasons[right.seq]) == ("excluded", "sent")
    text = cli.text("show", "s.db", "order")
    assert json.JSONDecoder().raw_decode(text)[0] == latest.body
    assert "sent by mistake" in text
    assert "not a request" in cli.error("show", "s.db", "order", wrong.seq)
    assert "has no event 99" in cli.error("show", "s.db", "order", 99)


def test_verify_locates_damage(cli, chat):
    event = chat.user("Pay 10")
    assert cli.json("verify", "s.db") == {"ok": True, "problems": []}
    with closing(sqlite3.connect("s.db")) as database, database:
        database.execute("DROP TRIGGER events_are_never_updated")
        database.execute("UPDATE events SET payload = replace(payload, 'Pay 10', 'Pay 99')")
    plain, data = cli.run("verify", "s.db"), cli.run("verify", "s.db", "--json")
    assert plain.exit_code == data.exit_code == 1
    assert f"session 'order', event {event.seq}" in plain.stdout
    assert json.loads(data.stdout)["problems"][0]["event"] == event.seq


@pytest.mark.parametrize("command", ["sessions", "verify", "log x", "show x", "export x"])
def test_reading_creates_nothing(cli, command):
    name, *session = command.split()
    assert "no such store" in cli.error(name, "s.db", *session)
    assert os.listdir() == []
    if session:
        turnstate.open("s.db").close()
        assert "no session 'x'" in cli.error(name, "s.db", *session)
        assert cli.json("sessions", "s.db") == []


@pytest.mark.parametrize("command", ["sessions", "log", "log --full", "show", "export"])
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_logged_text_is_printed_as_text(cli, command, options):
    with turnstate.open("s.db") as store:
        chat = store.session(AWKWARD)
        chat.user(AWKWARD + "\ud83d\0")
        chat.request("openai-chat", model=AWKWARD)
    session = [] if command == "sessions" else [AWKWARD]
    printed = cli.text(*command.split(), "s.db", *session, *options)
    assert r"[red]a[/x] :smile: \u001b[2J \u009b \u202e \u0007" in printed
    assert printed.replace("\n", "").isprintable()


def test_characters_that_the_terminal_lacks_are_escaped(chat):
    chat.user("東京")
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*TURNSTATE, "log", "s.db", "order"], env=environment)
    assert rb"\u6771\u4eac" in printed


@pytest.mark.parametrize("command", ["sessions s.db", "log s.db order", "export s.db order"])
def test_a_closed_pipe_is_quiet(chat, command):
    chat.user("Hello")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*TURNSTATE, *command.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_a_terminal_sees_progress_and_the_output_stays_clean(cli):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    command = [*TURNSTATE, "import", "s.db", cli.save("talk.json", TALK), "--json"]
    environment = {**os.environ, "TERM": "xterm"}
    printed = subprocess.check_output(command, stderr=terminal, env=environment)
    os.close(terminal)
    assert b"Importing" in os.read(screen, 65_536)
    os.close(screen)
    assert json.loads(printed)[0]["session"] == "talk"
