import json
import os
from pathlib import Path

import pytest

import turnstate
from turnstate._analysis.compare import window
from turnstate._analysis.yardstick import Priced, cost
from turnstate._formats import FORMATS

SHORT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def lines(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def test_assembling_wins_on_the_sample(cli, sample):
    file = cli.save("runs.jsonl", *sample)
    result = cli.json("compare", file, "--budget", 12_000)
    append, sliding, ours = result["strategies"].values()
    assert result["calls"] == sum(m["role"] == "assistant" for r in sample for m in r["messages"])
    assert [run["id"] for run in result["runs"]] == [run["id"] for run in sample]
    assert ours["bill"] < append["bill"] < sliding["bill"]
    assert ours["over"] == 0 < append["over"]
    assert result["verdict"]["choice"] == "turnstate"
    table = cli.text("compare", file, "--budget", 12_000)
    assert f"{ours['tokens']:,}" in table
    assert "Assembling pays here" in table


@pytest.mark.parametrize("format", FORMATS)
def test_with_nothing_to_cut_all_three_cost_the_same_in_any_format(cli, sample, format):
    cli.text("import", "s.db", cli.save("run.json", sample[2]["messages"][:15]))
    cli.text("export", "s.db", "run", "--format", format, "-o", "as.json")
    result = cli.json("compare", "as.json", "--budget", 100_000)
    append, sliding, ours = result["strategies"].values()
    assert result["calls"] == 7
    assert append == sliding == ours
    assert append["bill"] < append["tokens"]
    assert result["verdict"]["choice"] == "append"


def test_a_cut_that_comes_too_late_to_pay_is_not_recommended(cli, sample):
    file = cli.save("run.json", sample[0]["messages"][:31])
    largest = cli.json("compare", file, "--budget", 10**6)["strategies"]["append"]["largest"]
    result = cli.json("compare", file, "--budget", largest - 1)
    assert result["strategies"]["turnstate"]["bill_share"] > 1
    assert "Appending is the right choice here, if your model takes" in result["verdict"]["text"]


def test_without_a_cache_the_bill_is_the_tokens(cli, sample):
    prices = ["--cache-read", 1, "--cache-write", 1]
    result = cli.json("compare", cli.save("run.json", sample[2]), "--budget", 8000, *prices)
    assert all(row["bill"] == row["tokens"] for row in result["strategies"].values())


def test_the_bill_reads_a_long_shared_start_and_writes_the_rest():
    a, b, c = Priced("user", "a", 1000), Priced("assistant", "b", 100), Priced("user", "c", 200)
    prices = turnstate.Prices()
    assert cost([a, b, c], [a, b], 1300, prices).bill == pytest.approx(110 + 250)
    assert cost([a, c, b], [a, b, b], 1300, prices).bill == 1300 * 1.25
    assert cost([a], [a], 1300, prices).bill == 1000
    assert [cost([a, b], [], budget, prices).over for budget in (1099, 1100)] == [1, 0]


@pytest.mark.parametrize(
    ("room", "kept"), [(8, "01234567"), (7, "0134567"), (6, "0167"), (1, "0167")]
)
def test_the_window_keeps_the_task_and_whole_steps(room, kept):
    roles = ["system", "user", "assistant", "assistant", "tool", "tool", "assistant", "tool"]
    said = [Priced(role, str(index), 1) for index, role in enumerate(roles)]
    assert "".join(piece.content for piece in window(said, room)) == kept


def test_requests_do_not_depend_on_what_comes_later(cli, sample):
    whole = {**sample[2], "id": 7}
    start = {**whole, "messages": whole["messages"][:41]}
    for name, run in (("whole", whole), ("start", start)):
        cli.text("compare", cli.save("run.json", run), "--budget", 6000, "--requests", name)
    early = lines("start")
    assert [(line["run"], line["call"]) for line in early] == [(7, n) for n in range(20)]
    assert early == lines("whole")[:20]
    assert early[1]["body"]["messages"] == whole["messages"][:4]
    assert early[1]["body"]["tools"] == whole["tools"]


def test_an_opening_greeting_is_no_call(cli):
    file = cli.save("run.json", [SHORT[1], *SHORT])
    assert cli.json("compare", file, "--budget", 500, "--requests", "out")["calls"] == 1
    assert [line["call"] for line in lines("out")] == [1]
    assert "no call to compare" in cli.error("compare", "-", "--budget", 500, input='{"input":"x"}')


def test_a_budget_too_small_for_the_instructions_leaves_nothing_behind(cli, sample):
    file = cli.save("runs.jsonl", {"messages": SHORT}, sample[0])
    Path("out").write_text("earlier")
    error = cli.error("compare", file, "--budget", 100, "--requests", "out", "--store", "s.db")
    assert "runs.jsonl, line 2: run 'aware-timestamps'" in error
    assert "the budget is 100" in error
    assert "instructions" in error
    assert Path("out").read_text() == "earlier"
    assert cli.json("sessions", "s.db") == []
    assert sorted(os.listdir()) == ["out", "runs.jsonl", "s.db"]


def test_the_store_holds_the_whole_run_and_refuses_it_twice(cli, sample):
    command = ["compare", cli.save("run.json", sample[2]), "--budget", 6000, "--store", "s.db"]
    cli.text(*command, "--requests", "out")
    assert cli.json("show", "s.db", "outbox")["body"] == lines("out")[-1]["body"]
    assert cli.json("export", "s.db", "outbox")["messages"] == sample[2]["messages"]
    before = cli.json("sessions", "s.db")
    assert "already has a session 'outbox'" in cli.error(*command)
    assert cli.json("sessions", "s.db") == before


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--requests", "./run.json"], "would overwrite run.json"),
        (["--requests", "s.db", "--store", "s.db"], "would overwrite s.db"),
        (["--requests", "no/out"], "no/out: cannot be written"),
        (["--store", "run.json"], "not a turnstate store"),
        (["--cache-read", "nan"], "must be a number"),
    ],
)
def test_bad_options_are_refused_and_the_input_is_kept(cli, options, expected):
    assert expected in cli.error("compare", cli.save("run.json", SHORT), "--budget", 99, *options)
    assert lines("run.json") == [SHORT]
