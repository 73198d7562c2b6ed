"""Every view in Chromium, mounted under a prefix, with markup in every text and name."""

import json
import re
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

import turnstate
from support.browsing import chromium, serving
from support.inspected import VIEWS, converse
from support.talk import ask
from turnstate._cli import main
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


def assert_sound(tab):
    """Markup is there as text alone, and the page fits a phone and a desk."""
    assert MARKUP in tab.locator("body").text_content()
    assert tab.locator("#planted, img, script:not([src='live.js'])").count() == 0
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
    tab.add_init_script("const wait = setTimeout; setTimeout = (f, ms) => wait(f, ms / 10)")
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
    tab.complaints[:] = [text for text in tab.complaints if "410 (Gone)" not in text]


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
