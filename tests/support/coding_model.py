"""A scripted model for coding agents. It counts shelves, delegates one, and recalls another."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

from support.provider import Provider, Say
from support.stocktaking import TASK

STEPS, MORE_STEPS, HISTORY = 40, 4, 12_000
"""How many commands the task takes, how many follow the resume, and the limit in tokens."""
DELEGATES_AT, RECALLS_AT, RECALLED_SHELF = 5, 36, 3
ERRAND, ERRAND_DONE = "Look into the annex, at shelf 70.", "The annex is in order."
DONE, FOLLOW_UP, DONE_AGAIN = "Every shelf is counted.", "Count four more.", "Four more counted."


def shell(agent, command):
    if agent == "codex":
        return "exec", f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)"
    return "Bash" if agent == "claude" else "bash", {"command": command}


def delegation(agent):
    """The calls, one a step, that start a sub-agent and wait for it."""
    if agent == "codex":
        errand = {"task_name": "annex", "message": ERRAND, "fork_turns": "none"}
        return [("collaboration.spawn_agent", errand), ("collaboration.wait_agent", {})]
    errand = {"description": "Annex", "prompt": ERRAND}
    if agent == "claude":
        return [
            ("Agent", {**errand, "subagent_type": "general-purpose", "run_in_background": False})
        ]
    return [("task", {**errand, "subagent_type": "general"})]


def recall(agent, body):
    """Like a real model, it knows how to recall only from what the request says."""
    said = json.dumps(body, ensure_ascii=False)
    number = re.search(rf"#(\d+)[^#]*?count {RECALLED_SHELF}\b", said)
    if number and (command := re.search(r"in full, run `([^`]*) 12`", said)):
        return shell(agent, f"{command[1]} {number[1]}")
    return shell(agent, "echo the request offers no recall")


def through_turnstate(model, commands, folder=None):
    """Leaves the log in chats.db, and what the model was sent in bodies.json."""
    run = [sys.executable, "-m", "turnstate", "run", "--upstream", model.url]
    run += ["--store", Path("chats.db").resolve(), "--history", str(HISTORY), "--"]
    try:
        for command in commands:
            subprocess.run([*run, *command], cwd=folder, check=True)
    finally:
        Path("bodies.json").write_text(json.dumps(model.bodies))


class Measuring(Provider):
    """Limits follow the reported usage, so here it grows with the request."""

    def answer(self, path, body):
        status, kind, text = super().answer(path, body)
        usage = r'("(?:input_tokens|prompt_tokens|promptTokenCount)": )\d+'
        return status, kind, re.sub(usage, rf"\g<1>{len(json.dumps(body)) // 4}", text)


class CodingModel(Measuring):
    def __init__(self, agent):
        super().__init__()
        self.agent, self.lock = agent, threading.Lock()
        self.main, self.errand = self.main_course(), self.errand_course()
        self.body = None

    def count(self, n):
        call = shell(self.agent, f"./count {n}")
        return Say(f"Shelf {n} is next." * (n % 2), [call], f"Shelf {n}?" if n % 3 else None)

    def main_course(self):
        for n in range(1, STEPS + 1):
            yield self.count(n)
            if n == DELEGATES_AT:
                yield from (Say(calls=[call]) for call in delegation(self.agent))
            if n == RECALLS_AT:
                yield Say(calls=[recall(self.agent, self.body)])
        yield Say(DONE)
        yield from map(self.count, range(STEPS + 1, STEPS + MORE_STEPS + 1))
        yield Say(DONE_AGAIN)

    def errand_course(self):
        yield from (self.count(70), self.count(71), Say(ERRAND_DONE))

    def answer(self, path, body):
        said = json.dumps(body)
        with self.lock:
            self.body = body
            if not (body.get("tools") or "additional_tools" in said):
                step = Say("Stocktaking")  # The agent wants a title.
            else:
                step = next(self.main if TASK in said else self.errand, Say("Nothing is left."))
            self.script(step)
            status, kind, text = super().answer(path, body)
        return status, kind, re.sub(r"(?m)^data: (\{.*)$", _as_codex_calls, text)


def _as_codex_calls(line):
    """Codex's shell takes free text, and its other tools are in namespaces."""

    def respelled(item):
        if item.get("type") != "function_call":
            return item
        namespace, _, name = item["name"].rpartition(".")
        if name != "exec":
            return {**item, "name": name, "namespace": namespace} if namespace else item
        code = json.loads(item.pop("arguments") or '""')
        return {**item, "type": "custom_tool_call", "input": code}

    return f"data: {json.dumps(json.loads(line[1], object_hook=respelled))}"
