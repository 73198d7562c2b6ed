"""The support bot's page in a real browser, and the command that serves it."""

import shlex
import subprocess
import sys
import threading

import pytest
from playwright.sync_api import expect

import turnstate
from examples.support_bot import bot, scripted, web
from support.browsing import chromium
from support.shared import PROJECT
from support.talk import sent
from turnstate import testing

ID_NUMBER = "800101 5009 087"
ASKS = "Support: Please give me your order number and your ID number."


class Model:
    def __init__(self):
        self.line, self.requests, self.free = scripted.line, [], threading.Event()
        self.asked = threading.Event()
        self.free.set()

    def __call__(self, request):
        self.requests.append(request)
        self.asked.set()
        assert self.free.wait(30)
        return testing.ScriptedModel(self.line)(request)


@pytest.fixture(scope="module")
def browser(require_program):
    require_program("chromium")
    expect.set_options(timeout=30_000)
    with chromium() as browser:
        yield browser


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def page(browser, model):
    with (
        turnstate.open(":memory:", vault_key="a key of sufficient length") as store,
        web.server(bot.Bot(store, model, "m"), 0) as server,
        browser.new_page() as page,
    ):
        server.daemon_threads = False
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            yield page
        finally:
            server.shutdown()


def say(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.get_by_label("Your message").fill(text)
    page.keyboard.press("Enter")


def shows(page, *lines):
    expect(page.locator("#log p")).to_have_text(list(lines))


def test_the_chat_has_the_real_values_survives_a_reload_and_can_start_again(page, model):
    question = f"<b>Where</b> is order 1042? I am {ID_NUMBER}."
    say(page, question)
    lines = f"You: {question}", "Support: Order 1042 is at the Durban depot, due on Friday."
    shows(page, *lines)
    page.reload()
    shows(page, *lines)
    assert ID_NUMBER not in "".join(map(sent, model.requests))

    page.get_by_role("button", name="Start again").click()
    shows(page)
    page.reload()
    say(page, "Where is it?")
    shows(page, "You: Where is it?", ASKS)


def test_it_shows_that_it_waits_and_a_reload_meanwhile_gets_the_one_reply(page, model):
    model.free.clear()
    say(page, "Hello")
    expect(page.get_by_role("status")).to_have_text("Waiting for a reply…")
    assert model.asked.wait(30)
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Waiting for a reply…")
    model.free.set()
    shows(page, "You: Hello", ASKS)
    expect(page.get_by_role("status")).to_be_empty()
    assert len(model.requests) == 1


def test_a_blank_message_a_failure_and_an_empty_reply(page, model):
    say(page, "   ")
    expect(page.get_by_role("status")).to_have_text("Please type a message.")
    model.line = ConnectionError("down")
    say(page, "Hello")
    expect(page.get_by_role("status")).to_contain_text("not available")
    model.line = " "
    page.get_by_role("button", name="Send").click()
    shows(page, "You: Hello", f"Support: {bot.GAVE_UP}")


def test_the_command_prints_how_to_inspect_its_store(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # It is killed, and so leaves its store behind.
    command = [sys.executable, "-m", "examples.support_bot", "--port", "0"]
    with subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True) as process:
        try:
            *_, listing, ui = (shlex.split(process.stdout.readline()) for _ in range(4))
            subprocess.run(listing, check=True, capture_output=True)
        finally:
            process.kill()
    assert ui[-2:] == ["ui", listing[-1]]
