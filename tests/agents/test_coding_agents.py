"""Claude Code, Codex, opencode and the TypeScript SDKs, unmodified, through `turnstate run`."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import turnstate
from support import coding_model as course
from support.isolation import run_isolated
from support.shared import PROJECT
from support.stocktaking import TASK, listing
from support.validity import problems

HERE = Path(__file__).parent
MODULES = Path(os.environ.get("TURNSTATE_NPM", PROJECT / "build/npm")).resolve() / "node_modules"
FORMATS = {"claude": "anthropic", "codex": "openai-responses", "opencode": "anthropic"}
SETTINGS = {
    "PYTHONPATH": f"{PROJECT / 'src'}:{PROJECT / 'tests'}",
    "PATH": f"{Path(shutil.which('node') or '/usr/bin/node').parent}:/usr/bin:/bin:/usr/sbin:/sbin",
    "CODEX_API_KEY": "unused",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",
}


def logged(folder):
    """The replayed requests of each session. No session may have been rewound or have a failure."""
    with turnstate.open(folder / "chats.db") as store:
        assert store.verify() == []
        found = []
        for chat in (store.session(session.id) for session in store.sessions()):
            events = chat.events()
            assert not {event.kind for event in events} & {"rewind", "failure"}
            found.append([chat.replay(event) for event in events if event.kind == "request"])
        return sorted(found, key=len, reverse=True)


def checked(folder, format):
    """The same, once they are known to be what the model was sent, valid and within the limit."""
    sessions, sent = logged(folder), json.loads((folder / "bodies.json").read_text())
    bodies = [request.body for session in sessions for request in session]
    assert sorted(map(canonical, bodies)) == sorted(map(canonical, sent))
    for body in bodies:
        assert problems(format, body) == []
        assert len(history_of(body)) <= 4 * course.HISTORY
    assert all(TASK in history_of(request.body) for request in sessions[0])
    assert {request.report.rebuild for request in sessions[0]} - {None}
    return sessions


def history_of(body):
    """Codex sends its tools and instructions as the first items."""
    items = body.get("messages") or body.get("contents") or body["input"]
    first = next(at for at, item in enumerate(items) if item.get("role") != "developer")
    return json.dumps(items[first:])


def shows(body, shelf):
    return json.dumps(listing(shelf))[1:-1] in history_of(body)


@pytest.mark.parametrize("agent", FORMATS)
def test_a_long_task_with_a_sub_agent_a_recall_and_a_resume(agent, tmp_path):
    command = [sys.executable, HERE / "drive_coding.py", agent, MODULES / ".bin"]
    printed = run_isolated(command, tmp_path, settings=SETTINGS)
    assert course.DONE in printed
    assert course.DONE_AGAIN in printed

    main, errand, *_ = checked(tmp_path, FORMATS[agent])
    assert len(main) == course.STEPS + course.MORE_STEPS + len(course.delegation(agent)) + 3

    assert len(errand) == 3
    assert shows(errand[-1].body, 71)
    assert course.ERRAND_DONE in history_of(main[-1].body)

    asked = course.RECALLS_AT + len(course.delegation(agent))
    assert not shows(main[asked].body, course.RECALLED_SHELF)
    assert shows(main[asked + 1].body, course.RECALLED_SHELF)

    assert course.FOLLOW_UP in history_of(main[-1].body)
    assert shows(main[-1].body, course.STEPS + course.MORE_STEPS)


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "anthropic", "gemini"])
def test_a_typescript_sdk_that_names_no_session(format, tmp_path):
    shutil.copy(HERE / "sdks.mjs", tmp_path)
    (tmp_path / "node_modules").symlink_to(MODULES)
    command = [sys.executable, HERE / "drive_sdk.py", format]
    assert run_isolated(command, tmp_path, settings=SETTINGS) == f"{course.DONE}\n"
    (only,) = checked(tmp_path, format)
    assert len(only) == course.STEPS + 1


def canonical(body):
    """Gemini's SDK, whose arguments a replay gives, puts the model in the path."""
    if "config" in body:
        body = {"contents": body["contents"], **body["config"]}
    body = {key: value for key, value in body.items() if (key, value) != ("generationConfig", {})}
    return json.dumps(body, sort_keys=True)
