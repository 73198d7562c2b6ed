"""The package as a user gets it. These tests need a package index, for the dependencies."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from support.shared import PROJECT

ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name != "PYTHONPATH" and not name.startswith("GIT_")
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    # Built from the source archive, so a file missing from either one shows.
    run(sys.executable, "-m", "build", "-o", folder, PROJECT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository with the files as they are now, whether or not they are committed."""
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    git = ["git", f"--git-dir={folder}", f"--work-tree={PROJECT}"]
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", "--bare", cwd=folder)
    run(*git, "add", "--all", cwd=PROJECT)
    run(*git, *settings, "commit", "--no-gpg-sign", "--no-verify", "-m", "test", cwd=PROJECT)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_compare_runs_once_installed(source, tmp_path):
    (folder := tmp_path / "source").mkdir()
    venv.create(tmp_path / "venv", symlinks=True)
    python, turnstate = tmp_path / "venv/bin/python", tmp_path / "venv/bin/turnstate"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-compile", source(folder), cwd=tmp_path)

    runs = run(python, PROJECT / "examples/sample_runs.py", cwd=tmp_path)
    (tmp_path / "runs.jsonl").write_text(runs)
    assert "Assembling pays" in run(
        turnstate, "compare", "runs.jsonl", "--budget=12000", cwd=tmp_path
    )
    assert (
        len(json.loads(run(turnstate, "import", "s.db", "runs.jsonl", "--json", cwd=tmp_path))) == 3
    )
    assert list((tmp_path / "venv").glob("lib/*/site-packages/turnstate/py.typed"))
