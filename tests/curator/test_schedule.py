import pytest

from support.talk import ask, calling, thinking_reply, words
from turnstate import Prices, Recipe


def grown(store, steps, *, budget=20_000, **recipe):
    """A session that fits its budget, whose last request was at time 0."""
    chat = store.session("s", Recipe(budget=budget, **recipe))
    chat.user("Go")
    ask(chat, time=0)
    for n in range(steps):
        chat.add([calling("c", page=n)])
        chat.tool_result("c", "plain words about nothing much " * 450)
    return chat


def why(chat, **options):
    seq = ask(chat, **options).report.rebuild
    return seq and chat.events(after=seq - 1)[0].data["why"]


@pytest.mark.parametrize(("time", "reason"), [(10, None), (1000, "the cache is cold")])
def test_a_saving_waits_for_a_cold_cache(store, time, reason):
    assert why(grown(store, 5, budget=22_000, recent=1), time=time) == reason


def test_the_cache_lifetime_is_data(store):
    assert why(grown(store, 5, budget=22_000, recent=1, prices=Prices(ttl=3600)), time=1000) is None


def test_a_required_edit_takes_the_saving_with_it(store):
    chat = grown(store, 5, budget=22_000, recent=1)
    chat.instruct("New rules")
    assert why(chat, time=10) == "an edit has already broken the cache"


@pytest.mark.parametrize("budget", [None, 200_000])
def test_well_within_the_budget_nothing_is_touched(store, budget):
    assert why(grown(store, 12, budget=budget), time=1000) is None


def test_dear_reads_bring_the_rebuild_forward(store):
    chat = grown(store, 5, budget=22_000, recent=1, prices=Prices(read=0.5, write=1))
    assert why(chat, time=10) == "carrying the excess has cost as much as a rebuild"


def test_a_saving_never_takes_the_thinking_of_the_round_in_progress(store):
    chat = grown(store, 5, budget=22_000, recent=1)
    use = {"type": "tool_use", "id": "t", "name": "look", "input": {}}
    chat.add([thinking_reply("hmm", use)], format="anthropic")
    chat.tool_result("t", "ok")
    assert why(chat, format="anthropic", time=1000) is None


def test_a_rebuild_is_logged_with_its_cost_and_saving_and_keeps_the_digest_cached(store):
    chat = store.session("s", Recipe(budget=12_000))
    chat.instruct(words(1200))
    chat.user("Go")
    rebuilt = []
    for n in range(40):
        request = ask(chat, "anthropic", time=n)
        rebuilt += [request] * (request.report.rebuild is not None)
        chat.add([calling("c", page=n)])
        chat.tool_result("c", f"order_{n}_id\n\n" + "plain words about nothing much " * 100)
    first, second = rebuilt[:2]
    event = chat.events(after=second.report.rebuild - 1)[0].data
    assert event["before"] > event["after"] == second.report.tokens
    assert event["saving"] == pytest.approx(0.1 * (event["before"] - event["after"]), abs=5)
    assert 0 < event["cost"] < 1.15 * event["after"]
    assert second.body["messages"][1]["content"] == first.body["messages"][1]["content"][0]["text"]
    assert second.report.expected_cached > first.report.expected_cached
