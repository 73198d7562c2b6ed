import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from click.testing import CliRunner
from starlette.applications import Starlette
from starlette.routing import Mount

import turnstate
from support.inspected import client_of
from turnstate._cli import main
from turnstate.inspector import app


@pytest.fixture
def store(tmp_path):
    with turnstate.open(tmp_path / "chats.db") as store:
        store.session("case").user("Hello.")
        yield store


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[("localhost:8642", 200), ("127.0.0.1", 200), ("[::1]:1", 200), ("LOCALHOST", 200)],
        *[("other.test", 400), ("localhost.other.test", 400), ("a@localhost", 400)],
        *[("", 400), ("[", 400)],
    ],
)
def test_it_answers_only_to_its_own_names(store, host, status):
    assert client_of(app(store)).get("/", headers={"Host": host}).status_code == status


def test_without_a_token_only_this_machine_may_look(store):
    assert client_of(app(store), address="192.0.2.1").get("/").status_code == 403


def test_a_token_opens_it_to_others_and_is_asked_of_all(store):
    guarded = app(store, token="sésame", hosts=["localhost", "ops.test"])
    for address in ("192.0.2.1", "127.0.0.1"):
        get = client_of(guarded, address=address).get
        assert get("/", auth=("anyone", "sésame"), headers={"Host": "ops.test"}).is_success
        assert get("/", headers={"Authorization": "Bearer sésame".encode()}).is_success
        assert get("/", auth=("", "sésame"), headers={"Host": "other.test"}).status_code == 400
        assert get("/", auth=("sésame", "wrong")).status_code == 401
        for wrong in ("", "Bearer ", "Basic !", "Bearer s"):
            refusal = get("/body?session=case", headers={"Authorization": wrong})
            assert refusal.status_code == 401
            assert refusal.headers["WWW-Authenticate"].startswith("Basic")


@pytest.mark.parametrize(
    "options", [{"hosts": ["ops.test"]}, {"hosts": ["*"]}, {"token": " "}, {"hosts": "localhost"}]
)
def test_unsafe_settings_are_refused(store, options):
    with pytest.raises(turnstate.InvalidInput, match=r"token|hosts"):
        app(store, **options)


def test_every_answer_has_the_policy_and_no_route_takes_a_write(store):
    client = client_of(app(store))
    for path in ("/", "/timeline?session=case", "/style.css", "/charts?session=no", "/nowhere"):
        headers = client.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["Cache-Control"] == "no-store"
        assert client.post(path).status_code in (404, 405)


def test_mounted_under_a_prefix_it_is_still_guarded(store):
    outer = Starlette(routes=[Mount("/ops/turnstate", app(store))])
    page = client_of(outer).get("/ops/turnstate")
    assert page.url.path == "/ops/turnstate/"
    assert 'href="./charts?session=case"' in page.text
    assert client_of(outer, address="192.0.2.1").get("/ops/turnstate/").status_code == 403


def test_the_command_needs_a_token_beyond_loopback(store, tmp_path, monkeypatch):
    monkeypatch.delenv("TURNSTATE_UI_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *a, **k: pytest.fail("it tried to listen"))
    result = CliRunner().invoke(main, ["ui", str(tmp_path / "chats.db"), "--host", "0.0.0.0"])
    assert result.exit_code == 2
    assert "TURNSTATE_UI_TOKEN" in result.stderr


def test_the_command_says_what_is_wrong(store, tmp_path, monkeypatch):
    def error(name, port=0):
        result = CliRunner().invoke(main, ["ui", str(tmp_path / name), "--port", port])
        assert result.exit_code == 1
        return result.stderr

    assert "no such store" in error("none.db")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in error("chats.db", taken.getsockname()[1])
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "extra 'ui'" in error("chats.db")


def test_the_command_serves_until_it_is_interrupted(store, tmp_path):
    command = [sys.executable, "-m", "turnstate", "ui", tmp_path / "chats.db", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            (url,) = [word for word in server.stdout.readline().split() if "://" in word]
            assert url.startswith("http://127.0.0.1:")
            with build_opener(ProxyHandler({})).open(f"{url}timeline?session=case") as page:
                assert b"Hello." in page.read()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
