"""Names, roles and versions are text from outside too."""

from ipaddress import IPv4Address

import pytest
from pydantic import BaseModel

import turnstate
from support.talk import ask
from turnstate import Mask, Recipe

EMAIL = "ann@example.com"
MASKED = Recipe(mask=True)


class Case(BaseModel):
    note: str = ""


class Contact(BaseModel):
    email: str = EMAIL
    host: IPv4Address = IPv4Address("8.8.4.4")


CALLS = {
    "block": lambda chat: chat.instruct("Be brief.", name=EMAIL),
    "version": lambda chat: chat.instruct("Be brief.", version=EMAIL),
    "role": lambda chat: chat.handoff(EMAIL, "Take over."),
    "thread": lambda chat: chat.thread(EMAIL),
    "entry": lambda chat: chat.work.todo(EMAIL, "Call back."),
    "state": lambda chat: chat.state(Case, name=EMAIL).set({"note": "late"}),
    "default": lambda chat: chat.state(Contact).get(),
}


@pytest.fixture
def memory():
    with turnstate.open(":memory:", vault_key="a key of sufficient length") as store:
        yield store


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_it_is_masked_and_a_repeat_writes_nothing(memory, call):
    chat = memory.session("s", MASKED)
    call(chat)
    written = chat.events()
    call(chat)
    assert chat.events() == written
    chat.user("Hello")
    assert EMAIL not in str(ask(chat).body)
    logged = [event.data for event in chat.events()]
    assert EMAIL not in str(logged)
    assert EMAIL in str(chat.unmask(logged))


@pytest.mark.parametrize("first", [Recipe(), MASKED], ids=["stored unmasked", "stored masked"])
def test_a_name_finds_what_it_named(memory, first):
    chat = memory.session("s", first, subject="ann")
    chat.instruct("Old rule.", name=EMAIL, version=EMAIL)
    chat.state(Case, name=EMAIL, scope="subject").set({"note": "late"})
    chat = memory.session("s", MASKED)
    before = chat.events()
    chat.instruct("Old rule.", name=EMAIL, version=EMAIL)
    assert chat.events() == before
    chat.instruct("New rule.", name=EMAIL)
    chat.user("Hello")
    body = str(ask(chat).body)
    assert "New rule." in body
    assert "Old rule." not in body
    for session in (chat, memory.session("other", MASKED, subject="ann")):
        assert session.state(Case, name=EMAIL, scope="subject").get().note == "late"


def test_our_own_block_names_survive_a_pattern_that_matches_them(memory):
    chat = memory.session("s", Recipe(mask=Mask(patterns={"word": "system|role"})))
    assert chat.instruct("Be brief.").data["name"] == "system"
    assert chat.handoff("billing", "Take over.").data["name"] == "role"
