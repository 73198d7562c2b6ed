"""Every view in Chromium, mounted under a prefix, with markup in every text and name."""

import json
import re
from itertools import combinations
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

import turnstate
from support.browsing import chromium, serving
from support.inspected import VIEWS, Case, converse
from support.talk import ask, completion
from turnstate._cli import main
from turnstate._session.sub_agents import attach
from turnstate.inspector import app

MARKUP = "\"'></pre><img id=planted src=/planted><script>planted()</script>{{7*7}}"
NAME = f"../a b?&#%2F\n\u202e{MARKUP}"
PATIENCE = 30_000


@pytest.fixture(scope="module")
def browser(require_program):
    require_program("chromium")
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def store():
    with turnstate.open(":memory:") as store:
        converse(store, NAME, mark=MARKUP)
        yield store


@pytest.fixture(scope="module")
def url(store):
    with serving(Starlette(routes=[Mount("/ops/turnstate", app(store))])) as url:
        yield f"{url}ops/turnstate/"


@pytest.fixture
def tab(browser):
    """A test fails if its page complains, or fetches anything that a log named."""
    tab, complaints = browser.new_page(), []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("request", lambda r: r.url.endswith("/planted") and complaints.append(r.url))
    tab.complaints = complaints
    yield tab
    tab.close()
    assert complaints == []


def address(url, view, session=NAME, **query):
    return f"{url}{view}?{urlencode({'session': session, **query})}"


def hurry(tab):
    tab.add_init_script("const wait = setTimeout; setTimeout = (f, ms) => wait(f, ms / 10)")


def excuse(tab, expected):
    tab.complaints[:] = [text for text in tab.complaints if expected not in text]


def assert_sound(tab):
    """Markup is there as text alone, and the page fits a phone and a desk."""
    assert MARKUP in tab.locator("body").text_content()
    assert tab.locator("#planted, img, script:not([src='live.js'], [src='copy.js'])").count() == 0
    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    for width in (360, 1280):
        tab.set_viewport_size({"width": width, "height": 720})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_every_view_shows_markup_as_text(tab, url):
    pages = [url, *(address(url, view, budget=2_000) for view in VIEWS)]
    pages += [address(url, "timeline", audience="user"), f"{url}?{urlencode({'q': MARKUP})}"]
    for page in pages:
        assert tab.goto(page).ok
        assert_sound(tab)
    background = "getComputedStyle(document.body).backgroundColor"
    light = tab.evaluate(background)
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(background) != light


def test_media_is_named_and_never_fetched(tab, url, store):
    chat = store.session("pictures")
    chat.user([{"type": "image_url", "image_url": {"url": f"{url}planted"}}])
    ask(chat)
    for view in ("timeline", "request"):
        tab.goto(address(url, view, "pictures"))
        expect(tab.locator("main")).to_contain_text(f"{url}planted")
        assert tab.locator("img, [href$=planted]").count() == 0


def tab_to(tab, target):
    for _ in range(80):
        tab.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            assert target.evaluate("element => getComputedStyle(element).outlineStyle") != "none"
            return
    pytest.fail(f"Tab never reached {target}")


def enter(tab, target, text=""):
    tab_to(tab, target)
    tab.keyboard.type(text)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def test_it_works_from_the_keyboard(tab, url):
    def follow(name):
        enter(tab, tab.get_by_role("link", name=name, exact=True).first)

    tab.goto(url)
    enter(tab, tab.get_by_role("searchbox"), "a b?")
    enter(tab, tab.locator("td a"))
    expect(tab.locator("figure")).to_have_count(3)
    enter(tab, tab.locator("td a[href*=request]").first)
    expect(tab.locator("#edge")).to_have_text("The cache broke here")
    tab_to(tab, tab.locator("#difference summary").first)
    tab.keyboard.press("Enter")
    expect(tab.locator("#difference li").first).to_be_visible()
    follow("Memory")
    enter(tab, tab.get_by_role("spinbutton"), "5")
    expect(tab.locator("#work")).to_contain_text("WORKING carrier")
    expect(tab.locator("#plan")).to_contain_text("No plan")
    follow("#3")
    expect(tab.locator("#held")).to_contain_text("whole")
    follow("What if")
    enter(tab, tab.get_by_label("Budget"), "3000")
    expect(tab.locator("figure")).to_have_count(2)
    follow("Timeline")
    follow("As the person saw it")
    expect(tab.locator("#events .is-request")).to_have_count(0)


