"""Runs a coding agent, and resumes it: `drive_coding.py NAME FOLDER`, inside `run_isolated`.

FOLDER holds the agents' programs.
"""

import os
import sys
from pathlib import Path

from support.coding_model import FOLLOW_UP, CodingModel, through_turnstate
from support.stocktaking import FAILS, TASK, listing

CLAUDE = ["claude", "--allowedTools=Bash,Agent", "--permission-mode=default", "--print"]
CODEX = ["codex", "exec", "--skip-git-repo-check"]
OPENCODE = ["opencode", "run", "--model", "anthropic/claude-sonnet-4-5"]
COMMANDS = {
    "claude": ([*CLAUDE, TASK], [*CLAUDE, "--continue", FOLLOW_UP]),
    "codex": ([*CODEX, TASK], [*CODEX, "resume", "--last", FOLLOW_UP]),
    "opencode": ([*OPENCODE, TASK], [*OPENCODE, "--continue", FOLLOW_UP]),
}


def warehouse():
    folder = Path("warehouse").resolve()
    folder.mkdir()
    for n in set(range(80)) - set(FAILS):
        (folder / f"shelf{n}.txt").write_text(f"{listing(n)}\n" * 2)
    (folder / "count").write_text('#!/bin/sh\ncat "shelf$1.txt"\n')
    (folder / "count").chmod(0o755)
    return folder


if __name__ == "__main__":
    agent, programs = sys.argv[1:]
    folder = warehouse()
    os.environ.update(PATH=f"{programs}:{os.environ['PATH']}", PWD=str(folder))
    with CodingModel(agent) as model:
        through_turnstate(model, COMMANDS[agent], folder)
