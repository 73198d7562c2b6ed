"""A removal reaches the copies that callers' lists have left on other lines and with sub-agents."""

import pytest

import turnstate
from support.lists import Said, call, talk
from support.talk import sent
from turnstate import Recipe, Retention
from turnstate._integrations.agents import beside

SECRET = "My password is swordfish."
HISTORY = talk("Hi", "Hello", SECRET, "Noted", "Thanks")
EDITED = [Said("user", "Good day"), *HISTORY[1:]]


def ask(chat, messages):
    return sent(call(chat, "openai-chat", messages))


def holders(chat):
    return [event for event in chat.events() if "swordfish" in str(event.data)]


@pytest.mark.parametrize("which", [0, 1])
def test_redaction_reaches_a_copy_on_another_line(store, which):
    chat = store.session("s")
    ask(chat, HISTORY), ask(chat, EDITED)
    store.redact("s", [event for event in holders(chat) if event.kind == "user"][which])
    assert holders(chat) == []
    assert "swordfish" not in ask(chat, HISTORY) + ask(chat, EDITED)
    assert (holders(chat), store.verify()) == ([], [])


def test_redaction_spares_the_same_words_said_again(store):
    chat = store.session("s")
    first, *_ = chat.sync(
        [{"role": m.role, "content": m.text} for m in talk("Yes", "Sure?", "Yes")]
    )
    store.redact("s", first)
    assert [event.text for event in chat.timeline()] == ["Sure?", "Yes"]


@pytest.mark.parametrize("kind", ["user", "revision"])
def test_redaction_reaches_every_wording(store, kind):
    chat = store.session("s")
    ask(chat, [*HISTORY[:2], Said("user", f"Context: none.\n{SECRET}")])
    ask(chat, HISTORY)
    store.redact("s", next(event for event in holders(chat) if event.kind == kind))
    assert "swordfish" not in ask(chat, HISTORY) + ask(chat, EDITED)
    assert (holders(chat), store.verify()) == ([], [])


@pytest.mark.parametrize("copied", ["before", "after"])
@pytest.mark.parametrize("act", ["exclude", "correct", "redact", "expire"])
def test_a_removal_reaches_a_sub_agent(new_database, clock, act, copied):
    with turnstate.open(new_database(), clock=clock) as store:
        chat = store.session("s", Recipe(retention=Retention(state=100)))
        ask(chat, HISTORY)
        event, helper = holders(chat)[0], beside(chat, "helper")
        clock.now += 60
        if copied == "before":
            assert "swordfish" in ask(helper, HISTORY)
        if act == "exclude":
            chat.exclude(event)
        elif act == "correct":
            chat.correct(event, "I have a password.")
        elif act == "redact":
            store.redact("s", event)
        else:
            clock.now += 60
        longer = [*HISTORY, *talk("", "Welcome", "More", "Here", "Again")[1:]]
        for body in (ask(helper, longer[:-2]), ask(helper, longer)):
            assert ("swordfish" in body, "More" in body) == (False, True)
            assert ("I have a password." in body) == (act == "correct")
        assert act != "redact" or holders(helper) == []
        assert "rewind" not in [event.kind for event in helper.events()]


def test_a_fork_is_no_sub_agent(store):
    chat = store.session("s")
    ask(chat, HISTORY)
    fork = chat.fork("s/other")
    chat.exclude(holders(chat)[0])
    assert "swordfish" in ask(fork, HISTORY)