def test_a_column_of_the_chart_opens_its_request(tab, url):
    tab.goto(address(url, "charts"))
    tab.locator(".column").first.click()
    expect(tab.locator("#difference")).to_contain_text("There is none")


def test_the_timeline_follows_a_session_to_its_erasure(tab, url, store):
    chat = store.session("live")
    chat.user("A long message. " * 60)
    hurry(tab)
    tab.goto(address(url, "timeline", "live"))
    tab.locator("summary").click()
    secret = chat.user(MARKUP)
    expect(tab.locator("#e2")).to_contain_text(MARKUP)
    expect(tab.locator("summary")).to_be_focused()
    expect(tab.locator("details pre")).to_be_visible()
    assert_sound(tab)
    store.redact("live", secret)
    expect(tab.locator("#e2")).to_contain_text("user, erased")
    assert tab.complaints == []
    store.erase(session="live")
    expect(tab.locator("main")).to_contain_text("No longer kept")
    excuse(tab, "410 (Gone)")


@pytest.mark.parametrize("view", ["", "request", "event", "memory"])
def test_an_open_page_clears_when_its_content_is_erased(tab, url, store, view):
    chat = store.session(name := f"open-{view}")
    said = chat.user("PRIVATE words")
    chat.work.decide("words", "PRIVATE", source=said, quote="PRIVATE words")
    ask(chat)
    hurry(tab)
    tab.goto(address(url, view, name, **({"n": said.seq} if view == "event" else {})))
    expect(tab.locator("main")).to_contain_text("PRIVATE")
    with tab.expect_navigation():
        store.redact(name, said)
    assert "PRIVATE" not in tab.content()
    with tab.expect_navigation():
        store.erase(session=name)
    expect(tab.locator("main")).to_contain_text("No longer kept" if view else "Sessions")
    excuse(tab, "404 (Not Found)")  # A redaction takes the requests that held the message.
    excuse(tab, "410 (Gone)")


def test_the_timeline_stays_at_the_newest_event_with_a_token_in_the_address(tab, store):
    chat = store.session("busy")
    said = chat.add([{"role": role, "content": "Hm."} for role in ["user", "assistant"] * 30])
    hurry(tab)
    with serving(app(store, token="sesame\n")) as url:
        tab.goto(address(url.replace("//", "//me:sesame@"), "timeline", "busy"))
        expect(tab.locator(f"#e{said[-1].seq}")).to_be_in_viewport()
        for _ in range(3):
            newest = chat.user("A line.\n" * 5)
            expect(tab.locator(f"#e{newest.seq}")).to_be_in_viewport(ratio=1)
        expect(tab.locator("#live")).to_have_text("Live")
    expect(tab.locator("#live")).to_contain_text("Not connected since")
    expect(tab.locator("#live")).to_be_in_viewport()
    tab.goto("about:blank")
    excuse(tab, "Failed to load resource")


def test_sessions_have_titles_costs_and_sub_agents(tab):
    with turnstate.open(":memory:") as store, serving(app(store)) as url:
        chat = store.session("ÉTÉ", subject="Straße")
        chat.user("<system-reminder>Be brief.</system-reminder>")
        chat.user("<environment_context>bash</environment_context>\nFix the build.")
        chat.record(ask(chat, model="gpt-4o"), completion("Done.", prompt_tokens=100_000))
        for n in range(6):
            attach(chat, f"child/{n}").user(f"Look in folder {n}.")
        tab.goto(f"{url}?page=9")
        expect(tab.locator("td bdi").first).to_have_text("Fix the build.")
        expect(tab.locator("tr").nth(1)).to_contain_text("$0.25")
        expect(tab.locator(".nested")).to_have_count(5)
        tab.get_by_role("link", name="All its sub-agents (6)").click()
        expect(tab.locator("td bdi")).to_have_count(6)
        for search, count in (("e\u0301té", 1), ("STRASSE", 7)):
            tab.goto(f"{url}?{urlencode({'q': search})}")
            expect(tab.locator("td bdi")).to_have_count(count)
        tab.goto("about:blank")


