import runpy

import pytest

import turnstate
from support.provider import Provider, Say
from support.shared import PROJECT
from support.talk import sent


@pytest.fixture
def example():
    return runpy.run_path(str(PROJECT / "examples" / "companion.py"))


def test_the_last_sitting_knows_the_first_and_what_has_changed(tmp_path, example):
    replies = []

    def model(request):
        if request.purpose == "reply":
            replies.append(request)
        return example["scripted"](request)

    answer = example["run"](tmp_path / "c.db", model, "m")
    assert answer == "In Lisbon, with Biscuit. The key is under the geranium."
    assert len(replies) == 200
    assert max(request.report.tokens for request in replies) <= 2_000
    assert min(request.report.definition_share for request in replies) >= 0.15
    assert replies[-1].report.layers["summary"] > 0
    assert "Durban" not in sent(replies[-1])
    with turnstate.open(tmp_path / "c.db") as store:
        assert [fact.name for fact in store.facts("person-1")] == ["dog", "job", "city"]


def test_a_sitting_runs_against_an_endpoint_that_is_no_use_for_memory(tmp_path, example):
    with Provider() as provider:
        provider.script(*[Say("Quite so.")] * 60)
        model = example["endpoint"](f"{provider.url}/v1")
        assert example["sitting"](tmp_path / "c.db", 0, model, "m") == "Quite so."
    assert 40 < len(provider.bodies) < 50
