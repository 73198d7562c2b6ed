"""Following a cause in Chromium: why the cache broke, and where a result went."""

import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import turnstate
from support.browsing import chromium, serving
from support.inspected import Reader
from support.talk import ask, completion, tool_steps, words
from turnstate._session.internals import body_bytes
from turnstate._session.requests import assembling
from turnstate.inspector import app

MODEL = "claude-sonnet-4-5"
A, B = ({"name": name, "input_schema": {"type": "object"}} for name in ("look", "book"))
SCHEMA = {"output_config": {"format": {"type": "json_schema", "schema": {"title": "Verdict"}}}}
NOW = [1.8e9]


def wait(chat):
    NOW[0] += 720


# What the first request is given, what happens next, what the second is given, and the cause.
CAUSES = {
    "pause": ({}, wait, {}, "it lasts 5 minutes, and there was a pause of 12 minutes"),
    "added": ({"tools": [A]}, None, {"tools": [A, B]}, "the tool book was added"),
    "removed": ({"tools": [A, B]}, None, {"tools": [B]}, "the tool look was removed"),
    "changed": (
        {"tools": [A]},
        None,
        {"tools": [A | {"description": "Looks."}]},
        "the tool look was changed",
    ),
    "order": ({"tools": [A, B]}, None, {"tools": [B, A]}, "the tools were put in another order"),
    "schema": ({}, None, {"params": SCHEMA}, "the output schema changed"),
    "model": ({}, None, {"model": "claude-opus-4-5"}, f"the model changed from {MODEL}"),
    "mark": ({"cache": False}, None, {}, "the request before had no cache mark"),
    "told": ({}, lambda c: c.instruct("Be kind.\nIt is Tuesday."), {}, "the instructions changed"),
    "rebuild": ({}, lambda c: c.rebuild(), {}, "a rebuild shortened earlier messages"),
    "edit": ({}, lambda c: c.correct(3, "Hello."), {}, "an earlier message was corrected"),
}
LINKED = {"told": "instructions", "rebuild": "rebuild", "edit": "correction"}


@pytest.fixture(scope="module")
def store():
    with turnstate.open(":memory:", clock=lambda: NOW[0]) as store:
        yield store


@pytest.fixture(scope="module")
def visit(require_program, store):
    require_program("chromium")
    with serving(app(store)) as url, chromium() as browser:
        tab = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()

        def visit(page):
            assert tab.goto(url + page).ok
            return tab

        yield visit


def break_cache(store, name, cause):
    """Returns the words that the page should give as the cause."""
    first, between, second, sentence = CAUSES[cause]
    chat = store.session(name, turnstate.Recipe(budget=9_000))
    chat.instruct("Be kind.\nIt is Monday.")
    for n in range(8):
        chat.user(words(400, f"q{n}"))
        chat.assistant("Yes.")
    chat.user("Well?")
    chat.request("anthropic", **{"model": MODEL} | first)
    chat.assistant("Well.")
    chat.user("And?")
    if between:
        between(chat)
    chat.request("anthropic", **{"model": MODEL} | second)
    return sentence


@pytest.mark.parametrize("cause", CAUSES)
def test_the_cause_is_found_for_requests_stored_without_it(store, monkeypatch, cause):
    logged = assembling.payload_of
    monkeypatch.setattr(assembling, "payload_of", lambda *x: replace(logged(*x), caching=None))
    sentence, reader = break_cache(store, name := f"old {cause}", cause), Reader(store)
    said = re.search(r"The cache broke because (.*?)\)\. ", reader.text("request", name))[1]
    assert (said.startswith(sentence), said.count("#")) == (True, 1)
    assert "Where the cache broke 1 of 2 requests" in reader.text("charts", name)


@pytest.mark.parametrize("cause", CAUSES)
def test_one_sentence_says_why_the_cache_broke(store, visit, cause):
    sentence = break_cache(store, cause, cause)
    tab = visit(f"charts?session={cause}")
    assert tab.locator("svg .broke").count() == tab.locator("#breaks td a").count() == 1
    assert "$0.0" in tab.inner_text("#dollars")
    tab.click("#breaks td a")
    said = tab.inner_text("#cause")
    assert said.startswith(f"The cache broke because {sentence}")
    assert said.count("#") == 1
    if cause == "told":
        lines = [" ".join(x.split()) for x in tab.locator("#instructions li").all_inner_texts()]
        assert lines == ["removed It is Monday.", "added It is Tuesday."]
    if cause == "schema":
        assert re.search(r"output schema.*Verdict", tab.inner_text("#body"), re.DOTALL)
    tab.locator("#cause a").last.click()
    expect(tab.locator("h2").first).to_contain_text(LINKED.get(cause, "Request #"))


def test_reported_tokens_stand_beside_the_forecast(store, visit):
    chat = store.session("reported")
    for _ in range(2):
        chat.user(words(2_000))
        response = completion("Yes.", prompt_tokens=3_000)
        response["usage"]["prompt_tokens_details"] = {"cached_tokens": 1_152}
        chat.record(ask(chat, model="gpt-4o"), response)
        NOW[0] += 9_000
    tab = visit("charts?session=reported")
    assert tab.locator("#breaks td").last.inner_text() == "1,152"
    tab.click("#breaks td a")
    expect(tab.locator("main")).to_contain_text("0 expected from the cache, 1,152 reported")


def test_a_result_leads_to_what_stood_for_it_and_back(store, visit):
    chat = store.session("cut", turnstate.Recipe(budget=2_000))
    chat.user("Read them all.")
    last = tool_steps(chat, 12)[-1]
    results = [event for event in chat.events() if event.kind == "tool_result"]
    why = next(why for why in map(last.explain, results) if why.reason == "digest")
    tab = visit(f"event?session=cut&n={why.event}")
    row = tab.locator("#held li", has_text="the digest has an excerpt").first
    assert row.get_by_role("link", name=f"#{why.by}", exact=True).count() == 1
    note = row.locator(".stand-in pre").text_content()
    row.get_by_role("link", name="in the request").click()
    assert note in tab.locator("li:target").text_content()
    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    number = (link := tab.locator("li:target a").last).inner_text()
    link.click()
    expect(tab.locator("h2").first).to_contain_text(f"Event {number}")

    tab = visit(f"request?session=cut&n={last.id}")
    tab.locator(".blocks > li > span a").last.click()
    expect(tab.locator("h2").first).to_contain_text(f"Event #{results[-2].seq} tool result")


def test_copy_and_download_give_the_exact_body(store, visit):
    chat = store.session("exact")
    chat.user("10\u00a0km,  or #1?")
    exact = body_bytes(ask(chat))
    tab = visit("request?session=exact")
    assert tab.locator(".blocks .text a").count() == 0
    tab.click("#copy")
    expect(tab.locator("#copy")).to_have_text("Copied")
    assert tab.evaluate("navigator.clipboard.readText()").encode() == exact
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_bytes() == exact
    assert "\u00a0" in json.loads(exact)["messages"][0]["content"]
