"""Public data sets and tools that live outside the project. Tests that need them skip without."""

import gzip
import json
import os
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TURNSTATE_SHARED", PROJECT.parent / "shared"))


def shared(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"{name} is absent: set TURNSTATE_SHARED to the folder that holds it")
    return path


def rows(name):
    path = shared(name)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]
