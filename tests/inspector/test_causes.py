"""The figures and explanations behind the pages that say why."""

import pytest

import turnstate
from support.inspected import Reader
from support.talk import ask, tool_steps, words
from turnstate._analysis import figures
from turnstate._inspector import what_if
from turnstate._inspector.after_expiry import UnexpiredSession
from turnstate._state import state

SCHEMA = {"type": "object", "description": words(600, "schema")}
SETTINGS = {
    "anthropic": ("claude-sonnet-4-5", {"output_config": {"format": {"schema": SCHEMA}}}),
    "openai-chat": ("gpt-4o", {"response_format": {"json_schema": {"schema": SCHEMA}}}),
    "openai-responses": ("gpt-4o", {"text": {"format": {"schema": SCHEMA}}}),
    "gemini": ("gemini-2.5-flash", {"response_json_schema": SCHEMA}),
}


@pytest.fixture
def memory():
    now = [1.8e9]
    with turnstate.open(":memory:", clock=lambda: now[0]) as store:
        store.now = now
        yield store


def kept(store, name="case"):
    return UnexpiredSession(store._log, name, store._clock)


def talk(store, name, recipe, format, **options):
    chat, (model, params) = store.session(name, recipe), SETTINGS[format]
    for n in range(8):
        chat.instruct(f"Be brief. Part {n // 5}.")
        chat.user(words(400, f"q{n}"))
        chat.request(format, model=model, params=params, **options)
        chat.assistant(f"Answer {n}.")
        store.now[0] += 9_000 if n == 2 else 1
    return figures.points(store._log, kept(store, name).head)


@pytest.mark.parametrize("cache", [True, False])
@pytest.mark.parametrize("format", SETTINGS)
def test_what_if_keeps_the_settings_of_each_request(memory, format, cache):
    small = turnstate.Recipe(budget=5_000)
    whole = talk(memory, "case", turnstate.Recipe(budget=None), format, cache=cache)
    real = talk(memory, "small", small, format, cache=cache)
    played = what_if.play(kept(memory), small, 100).points
    assert any(point.rebuilds for point in real)
    assert [(p.tokens, p.bill) for p in played] == [(p.tokens, p.bill) for p in real]
    assert [p.appended_bill for p in whole] == [p.bill for p in whole]


def test_unchanged_settings_give_what_was_sent_even_with_a_counter_of_ones_own(memory):
    talk(memory, "case", turnstate.Recipe(budget=50_000, count=len), "anthropic")
    for query in ({"requests": 100}, {"budget": 50_000}):
        assert Reader(memory).text("what-if", **query).count("100% of") == 2


def test_a_mark_for_an_hour_is_billed_as_one(memory):
    chat, params = memory.session("case"), {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    for n in range(2):
        chat.user(words(2_000, f"q{n}"))
        chat.request("anthropic", model="claude-sonnet-4-5", params=params)
        memory.now[0] += 1_000
    first, second = figures.points(memory._log, kept(memory).head)
    assert first.bill == 2 * first.tokens
    assert (second.breaks, second.cached) == ((), first.tokens)


def test_explain_names_the_rebuild_that_removed_a_result_or_its_note(memory, monkeypatch):
    monkeypatch.setattr(state, "_MOST_SPANS", 4)
    chat = memory.session("case", turnstate.Recipe(budget=1_500))
    chat.user("Read them all.")
    requests = [*tool_steps(chat, 40), ask(chat)]
    assert "past" in {run.reason for run in requests[-1].report.left_out}
    events, notes_dropped = chat.events(), 0
    rebuilds = {event.seq for event in events if event.kind == "rebuild"}
    for result in (event for event in events if event.kind == "tool_result"):
        fates = [(r, r.explain(result)) for r in requests if r.id > result.seq]
        if (last := fates[-1][1]).sent:
            continue
        # The request that first lacked it is the one for which the true rebuild was made.
        had = max((n for n, (_, why) in enumerate(fates) if why.sent), default=-1)
        assert last.by in rebuilds
        assert (last.reason, last.by) == ("cut", fates[had + 1][0].report.rebuild)
        notes_dropped += "dropped its excerpt" in last.detail
    assert notes_dropped
