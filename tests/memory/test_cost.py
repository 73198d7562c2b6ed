import runpy

import pytest

from support.shared import PROJECT


@pytest.fixture(scope="module")
def bench():
    return runpy.run_path(str(PROJECT / "benchmarks" / "memory_cost.py"))


def test_twenty_turns_take_under_half_of_the_tokens(bench):
    run = bench["measure"](bench["SHORT"], 20)
    assert run.appending.tokens == pytest.approx(156_000, rel=0.001)
    assert (run.lines > 0, run.setbacks) == (True, 0)
    assert run.replies.largest <= 3_700
    assert run.replies.tokens <= 72_000


def test_two_hundred_turns_cost_two_fifths_with_the_summariser_counted(bench):
    run = bench["measure"](bench["LONG"], 200)
    assert (run.lines > 0, run.setbacks, run.replies.over) == (True, 0, 0)
    assert run.bill <= 0.40 * run.appending.bill
