import asyncio
import json
import re
from collections import Counter
from itertools import count, groupby
from urllib.parse import unquote

import pytest

import turnstate
from support.histories import Application, for_histories, histories
from support.inspected import VIEWS, Case, Reader, converse
from support.talk import FORMATS, ask, tool_steps
from turnstate._analysis import figures
from turnstate._inspector import body, what_if
from turnstate._inspector.after_expiry import UnexpiredSession
from turnstate._inspector.event_history import holders
from turnstate._inspector.memory import memory_at


@pytest.fixture
def memory():
    with turnstate.open(":memory:") as store:
        yield store


def kept(store, name="case"):
    return UnexpiredSession(store._log, name, store._clock)


def test_sessions_are_paged_and_searched_literally(store):
    for n in range(52):
        store.session(f"s{n}", subject="Ann_1%" if n == 7 else "Annx1").user("Hi.")

    def found(**query):
        return re.findall(r'charts\?session=(\w+)"', Reader(store).get("", **query).text)

    assert found() + found(page=2) == [f"s{n}" for n in reversed(range(52))]
    assert found(q="n_1") == found(q="%") == found(q="ANN_") == ["s7"]
    assert found(q="s5") == ["s51", "s50", "s5"]
    assert found(q="'\0!") == []
    assert found(page=3) == found(page=2)


def test_the_list_has_titles_and_leads_to_a_subjects_facts(store):
    chat = store.session("case", subject="ana")
    chat.user("First words.")
    chat.describe(title="<b>A late table</b>")
    for subject in ("ana", "anatole"):
        store.facts(subject).set("plan", f"Plan of {subject}")
    reader = Reader(store)
    for page in (reader.get("").text, reader.get("", q="ana").text):
        assert re.findall(r'charts\?session=([^"]+)"', page) == ["case"]
        assert "&lt;b&gt;A late table" in page
        assert "First words" not in page
    links = map(unquote, re.findall(r'memory\?session=([^"]+)#facts"', page))
    for subject, name in zip(("ana", "anatole"), links, strict=True):
        assert f"Plan of {subject}" in reader.get("memory", session=name).text


def test_the_timeline_pages_through_what_each_audience_may_see(store):
    chat = store.session("case")
    said = chat.add([{"role": r, "content": "Hm."} for r in ["user", "assistant"] * 30])
    chat.correct(said[0], "Corrected words.")
    chat.rewind(before=said[-2])
    reader = Reader(store)
    for audience in ("user", "operator"):
        pages = [reader.get("timeline", audience=audience).text]
        while older := re.search(r'to=(\d+)">← Older', pages[0]):
            pages.insert(0, reader.get("timeline", audience=audience, to=older[1]).text)
        shown = [int(n) for n in re.findall(r'<li id="e(\d+)"', "".join(pages))]
        assert (len(pages), shown) == (2, [event.seq for event in chat.timeline(audience=audience)])


def test_the_views_show_the_log(store):
    chat, reader = converse(store), Reader(store)
    requests = [chat.replay(event.seq) for event in chat.events() if event.kind == "request"]
    for request in requests:
        assert json.dumps(reader.get("body", n=request.id).json()) == json.dumps(request.body)
    replies = [request for request in requests if request.purpose == "reply"]
    assert f"Tokens sent{sum(r.report.tokens for r in replies):,}" in reader.text("charts")
    assert f"It only adds to #{replies[0].id}" in reader.text("request", n=replies[1].id)
    rebuilt = next(request for request in replies if request.report.rebuild)
    page = reader.text("request", n=rebuilt.id)
    assert "The cache broke here" in page
    assert f"Left out by a rebuild (event #{rebuilt.report.rebuild}): over budget" in page
    assert "Also read for" in reader.text("event", n=3)
    remembered = reader.text("memory")
    assert "WORKING carrier Set by the application in #5 from #3 “Order A-17”" in remembered
    assert "Durban By the model from #3 “I live in Durban”" in remembered
    assert re.search(r"User said I live in Durban\s*Written in #\d+ from #3", remembered)
    assert "1. WORKING step" in remembered
    assert "risk hidden from the model" in remembered
    assert "WORKING" not in reader.text("memory", n=3)


def test_state_that_a_subject_shares_links_to_the_session_that_set_it(memory):
    memory.session("first", subject="ann").state(Case, scope="subject").set({"order": "A-17"})
    memory.session("case", subject="ann").state(Case, scope="subject")
    page = Reader(memory).get("memory").text
    assert "A-17" in page
    assert "event?session=first&amp;n=3" in page


@pytest.mark.parametrize("format", FORMATS)
def test_blocks_are_in_the_layers_that_the_report_counts(memory, format):
    request = ask(converse(memory), format)
    counted = {layer for layer, tokens in request.report.layers.items() if tokens}
    assert {block.layer for block in body.blocks(request)} == counted


