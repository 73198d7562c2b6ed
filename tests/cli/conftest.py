import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from support.shared import PROJECT
from turnstate._cli import main


class Terminal:
    """Runs commands in an empty folder."""

    def run(self, *arguments, input=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=input, catch_exceptions=False)

    def text(self, *arguments, input=None):
        result = self.run(*arguments, input=input)
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    def json(self, *arguments, input=None):
        return json.loads(self.text(*arguments, "--json", input=input))

    def error(self, *arguments, input=None):
        result = self.run(*arguments, input=input)
        assert (result.exit_code, result.stdout) == (1, "")
        assert len(result.stderr.splitlines()) == 1
        return result.stderr

    def save(self, name, *values):
        Path(name).write_text("".join(json.dumps(value) + "\n" for value in values))
        return name


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Terminal()


@pytest.fixture(scope="session")
def sample():
    """The runs of the demo."""
    printed = subprocess.check_output([sys.executable, PROJECT / "examples/sample_runs.py"])
    return [json.loads(line) for line in printed.splitlines()]
