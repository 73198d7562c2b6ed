import runpy
import sys

import pytest

from support.provider import Provider, Refuse, Say
from support.shared import PROJECT
from support.validity import problems

EXAMPLE = str(PROJECT / "examples" / "refund_plan.py")


@pytest.fixture
def example():
    return runpy.run_path(EXAMPLE)


def test_step_two_of_the_approved_plan_is_carried_out(store, example):
    def model(body):
        assert problems("openai-chat", body) == []
        return example["scripted"](body)

    assert example["run"](store, model, "m") == [{"order": "1042", "amount": "49.90"}]
    chat = store.session("refund-1042")
    assert any(e.data.get("dropped") for e in chat.events() if e.kind == "rebuild")
    assert chat.plan.approved().done == {1, 2}
    assert store.verify() == []


def test_the_scripted_model_cannot_do_it_without_the_plan(store, example):
    def model(body):
        kept = [m for m in body["messages"] if "approved by" not in (m.get("content") or "")]
        return example["scripted"]({"messages": kept})

    assert example["run"](store, model, "m") == []


def test_it_runs_against_an_endpoint(monkeypatch, capsys):
    with Provider() as provider:
        refund = Say(calls=[("refund", {"order": "1042", "amount": "49.90"})])
        provider.script(*[Say("Yes.")] * 7, refund, Say("Done."))
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setattr(sys, "argv", ["", "--base-url", f"{provider.url}/v1", "--model", "m"])
        runpy.run_path(EXAMPLE, run_name="__main__")
    assert "2. Refund 49.90 EUR" in str(provider.bodies[-1])
    assert 'Refunds made: [{"order": "1042"' in capsys.readouterr().out


def test_an_endpoint_that_refuses_ends_it_with_the_reason(example, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    with Provider() as provider:
        provider.script(Refuse(404, {"error": {"message": "no such model"}}))
        with pytest.raises(SystemExit, match=r"/v1 failed: .*no such model"):
            example["endpoint"](f"{provider.url}/v1")({"model": "m", "messages": []})
