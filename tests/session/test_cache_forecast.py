import subprocess
import sys

import pytest

import turnstate
from turnstate._assembly.cache import prices_for, usual_prices
from turnstate._formats.price_list import list_price
from turnstate._tokens.meter import Meter

LONG = "The ledger has many lines. " * 900
CLAUDE = {"format": "anthropic", "model": "claude-opus-5-5"}
GPT = {"format": "openai-responses", "model": "gpt-6.1-sol"}
HOUR = {"type": "ephemeral", "ttl": "1h"}
A, B = ({"name": name, "input_schema": {"type": "object"}} for name in "ab")
SCHEMA = {"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}


def second(first, then=None, wait=10, between=None, content=LONG):
    """The tokens expected from the cache for a second request, its breaks, and the chat."""
    chat = turnstate.open(":memory:").session("s")
    chat.add([{"role": "user", "content": content}], time=1e9)
    chat.request(**first, time=1e9)
    chat.assistant("Read.", time=1e9)
    chat.user("Next.", time=1e9)
    if between:
        between(chat)
    request = chat.request(**first | (then or {}), time=1e9 + wait)
    breaks = chat._journal.current().state.asked.payload.caching.breaks
    return request.report.expected_cached, breaks, chat


@pytest.mark.parametrize(
    ("ask", "seconds"),
    [
        (CLAUDE, 300),
        (CLAUDE | {"params": {"cache_control": HOUR}}, 3600),
        (GPT | {"params": {"extra_body": {"prompt_cache_options": {"ttl": "12h"}}}}, 43_200),
        (GPT | {"params": {"prompt_cache_options": {"mode": "explicit"}}}, 1800),
        (GPT | {"model": "gpt-5", "params": {"prompt_cache_retention": "24h"}}, 1800),
    ],
)
def test_the_cache_lasts_as_long_as_was_asked(ask, seconds):
    cached, breaks, _ = second(ask, wait=seconds - 1)
    assert cached > 4000
    assert not breaks
    assert second(ask, wait=seconds + 1)[:2] == (0, ("pause",))


def test_a_mark_in_the_callers_list_sets_our_lifetime_and_the_write_price():
    content = [{"type": "text", "text": LONG, "cache_control": HOUR}]
    cached, _, chat = second(CLAUDE, wait=3000, content=content)
    assert cached > 4000
    assert chat.request(**CLAUDE).body["messages"][-1]["content"][-1]["cache_control"] == HOUR
    prices = prices_for(chat._journal.current().state, Meter(None, *CLAUDE.values()))
    assert (prices.write, prices.ttl) == (2, 3600)


@pytest.mark.parametrize(
    ("first", "then", "cause"),
    [
        ({"tools": [A]}, {"tools": [A, B]}, "tool_added"),
        ({"tools": [A, B]}, {"tools": [A]}, "tool_removed"),
        ({"tools": [A]}, {"tools": [B]}, "tool_changed"),
        ({"tools": [A, B]}, {"tools": [B, A]}, "tools_reordered"),
        ({}, {"params": SCHEMA}, "schema"),
        ({}, {"model": "claude-sonnet-5-5"}, "model"),
        ({"cache": False}, {"cache": True}, "no_mark"),
        ({"format": "openai-chat", "model": "anthropic/claude-opus-5.5"}, {}, "no_mark"),
    ],
)
def test_a_break_is_forecast_and_its_cause_recorded(first, then, cause):
    assert second(CLAUDE | first, then)[:2] == (0, (cause,))


def test_new_instructions_and_edits_are_told_apart():
    assert second(CLAUDE, between=lambda chat: chat.instruct("Be brief."))[1] == ("instructions",)

    def correct(chat):
        said = next(event for event in chat.events() if event.kind == "user")
        chat.correct(said, "Short.")

    assert second(CLAUDE, between=correct)[1] == ("edit",)


def test_listed_dollars_and_none_for_a_newer_model():
    pytest.importorskip("genai_prices")
    assert list_price("claude-opus-4-5") == (5, 25, 0.5, 6.25, {3600: 10}, 200_000)
    assert usual_prices("openai-chat", "gpt-4.1").read == 0.25
    assert list_price("claude-opus-19-1") is None
    assert usual_prices("anthropic", "claude-opus-19-1") == turnstate.Prices(read=0.05, minimum=512)


def test_a_first_request_does_not_load_the_list_and_later_ones_do_without_it():
    code = """
import sys, turnstate
chat = turnstate.open(":memory:").session("s")
chat.user("word " * 5000)
chat.request("openai-chat", model="gpt-4.1")
assert "genai_prices" not in sys.modules
sys.modules["genai_prices"] = None
assert chat.request("openai-chat", model="gpt-4.1").report.expected_cached
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("params", "kept"), [({}, True), ({"cache_control": HOUR}, False)])
def test_the_instructions_outlast_an_edit_only_if_they_were_marked(params, kept):
    chat = turnstate.open(":memory:").session("s")
    chat.instruct(LONG)
    said = chat.user("First.")
    chat.request(**CLAUDE, params=params)
    chat.correct(said, "Second.")
    assert bool(chat.request(**CLAUDE, params=params).report.expected_cached) == kept