def test_appending_is_near_what_a_session_with_no_budget_sends(memory):
    sizes = []
    for name, budget in (("case", 3_000), ("whole", None)):
        chat = memory.session(name, turnstate.Recipe(budget=budget))
        chat.user("Read them all.")
        tool_steps(chat, 25)
        sizes.append(figures.totals(figures.points(memory._log, kept(memory, name).head)))
    cut, whole = sizes
    assert cut.rebuilds > 1
    assert cut.appended == pytest.approx(whole.tokens, rel=0.02)
    assert cut.appended_bill == pytest.approx(whole.bill, rel=0.02)


def test_what_if_gives_what_a_session_under_that_budget_sent(memory):
    sent = {}
    for name, budget in (("case", None), ("small", 2_000)):
        chat = memory.session(name, turnstate.Recipe(budget=budget))
        chat.user("Read them all.")
        requests = tool_steps(chat, 12)
        chat.rebuild()
        sent[name] = [request.report.tokens for request in (*requests, ask(chat))]
    outcome = what_if.play(kept(memory), turnstate.Recipe(budget=2_000), 100)
    assert [point.tokens for point in outcome.points] == sent["small"] != sent["case"]
    reader = Reader(memory)
    assert "These are the first 5 requests" in reader.text("what-if", budget=2_000, requests=5)
    assert "It ends at request #" in reader.text("what-if", budget=5)
    assert "Recipe.history is 5" in reader.text("what-if", history=5)


def test_a_correction_is_followed_into_the_digest(memory):
    chat = memory.session("case")
    chat.user("Read them all.")
    tool_steps(chat, 9)
    correction = chat.correct(4, "id NEW123 " + "words " * 150)
    chat.rebuild()
    noted = ask(chat)
    chat.correct(4, "id NEWER456")
    later = ask(chat)
    page = Reader(memory).text("event", n=correction.seq)
    assert f"in part #{noted.id}It was cut at a rebuild" in page
    assert f"not sent #{later.id}" in page


def test_its_short_cuts_agree_with_the_library_on_any_history(tmp_path):
    seen, numbers = Counter(), count()

    @for_histories(histories(), examples=8)
    def _(history):
        app = Application(tmp_path / f"{next(numbers)}.db", history, lambda app, request: None)
        app.user(None, ("Where is my table?", 1), False)
        app.play(history.steps)
        app.ask()
        session, log = kept(app.store, app.session), app.chat.events()
        requests = [app.chat.replay(event.seq) for event in log if event.kind == "request"]
        for event in (event for event in log if event._record.payload.for_model):
            fates = {r.id: r.explain(event) for r in requests if r.id > event.seq}
            stretches = holders(session.log, session.head, event._record).stretches
            told = [fates[s.first] for s in stretches for _ in range(s.requests)]
            assert [(f.sent, f.whole) for f in told] == [(f.sent, f.whole) for f in fates.values()]
            seen["changes"] += len(list(groupby(fate.sent for fate in told))) > 1
        for event in log[::9]:
            assert Reader(app.store).get("memory", app.session, n=event.seq).is_success
            seen["entries"] += bool(memory_at(session, event.seq).work)
        reader = Reader(app.store)
        for view in VIEWS:
            assert reader.get(view, app.session, budget=3_000).status_code in (200, 404)
        app.close()

    assert min(seen["changes"], seen["entries"]) > 5


@pytest.mark.parametrize(
    ("view", "query", "status", "cause"),
    [
        ("charts", {"session": "other"}, 404, "no session"),
        ("charts", {"session": ""}, 400, "session id"),
        ("charts", {"session": "\0"}, 400, "NUL"),
        ("event", {"n": "-1"}, 400, "whole number"),
        ("event", {"n": "9" * 30}, 400, "whole number"),
        ("memory", {"n": 9}, 404, "no event 9"),
        ("request", {}, 404, "no requests"),
        ("request", {"n": 1}, 404, "not a request"),
        ("what-if", {"recipe": "best"}, 400, "one of agent"),
    ],
)
def test_a_bad_address_gets_its_cause(memory, view, query, status, cause):
    memory.session("case").user("Hello \ud800 \x1b.")
    response = Reader(memory).get(view, **query)
    assert (response.status_code, cause in response.text) == (status, True)
    assert r"Hello \ud800 \u001b." in Reader(memory).text("timeline")


def test_it_takes_a_store_for_asyncio():
    async def read():
        async with await turnstate.aopen(":memory:") as store:
            await (await store.session("case")).user("Hello.")
            return Reader(store).text("timeline")

    assert "Hello." in asyncio.run(read())
