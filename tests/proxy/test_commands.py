"""`turnstate run` and `turnstate serve` as real processes, with a small script as the agent."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest
from click.testing import CliRunner

import turnstate
from support.local_model import model_url
from support.postgres import with_schema
from support.provider import Provider, Say
from turnstate._analysis.figures import totals
from turnstate._cli import main
from turnstate._formats.price_list import list_price
from turnstate._proxy import serving
from turnstate._proxy.spending import spending

TURNSTATE = [sys.executable, "-m", "turnstate"]
AGENT = """
import json, os, sys, urllib.request
messages = []
for n in range(int(sys.argv[1])):
    messages.append({"role": "user", "content": f"Note {n}. " + "The shelf is full. " * 40})
    body = json.dumps({"model": "gpt-5", "messages": messages, "max_tokens": 4}).encode()
    headers = {"content-type": "application/json", "x-turnstate-session": "s"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = json.load(urllib.request.urlopen(urllib.request.Request(url, body, headers)))
    messages.append(reply["choices"][0]["message"])
print(messages[-1]["content"])
sys.exit(3)
"""
WAITER = """
import signal, sys, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(0.2)
sys.exit(40 + len(seen))
"""


@pytest.fixture
def env(tmp_path):
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return kept | {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}


def run_agent(env, steps, *options):
    command = [*TURNSTATE, "run", *options, "--", sys.executable, "-c", AGENT, str(steps)]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def test_run_keeps_the_users_upstream_and_accounts_for_this_run_alone(env, tmp_path):
    with Provider() as provider:
        provider.script(*[Say("Noted.")] * 13)
        env["OPENAI_BASE_URL"] = f"{provider.url}/team/v1"
        done = run_agent(env, 12, "--history", "1000", "--no-recall")
        again = run_agent(env, 1, "--observe")
    assert (done.returncode, done.stdout) == (3, "Noted.\n"), done.stderr
    assert {path for path, _ in provider.calls} == {"/team/v1/chat/completions"}
    assert len(provider.bodies[11]["messages"]) < 23
    file = tmp_path / "data/turnstate/sessions.db"
    assert f"-m turnstate recall {file}" in json.dumps(provider.bodies[11])
    assert [path.stat().st_mode & 0o077 for path in (file, file.parent)] == [0, 0]
    assert f"turnstate ui {file}" in done.stderr
    assert "Sent 12 requests" in done.stderr
    assert re.search(r"would have cost \$[\d.]+ instead of \$", done.stderr)
    assert "Sent 1 request." in again.stderr
    numbers = re.search(r"reported (\S+) input tokens \((\S+) .* and (\S+) output", done.stderr)
    given, cached, written = (int(number.replace(",", "")) for number in numbers.groups())
    price = list_price("gpt-5")
    cost = (given - cached) * price.input + cached * price.cache_read + written * price.output
    assert f"about ${cost / 1e6:.4f}." in done.stderr


def test_observed_requests_are_expected_to_read_the_cache(env, tmp_path):
    with Provider() as provider:
        provider.script(*[Say("Noted.")] * 20)
        options = ("--observe", "--upstream", provider.url, "--store", tmp_path / "log.db")
        assert "nothing was saved" in run_agent(env, 20, *options).stderr
    with turnstate.open(tmp_path / "log.db") as store:
        (session,) = store.sessions()
        whole = totals(spending(store, {session.id: 1}).requests)
    assert whole.bill == pytest.approx(whole.appended_bill, rel=0.02)
    assert whole.bill < 0.8 * whole.tokens


def test_the_local_model_answers_through_run(env, tmp_path):
    file = tmp_path / "log.db"
    done = run_agent(env | {"OPENAI_BASE_URL": model_url()}, 6, "--store", file, "--history", "900")
    assert done.returncode == 3, done.stderr
    assert "Sent 6 requests. The provider reported" in done.stderr
    assert "with nothing cut" in done.stderr
    with turnstate.open(file) as store:
        assert store.verify() == []


@contextmanager
def waiting(command, **options):
    def heed_interrupts():  # A shell starts background jobs, such as these tests, ignoring them.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, preexec_fn=heed_interrupts, **options) as run:
        try:
            yield run
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 41), (signal.SIGTERM, 143)])
def test_a_signal_reaches_the_agent(env, number, status):
    command = [*TURNSTATE, "run", sys.executable, "-c", WAITER]
    with waiting(command, env=env, stdout=subprocess.PIPE, start_new_session=True) as run:
        run.stdout.readline()
        run.send_signal(number)
        assert run.wait(30) == status


def test_ctrl_c_at_a_terminal_reaches_the_agent_once(env):
    keyboard, terminal = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", login, *TURNSTATE, "run", sys.executable, "-c", WAITER]
    with waiting(command, env=env, stdin=terminal) as run:
        os.close(terminal)
        with open(keyboard, "r+b", buffering=0) as screen:
            assert b"ready" in screen.readline()
            screen.write(b"\x03")
            assert run.wait(30) == 41


@contextmanager
def served(env, *arguments):
    command = [*TURNSTATE, "serve", *arguments, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=env, text=True, **pipes) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
        assert server.stdout.read() == ""


def converse(env, where, *options):
    with Provider() as provider, served(env, where, "--upstream", provider.url, *options) as url:
        messages = []
        for n in range(4):
            provider.script(Say(f"Answer {n}."))
            messages.append({"role": "user", "content": f"Question {n}?"})
            response = httpx2.post(
                f"{url}/v1/chat/completions?key=secret",
                json={"model": "gpt-5", "messages": messages},
                headers={"x-turnstate-session": "s"},
                timeout=60,
                trust_env=False,
            )
            messages.append(response.json()["choices"][0]["message"])
    with turnstate.open(where) as store:
        (session,) = store.sessions()
        events = store.session(session.id).events()
        assert [e.kind for e in events if e.kind in ("user", "rewind")] == ["user"] * 4


def test_serve_logs_to_the_store_and_prints_no_request(env, tmp_path):
    converse(env, tmp_path / "log.db")


def test_serve_takes_a_limit_on_memory_and_regions_to_mask(tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(
        serving, "open_store", lambda *a, **k: given.append(k) or turnstate.open(*a, **k)
    )
    (tmp_path / "r.toml").write_text("[mask]\nregions = ['DE']")

    def call_once(app, listener):
        body = {"model": "gpt-5", "messages": [{"role": "user", "content": "Call 030 12345678."}]}
        with serving.in_background(app) as url:
            httpx2.post(f"{url}/v1/chat/completions", json=body, trust_env=False).raise_for_status()

    monkeypatch.setattr(serving, "serve", call_once)
    with Provider() as provider:
        provider.script(Say("Done."))
        options = ["--port=0", "--cache-bytes=5000", f"--recipe={tmp_path / 'r.toml'}"]
        words = ["serve", str(tmp_path / "log.db"), f"--upstream={provider.url}", *options]
        assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 0
    assert given[0]["cache_bytes"] == 5000
    assert "12345678" not in json.dumps(provider.bodies[0])


def test_ui_shows_the_log_of_run_unless_it_is_given_a_store(env):
    command = [*TURNSTATE, "ui", "--port=0"]
    refused = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert "has logged nothing yet" in refused.stderr
    with Provider() as provider:
        provider.script(Say("Noted."))
        run_agent(env, 1, "--upstream", provider.url)
    with waiting(
        command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        url = re.search(r"http://\S+", process.stdout.readline())[0]
        assert "Note 0." in httpx2.get(url, trust_env=False, timeout=60).text


def test_workers_share_one_postgres(env, postgres_url, new_schema):
    converse(env, with_schema(postgres_url, new_schema()), "--workers", "2")


@pytest.mark.parametrize(
    ("toml", "options", "message"),
    [
        ("histroy = 5", [], "r.toml: there is no setting 'histroy'; did you mean 'history'?"),
        ("history = 'a'", [], "r.toml: Recipe.history must be a whole number"),
        ("[mask]\nkinds = 5", [], "r.toml: Mask.kinds must be a list of strings"),
        ("[mask]\nkind = []", [], "'mask.kind'"),
        ("summary = true", [], "summary needs Python code"),
        ("history = = 1", [], "line 1"),
        ("mask = true", ["--observe"], "cannot mask"),
        ("", ["--upstream", "localhost:80"], "--upstream must be a URL"),
        ("", ["--host", "0.0.0.0"], "set TURNSTATE_PROXY_TOKEN"),
        ("", ["--workers", "2"], "need a Postgres store"),
    ],
)
def test_bad_settings_are_named_before_a_store_is_made(tmp_path, toml, options, message):
    (tmp_path / "r.toml").write_text(toml)
    arguments = ["serve", str(tmp_path / "log.db"), "--recipe", str(tmp_path / "r.toml"), *options]
    result = CliRunner().invoke(main, arguments, env={"TURNSTATE_PROXY_TOKEN": None})
    assert result.exit_code
    assert message in result.output
    assert not (tmp_path / "log.db").exists()
