"""Other people's agents, unmodified. `make test-agents` installs them and runs these."""

import json
import re
import sys
from pathlib import Path

import pytest

import turnstate
from support.isolation import run_isolated
from support.stocktaking import BUDGET, FAILS, STEPS, TASK
from support.validity import problems

HERE = Path(__file__).parent
COMMANDS = {
    "mini-tools": 'bash {"command": "./count %d"}',
    "mini-text": "`./count %d`",
    "smol-tools": 'count {"shelf": %d}',
    "smol-code": "`print(count(shelf=%d))`",
}


def run(folder, script, *arguments):
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return run_isolated([sys.executable, HERE / script, *arguments], folder, settings=offline)


def test_an_isolated_program_has_only_loopback_and_none_of_our_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("OURS", "ours")
    code = "import os, socket; print(socket.if_nameindex(), os.getenv('OURS'), os.getenv('HOME'))"
    assert run_isolated([sys.executable, "-c", code], tmp_path) == f"[(1, 'lo')] None {tmp_path}\n"


@pytest.mark.parametrize("agent", COMMANDS)
def test_sixty_steps_with_no_rewind_and_a_digest_that_says_what_ran(agent, tmp_path):
    assert run(tmp_path, "drive.py", agent).endswith("counted\n")
    bodies = json.loads((tmp_path / "bodies.json").read_text())
    with turnstate.open(tmp_path / "chats.db") as store:
        chat = store.session("run")
        kinds = [event.kind for event in chat.events()]
        requests = [chat.replay(event) for event in chat.events() if event.kind == "request"]
        assert store.verify() == []
    assert "rewind" not in kinds
    assert len(bodies) == STEPS
    assert [request.body for request in requests] == bodies
    assert max(len(json.dumps(body)) for body in bodies) <= 4 * BUDGET
    for body in bodies:
        assert problems("openai-chat", body) == []
        assert TASK in str(body["messages"][1])

    texts = [message["content"] for message in bodies[-1]["messages"]]
    digest = "\n".join(t for t in texts if isinstance(t, str) and t.startswith("<digest"))
    assert re.search(rf"failed: .*shelf{FAILS[0]}.txt: No such file", digest)
    named = [n for n in range(STEPS) if f"{COMMANDS[agent] % n} gave" in digest]
    assert len(named) >= 20
    assert not re.search("Calling tools|<code>|Observation:|user said|```", digest)


def test_the_manual(tmp_path):
    run(tmp_path, "manual.py")
    with turnstate.open(tmp_path / "chats.db") as store:

        def kinds(name):
            return [event.kind for event in store.session(name).events()]

        for name in ("litellm", "streamed", "async"):
            assert kinds(name) == ["user", "request", "assistant"]
        tasks = [found.id for found in store.sessions() if found.id.startswith("order-1042/")]
        asked = sorted(store.session(name).timeline()[0].text for name in tasks)
        assert asked == ["Trace order 1.", "Trace order 2."]
        for name in ("order-1042", *tasks):
            assert kinds(name).count("request") == 2
            assert "rewind" not in kinds(name)
