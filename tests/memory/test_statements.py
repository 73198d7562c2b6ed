"""True lines and facts reach the next request and inventions do not, on the model-labelled set."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def results():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2])
        harness = importlib.import_module("benchmarks.statements.__main__")
    return [harness.measure(language) for language in harness.LANGUAGES]


def test_true_statements_are_kept_and_inventions_are_not(results):
    sent = [case for found in results for case in found["invention sent"]]
    stopped = sum(len(found["invention stopped"]) for found in results)
    assert stopped >= 0.95 * (stopped + len(sent)) > 0, sent
    for found in results:
        check_language(found)


def check_language(found):
    lost = found["line lost"] + found["fact lost"]
    kept = sum(len(found[f"{k} {how}"]) for k in ("line", "fact") for how in ("written", "quoted"))
    assert len(lost) < 0.02 * (kept + len(lost)), lost
    assert found["change old current"] + found["change new missing"] == []
