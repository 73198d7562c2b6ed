import json
from collections import Counter
from pathlib import Path

import pytest

from support.shared import shared
from turnstate._analysis.baselines import Limits
from turnstate._analysis.compare import Tally
from turnstate._analysis.pricing import Cost
from turnstate._analysis.verdict import recommend

SHORT = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Hi"}]


def step(number, arguments, result):
    function = {"name": "read", "arguments": json.dumps(arguments)}
    call = {"id": f"c{number}", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": result},
    ]


def test_with_no_limit_it_tries_several_and_draws_them(cli, sample):
    file = cli.save("run.json", {**sample[2], "messages": sample[2]["messages"][:41]})
    result = cli.json("compare", file, "--price", 3, 15, "--html", "report.html")
    histories = [row["history"] for row in result["sweep"]]
    assert histories == [8000, 16_000, 32_000, 64_000, 128_000]
    assert result["strategies"] == result["sweep"][histories.index(result["history"])]["strategies"]
    for name, row in result["strategies"].items():
        assert sum(result["spending"][name]["dollars"].values()) == pytest.approx(
            row["dollars"], abs=1e-5
        )
        assert row["dollars"] > row["bill"] * 3e-6
    assert Path("report.html").read_text("utf-8").count("<circle") == 16


def test_loss_counts_what_the_next_step_used_and_what_people_said(cli):
    messages = [*SHORT, {"role": "user", "content": "Never touch the tests."}]
    messages += step(0, {}, "see src/rare_name.py")
    for number in range(1, 7):
        messages += step(number, {}, f"filler{number} " * 400)
    messages += step(7, {"path": "src/rare_name.py"}, "ok")
    result = cli.json("compare", cli.save("run.json", messages), "--history", 2000)
    append, window = (result["strategies"][name] for name in ("append", "window"))
    assert (append["used_kept"], append["said_kept"]) == (1, 1)
    assert window["used_kept"] == 0
    assert 0.5 < window["said_kept"] < 1
    assert result["spending"]["append"]["bill"]["Cache lost to edits"] == 0
    assert result["spending"]["append"]["bill"]["Results of read"] > append["bill"] / 2


def test_usage_gives_the_missing_instructions_and_a_pause_loses_them(cli):
    usage = {"input_tokens": 0, "cache_creation_input_tokens": 20_000, "output_tokens": 100}
    calls = [{"time": 1e9 + 900 * n, "usage": usage} for n in range(2)]
    file = cli.save("run.json", {"messages": SHORT * 2, "calls": calls})
    result = cli.json("compare", file, "--price", 4, 20)
    assert result["reported"]["dollars"] == pytest.approx(0.204)
    assert result["strategies"]["append"]["dollars"] == pytest.approx(0.204, rel=0.01)
    lost = result["spending"]["append"]["bill"]["Cache lost to pauses and changes of model"]
    assert lost == pytest.approx(20_000 * 1.15)
    assert cli.json("compare", file, "--head", 5000)["runs"][0]["head"] == 5000
    assert "--price INPUT OUTPUT" in " ".join(cli.text("compare", file).split())


def test_a_folder_is_sampled_and_what_is_skipped_is_listed(cli):
    Path("logs").mkdir()
    Path("logs/broken.json").write_text("{")
    calls = [{"usage": {"input_tokens": 50}}]
    cli.save("logs/runs.jsonl", *[{"messages": SHORT, "calls": calls}] * 9)
    result = cli.json("compare", "logs", "--sample", 2)
    assert (result["calls"], result["sampled_from"]["calls"]) == (2, 9)
    assert result["sampled_from"]["reported"]["tokens"] == 450
    text = cli.text("compare", "logs", "--sample", 2)
    assert "random sample of 9 runs" in text
    assert "broken.json" in text


def test_appending_is_modelled_within_a_tenth_of_what_real_logs_report(cli):
    result = cli.json("compare", shared("data/logs"), "--history", 8000)
    assert result["reported"]["calls"] == result["calls"] > 300
    modelled = result["strategies"]["append"]["bill"]
    assert modelled == pytest.approx(result["reported"]["bill"], rel=0.1)


def test_a_lone_greeting_gets_no_verdict(cli):
    assert "no call to compare" in cli.error("compare", cli.save("run.json", SHORT[1:]))


@pytest.mark.parametrize(
    ("ours", "clear", "refused", "choice", "words"),
    [
        ((60, 99), (70, 99), 0, "turnstate", "costs 60%"),
        ((60, 99), (50, 80), 0, "turnstate", "cheaper, but loses more"),
        ((60, 99), (50, 97), 0, "clear", "better choice"),
        ((60, 90), (50, 80), 0, "append", "keeps 90.0%"),
        ((95, 99), (95, 99), 0, "append", "no setting saves"),
        ((60, 99), (95, 99), 1, "append", "no setting saves"),
    ],
)
def test_the_recommendation_weighs_cost_against_loss(ours, clear, refused, choice, words):
    rows = {"append": (100, 100), "window": (150, 99), "turnstate": ours, "clear": clear}
    costs = {name: Cost(5, bill) for name, (bill, _) in rows.items()}
    held = {name: Counter(used=used) for name, (_, used) in rows.items()}
    _, advice = recommend({Limits(None, 8000): Tally(9, costs, held, refused=refused)})
    assert advice.choice == choice
    assert words in advice.text
