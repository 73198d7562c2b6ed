"""A value that was replaced or forgotten stays out of requests, whichever session said it."""

import json
from datetime import timedelta

import pytest

import turnstate
from turnstate import Recipe, Retention, Search
from turnstate.testing import ScriptedModel, text_of

RECIPE = Recipe(budget=3_000, facts=True, search=Search(scope="subject", endings=2))
WORDS = [
    ("I live in {}.", "Forget that I live in {}.", "Lyon", "Nantes"),
    ("J'habite à {}.", "Oublie que j'habite à {}.", "Lyon", "Nantes"),
    ("我住在{}。", "请忘记我住在{}。", "北京", "上海"),
    ("저는 {}에 살아요.", "{}에 사는 건 잊어 주세요.", "서울", "부산"),
    ("أنا أسكن في {}.", "انس أنني أسكن في {}.", "القاهرة", "دبي"),
]


def tell(chat, words, value, *, forget=False, time=None):
    said = chat.user(words.format(value), time=time)
    chat.assistant(f"{value}, OK.", time=time)
    fact = {"quote": said.text, "name": "it", "value": value, "forget": forget}
    chat.maintain(ScriptedModel(json.dumps({"facts": [fact]})))
    return said


def sent(chat):
    return text_of(chat.preview("openai-chat", model="m"))


@pytest.mark.parametrize("names", ["aaa", "abc", "aba"])
@pytest.mark.parametrize(("lives", "forget", "old", "new"), WORDS)
def test_no_session_shows_an_old_or_forgotten_value(store, names, lives, forget, old, new):
    first, second, third, asking = (store.session(n, RECIPE, subject="p") for n in f"{names}z")
    tell(first, lives, old)
    tell(second, lives, new)
    asking.user(lives.format("?"))
    assert (old in sent(asking), f"it: {new}" in sent(asking)) == (False, True)
    tell(third, forget, new, forget=True)
    assert store.facts("p") == []
    for chat in (asking, first, second, third):
        assert old not in sent(chat)
        assert new not in sent(chat)


def test_rewinding_the_newer_value_restores_the_fact_of_another_session(store):
    first, second = (store.session(name, RECIPE, subject="p") for name in "ab")
    tell(first, "I live in {}.", "Lyon")
    moved = tell(second, "I live in {}.", "Nantes")
    assert [s.id for s in store.sessions(subject="p", latest_first=True)] == ["b", "a"]
    second.rewind(before=moved)
    assert [fact.text for fact in store.facts("p")] == ["Lyon"]


@pytest.mark.parametrize(
    ("words", "value", "confirmed"),
    [
        ("My exam is tomorrow.", "3 March 2026", True),
        ("My exam is tomorrow.", "4 March 2026", False),
        ("My exam is tomorrow.", "2 March 2026", False),
        ("My exam is soon.", "2 March 2026", False),
        ("이제 부산에 안 살아요.", "부산", False),
    ],
)
def test_a_value_is_kept_only_if_the_words_bear_it_out(store, words, value, confirmed):
    tell(store.session("a", RECIPE, subject="p"), words, value, time="2026-03-02T10:00Z")
    assert store.facts("p")[0].text == (value if confirmed else f'"{words}"')


@pytest.mark.parametrize("part", ["state", "log"])
def test_expiry_erases_the_copy_of_a_fact_in_another_session(new_database, clock, part):
    brief = Recipe(facts=True, retention=Retention(**{part: timedelta(hours=1)}))
    with turnstate.open(new_database(), clock=clock) as store:
        tell(store.session("a", brief, subject="p"), "I live in {}.", "Lyon")
        other = store.session("b", Recipe(facts=True), subject="p")
        other.user("Hello.")
        assert "Lyon" in text_of(other.request("openai-chat", model="m"))
        clock.now += 7_200
        store.expire()
        assert "Lyon" not in str([event.data for event in other.events()])
        assert "Lyon" not in sent(other)
        assert "Hello." in sent(other)