def test_memory_shows_what_a_request_held(tab, url, store):
    first = converse(store, "first", mark="2")
    first.state(Case, name="shared", scope="subject").set({"order": "A-17"})
    chat = store.session("second", turnstate.Recipe(facts=True), subject="ann2")
    chat.state(Case, name="shared", scope="subject")
    store.facts("ann2").correct("city", "Pretoria")
    chat.user("Hello.")
    request = ask(chat)
    store.facts("ann2").correct("city", "Gqeberha")
    first.state(Case, name="shared", scope="subject").set({"order": "B-2"})
    chat.work.task("A later task.")
    tab.goto(address(url, "memory", "second", n=request.id))
    expect(tab.locator("#facts")).to_contain_text("Pretoria")
    expect(tab.locator("#state")).to_contain_text("A-17")
    expect(tab.get_by_text("not sent")).to_have_count(0)
    tab.goto(address(url, "memory", "second"))
    for part, text in (("facts", "Gqeberha"), ("state", "B-2"), ("work", "A later task.")):
        expect(tab.locator(f"#{part} li", has_text=text)).to_contain_text("not sent")
    tab.goto(address(url, "memory", "first"))
    assert "Durban" not in tab.locator("#summary").text_content()


def test_a_correction_is_evidence_but_not_what_the_person_saw(tab, url, store):
    chat = converse(store, "corrected", mark="3")
    correction = chat.correct(3, "I live in Paarl. Order A-17 is late.")
    chat.user("And?")
    tab.goto(address(url, "memory", "corrected", n=correction.seq))
    assert "Durban" not in tab.locator("main").text_content()
    tab.locator("#work").get_by_role("link", name=f"#{correction.seq}").click()
    expect(tab.locator("main")).to_contain_text("Paarl")
    tab.goto(address(url, "timeline", "corrected", audience="user"))
    expect(tab.locator("#e3")).to_contain_text("Durban")
    expect(tab.locator("#events .tag")).to_have_count(0)


def test_every_rebuild_can_be_reached(tab, url, store):
    chat = store.session("rebuilt", turnstate.Recipe(budget=1_200))
    for n in range(24):
        chat.add([{"role": r, "content": f"Word {n}. " * 120} for r in ("assistant", "user")])
        ask(chat)
    rebuilds = sum(event.kind == "rebuild" for event in chat.events())
    assert rebuilds > 20
    tab.goto(address(url, "timeline", "rebuilt", kind="rebuild", **{"from": 9_999}))
    expect(tab.locator("#events li")).to_have_count(rebuilds)


def test_on_a_phone_a_long_event_comes_after_the_requests_that_held_it(tab, url, store):
    store.session("long").user("x" * 5_000 + "\nline" * 500)
    tab.set_viewport_size({"width": 360, "height": 720})
    tab.goto(address(url, "event", "long"))
    expect(tab.locator("#held")).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_report_of_compare_is_one_page_without_messages(tab, tmp_path):
    turn = [{"role": role, "content": "PRIVATE words " * 200} for role in ("user", "assistant")]
    runs, report = tmp_path / "runs.jsonl", tmp_path / "report.html"
    runs.write_text(json.dumps({"id": MARKUP, "messages": turn * 8}))
    arguments = ["compare", str(runs), "--budget=4000", "--json", "--html"]
    assert "would overwrite" in CliRunner().invoke(main, [*arguments, str(runs)]).stderr
    printed = CliRunner().invoke(main, [*arguments, str(report)]).stdout
    assert "PRIVATE" not in report.read_text("utf-8")

    fetched = []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(report.as_uri())
    assert_sound(tab)
    assert fetched == [report.as_uri()]
    expect(tab.locator(".card").first).to_have_css("display", "grid")
    expect(tab.locator("figure")).to_have_count(2)
    for tokens in re.findall(r'"tokens": ?(\d+)', printed)[:3] or [None]:
        expect(tab.locator("table").first).to_contain_text(f"{int(tokens):,}")


def test_no_label_in_the_chart_of_cost_against_loss_covers_another(tab, tmp_path):
    turn = [{"role": role, "content": "Some words. " * 600} for role in ("user", "assistant")]
    runs, report = tmp_path / "runs.jsonl", tmp_path / "report.html"
    runs.write_text(json.dumps(turn * 8))
    CliRunner().invoke(main, ["compare", str(runs), "--html", str(report)])
    tab.goto(report.as_uri())
    expect(tab.locator(".scatter text.turnstate").first).to_contain_text("8k")
    boxes = [text.bounding_box() for text in tab.locator(".scatter text").all()]
    for a, b in combinations(boxes, 2):
        sides = (("x", "width"), ("y", "height"))
        assert any(a[p] + a[s] <= b[p] + 1 or b[p] + b[s] <= a[p] + 1 for p, s in sides)
