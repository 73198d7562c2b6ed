"""The package as a user gets it. `make release-check` runs these; they need a package index."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from zipfile import ZipFile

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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # Built from the source archive, so a file missing from either one shows.
    run(sys.executable, "-m", "build", "--installer=uv", "-o", folder, PROJECT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture
def git_url(tmp_path_factory):
    """A repository with the files as they are now, whether or not they are committed."""
    folder = tmp_path_factory.mktemp("git")
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    git = ["git", f"--git-dir={folder}", f"--work-tree={PROJECT}"]
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", "--bare", cwd=folder)
    run(*git, "add", "--all", cwd=PROJECT)
    run(*git, *settings, "commit", "--no-gpg-sign", "--no-verify", "-m", "test", cwd=PROJECT)
    return f"git+{folder.as_uri()}"


def install(requirement, folder):
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    run(sys.executable, "-m", "uv", "pip", "install", "--python", python, requirement, cwd=folder)
    return python


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_compare_runs_once_installed(source, request, tmp_path):
    python = install(request.getfixturevalue(source), tmp_path)
    turnstate = python.with_name("turnstate")
    runs = run(python, PROJECT / "examples/sample_runs.py", cwd=tmp_path)
    (tmp_path / "runs.jsonl").write_text(runs)
    assert "of the tokens of appending" in run(
        turnstate, "compare", "runs.jsonl", "--budget=12000", cwd=tmp_path
    )
    assert (
        len(json.loads(run(turnstate, "import", "s.db", "runs.jsonl", "--json", cwd=tmp_path))) == 3
    )
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    assert (packages / "turnstate/py.typed").exists()
    assert len(list(packages.glob("*.dist-info"))) <= 16

    lacking = subprocess.run(
        [python, "-c", USES["adk"]], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert "install turnstate's extra 'adk'" in lacking.stderr


USES = {
    "adk": "import turnstate.integrations.adk",
    "embed": "import huggingface_hub, onnxruntime, tokenizers, turnstate._models.embedder",
    "langchain": "import turnstate.integrations.langchain",
    "names": "import huggingface_hub, onnxruntime, turnstate._models.tagger",
    "openai-agents": "import turnstate.integrations.openai_agents",
    "otel": "import turnstate.integrations.otel",
    "postgres": "import turnstate._stores.postgres.database",
    "pydantic-ai": "import turnstate.integrations.pydantic_ai",
    "ui": "import turnstate.inspector as i, turnstate, uvicorn; i.app(turnstate.open(':memory:'))",
    "prices": "import turnstate._formats.price_list as p; assert p.list_price('gpt-4o')",
    "proxy": "import turnstate.proxy; turnstate.proxy.app(turnstate.open(':memory:'))",
    "vault": "import turnstate; turnstate.open(':memory:', vault_key='a key of some length')",
}
EXTRAS = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"dev"}))
def test_each_extra_is_enough_by_itself(extra, wheel, tmp_path):
    run(install(f"{wheel}[{extra}]", tmp_path), "-c", USES[extra], cwd=tmp_path)


def test_the_wheel_has_the_inspectors_files(wheel):
    source = PROJECT / "src"
    files = [*source.glob("*/_inspector/static/*"), *source.glob("*/_inspector/templates/*")]
    assert len(files) > 10
    assert {path.relative_to(source).as_posix() for path in files} <= set(ZipFile(wheel).namelist())
