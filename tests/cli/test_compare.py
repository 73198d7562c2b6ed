import json
import os
from pathlib import Path

import pytest

import turnstate
from turnstate._analysis.baselines import window
from turnstate._analysis.compare import Tally
from turnstate._analysis.pricing import Cost, Priced, cost
from turnstate._analysis.verdict import verdict
from turnstate._formats import FORMATS

SHORT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def lines(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def test_assembling_wins_on_the_sample(cli, sample):
    file = cli.save("runs.jsonl", *sample)
    result = cli.json("compare", file, "--budget", 12_000)
    append, sliding, ours, clear = result["strategies"].values()
    assert result["calls"] == sum(m["role"] == "assistant" for r in sample for m in r["messages"])
    assert [run["id"] for run in result["runs"]] == [run["id"] for run in sample]
    assert ours["bill"] < append["bill"] < sliding["bill"]
    assert ours["over"] == 0 < append["over"]
    cheaper = clear["bill"] < ours["bill"] and not clear["over"]
    assert result["verdict"]["choice"] == ("clear" if cheaper else "turnstate")
    table = cli.text("compare", file, "--budget", 12_000)
    assert f"{ours['tokens']:,}" in table
    assert f"{clear['tokens']:,}" in table
    assert result["verdict"]["text"] in " ".join(table.split())


@pytest.mark.parametrize(
    ("ours", "clear", "over", "choice", "words"),
    [
        (60, 70, 0, "turnstate", "Clearing old results costs 70%."),
        (60, 50, 0, "clear", "Clearing old results is the cheapest way"),
        (60, 50, 2, "turnstate", "less than turnstate, but passes the budget on 2 of 9 calls"),
        (95, 50, 0, "clear", "at 50% of the bill"),
        (99, 95, 0, "append", "95%, which is less than turnstate."),
    ],
)
def test_the_verdict_says_when_clearing_is_cheaper(ours, clear, over, choice, words):
    costs = {"append": Cost(9, 100, 5), "window": Cost(5, 150), "turnstate": Cost(5, ours)}
    advice = verdict(Tally(9, {**costs, "clear": Cost(5, clear, over)}))
    assert advice.choice == choice
    assert words in advice.text


def test_history_leaves_the_instructions_out_of_every_strategys_limit(cli, sample):
    system = {"role": "system", "content": "Follow the house style. " * 3000}
    file = cli.save("run.json", {**sample[2], "messages": [system, *sample[2]["messages"][1:41]]})
    result = cli.json("compare", file, "--history", 5000)
    append, *others = result["strategies"].values()
    assert (result["budget"], result["history"]) == (None, 5000)
    assert 0 < append["over"] < result["calls"]
    assert all(15_000 < row["largest"] < append["largest"] and not row["over"] for row in others)
    assert "too small for 20" in cli.text("compare", file, "--history", 5000, "--budget", 9000)


def timed(pause, models="aa", **usage):
    messages = [{"role": "user", "content": "word " * 2000}, SHORT[1], *SHORT]
    calls = [{"time": 1e9 + n * pause, "model": m, "usage": usage} for n, m in enumerate(models)]
    return {"id": "r", "messages": messages, "calls": calls}


HOUR = {"cache_creation": {"ephemeral_1h_input_tokens": 7}}


@pytest.mark.parametrize(
    ("run", "options", "price"),
    [
        (timed(299), [], (1.25 + 0.1) / 2),
        (timed(301), [], 1.25),
        (timed(1, "ab"), [], 1.25),
        (timed(301, **HOUR), [], (2 + 0.1) / 2),
        (timed(3601, **HOUR), [], 2),
        (timed(3601, **HOUR), ["--cache-write", 1.5], 1.5),
        ({**timed(301), "calls": 2}, [], (1.25 + 0.1) / 2),
    ],
)
def test_recorded_calls_decide_what_the_cache_holds_and_costs(cli, run, options, price):
    result = cli.json("compare", cli.save("run.json", run), "--budget", 9000, *options)
    for row in result["strategies"].values():
        assert row["bill"] / row["tokens"] == pytest.approx(price, abs=0.01)


def test_the_session_is_given_each_calls_time_and_model(cli):
    file = cli.save("run.json", timed(600, "ab", **HOUR))
    cli.text("compare", file, "--budget", 9000, "--store", "s.db")
    with turnstate.open("s.db") as store:
        chat = store.session("r")
        events = [event for event in chat.events() if event.kind == "request"]
        assert [event.time.timestamp() for event in events] == [1e9, 1e9 + 600]
        assert [chat.replay(event).model for event in events] == ["a", "b"]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([{"time": 1}], "each of the 2 assistant messages, and has 1"),
        ([{"time": 1}, {"time": "noon"}], "a call's time must be"),
        ([{"time": 1}, {"model": 4}], "a call's model must be"),
        ([{"time": 1}, None], "must be an object"),
    ],
)
def test_wrong_calls_are_refused_with_their_place(cli, calls, expected):
    error = cli.error("compare", cli.save("run.json", {**timed(1), "calls": calls}), "--budget", 9)
    assert "run.json, line 1" in error
    assert expected in error


@pytest.mark.parametrize("format", FORMATS)
def test_with_nothing_to_cut_all_four_cost_the_same_in_any_format(cli, sample, format):
    cli.text("import", "s.db", cli.save("run.json", sample[2]["messages"][:15]))
    cli.text("export", "s.db", "run", "--format", format, "-o", "as.json")
    result = cli.json("compare", "as.json", "--budget", 100_000)
    append, sliding, ours, clear = result["strategies"].values()
    assert result["calls"] == 7
    assert append == sliding == ours == clear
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
