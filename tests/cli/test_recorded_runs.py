"""Public recordings of real agents, judged by a scorer that shares no code with the library."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.shared import shared

REPLAY = """
import json, sys, turnstate
with turnstate.open("s.db", create=False) as store:
    for session in store.sessions():
        chat = store.session(session.id)
        for event in chat.events():
            if event.kind == "request":
                print(json.dumps([session.id, chat.replay(event).body]))
"""


@pytest.mark.parametrize(
    ("name", "budget", "bill", "names", "quotes"),
    [
        ("coding-openai", 16_000, 0.65, 0.975, 0.88),
        ("coding-anthropic", 16_000, 0.65, 0.975, 0.88),
        ("support-airline", 6_000, 1.06, 0.985, 0.4),
    ],
)
def test_requests_are_valid_fit_cost_less_and_replay(cli, name, budget, bill, names, quotes):
    runs, scorer = shared(f"data/agent-runs/{name}.jsonl.gz"), shared("tools/score_requests.py")
    ours = cli.json("compare", runs, "--budget", budget, "--requests", "out", "--store", "s.db")

    command = [sys.executable, scorer, runs, "out", "--budget", str(budget), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as scoring:
        replayed = subprocess.check_output([sys.executable, "-c", REPLAY], text=True).splitlines()
        score = json.loads(scoring.communicate()[0])["requests"]
    assert (score["calls"], score["invalid"], score["over"]) == (ours["calls"], 0, 0)
    assert score["bill"] <= bill
    assert score["names"] >= names
    assert score["quotes"] >= quotes
    assert ours["strategies"]["turnstate"]["bill_share"] == pytest.approx(score["bill"], abs=0.1)

    sent = map(json.loads, Path("out").read_bytes().splitlines())
    pairs = zip(sent, replayed, strict=True)
    differing = [(a["run"], a["call"]) for a, b in pairs if json.dumps([a["run"], a["body"]]) != b]
    assert differing == []
