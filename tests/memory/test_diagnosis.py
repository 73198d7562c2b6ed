import runpy

import pytest

import turnstate
from support.shared import PROJECT


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(PROJECT / "benchmarks" / "diagnosis.py"))


@pytest.mark.parametrize("arm", ["window", "summary", "facts", "search", "dilution"])
def test_the_starved_mechanism_is_named(benchmark, arm):
    flagged, probed, _ = benchmark["measure"](arm, range(2))
    assert flagged == {arm: 2}
    assert probed == {"no_fault" if arm == "dilution" else arm: 2}


@pytest.mark.parametrize("arm", ["healthy", "careless"])
def test_no_memory_is_blamed_when_all_was_sent(benchmark, arm):
    flagged, probed, _ = benchmark["measure"](arm, range(2))
    assert set(flagged) <= {"no_fault", "too_thin"}
    assert probed == {"no_fault": 2}


def test_diagnosis_writes_nothing_even_when_an_expiry_is_due(benchmark):
    now = [1_000_000.0]
    with turnstate.open(":memory:", clock=lambda: now[0]) as store:
        chat = store.session("s", turnstate.Recipe(retention=turnstate.Retention(state=60)))
        chat.user("My sister is called Mirela.")
        chat.request("openai-chat", model="m")
        chat.flag_miss("sister Mirela")
        now[0] += 100
        before = store.sessions()
        (case,) = benchmark["diagnose"]([chat._journal]).cases
        assert (case.fact, case.outcome) == ("", "unknown")
        assert store.sessions() == before
        store.expire()
        assert "miss" not in [event.kind for event in chat.events()]


def test_a_name_that_keeps_coming_up_is_not_the_fact_about_it(benchmark):
    with turnstate.open(":memory:") as store:
        chat = store.session("s", turnstate.Recipe(budget=400))
        chatter = [f"I saw Maria on bus {4100 + day}, which was late again." for day in range(40)]
        for text in [*chatter[:9], "Maria is allergic to peanuts.", *chatter[9:], "Any ideas?"]:
            chat.user(text)
            request = chat.request("openai-chat", model="m")
            chat.assistant("I see.")
        assert "peanuts" not in str(request.body)
        chat.flag_miss("Their friend Maria is allergic to peanuts")
        (case,) = benchmark["diagnose"]([chat._journal]).cases
        assert (case.outcome, case.mechanism) == ("never_sent", "window")
