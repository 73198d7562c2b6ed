"""Values that the application names."""

import json
import re

import pytest

import turnstate
from support.disk import on_disk
from turnstate import Recipe, Retention

MASKED, KEY = Recipe(mask=True), "a key of sufficient length"
KNOWN = {
    "name": ["Zoë Quillfeather", "Zoë", "Alan", "张伟", "김민수", "राम"],
    "address": "12 Harrowgate Lane, SW1A 1AA",
    "company": None,
}


def said(chat, text):
    return re.sub(r"_[a-z]{6}\]", "]", chat.user(text).text)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("I am ZOE\n  quillfeather.", "I am [NAME]."),
        ("Zoe\u0308's, \uff3a\uff4f\uff45, Zoey", "[NAME]'s, [NAME], Zoey"),
        ("to 12 harrowgate lane\r\nsw1a1aa!", "to [ADDRESS]!"),
        ("112 Harrowgate Lane, SW1A 1AA", "112 Harrowgate Lane, SW1A 1AA"),
        ("Alan's balance is on a LAN", "[NAME]'s balance is on a LAN"),
        ("我是张伟的朋友Alan。张 伟", "我是[NAME]的朋友[NAME]。[NAME]"),
        ("김민수입니다 राम रामायण", "[NAME]입니다 [NAME] रामायण"),
        ("zoe.quillfeather@example.com", "[EMAIL]"),
    ],
)
def test_a_value_is_matched_as_whole_words_and_the_longest_first(text, masked):
    with turnstate.open(":memory:") as store:
        assert said(store.session("s", MASKED, known=KNOWN), text) == masked


def test_a_later_process_masks_them_though_they_are_stored_nowhere(new_database):
    where = new_database()
    with turnstate.open(where) as store:
        chat = store.session("s", MASKED, subject="p", known=KNOWN)
        first = chat.user("Zoë Quillfeather").text
        assert len(store.session("s", MASKED, known=KNOWN).events()) == 2
    with turnstate.open(where) as store:
        for chat in (store.session("s"), store.session("s", Recipe(mask=True, budget=900))):
            assert chat.user("zoe quillfeather").text == first
        assert said(store.session("s", known={"pet": "Rex"}), "Alan, Rex") == "[NAME], [PET]"
        stored = on_disk(store) + json.dumps(store.export("p")).encode()
        assert not re.search(b"(?i)quillf|harrowg", stored)


def test_they_reach_all_of_a_subjects_sessions_and_no_others(store):
    older, other = (store.session(s, MASKED, subject=who) for s, who in ("ap", "bq"))
    start = older.user("Hello")
    store.session("c", MASKED, subject="p", known=KNOWN)
    store.session("unmasked", subject="p")
    newer = store.session("d", MASKED, subject="p")
    older.rewind(before=start)
    assert {said(chat, "Alan") for chat in (older, newer, older.fork("f", at=1))} == {"[NAME]"}
    assert said(other, "Alan") == "Alan"


def test_they_reach_sessions_that_were_last_used_long_ago(store):
    old = [store.session(f"old{n}", MASKED, subject="p") for n in range(10)]
    old[0].user("Hello")
    store.session("old5", known=KNOWN)
    for n in range(10):
        store.session(f"unmasked{n}", subject="p").user("Hello")
    new = store.session("new", MASKED, subject="p")
    assert {said(chat, "Alan") for chat in (*old, new)} == {"[NAME]"}


def test_adding_a_value_is_no_edit_and_breaks_no_retry(store):
    chat = store.session("s", MASKED, known={"name": "Alan"})
    messages = [{"role": "user", "content": "Alan or Zoë"}, {"role": "assistant", "content": "Zoë"}]
    chat.sync(messages)
    first = chat.user("Alan, Zoë", key="k")
    store.session("s", known=KNOWN)
    assert chat.user("Alan, Zoë", key="k") == first
    messages += [{"role": "user", "content": text} for text in ("Alan, Zoë", "Alan or Zoë")]
    assert [event.kind for event in chat.sync(messages)] == ["user"]
    assert chat.sync(messages) == []


@pytest.mark.parametrize("how", ["erase", "expire"])
def test_erasure_and_expiry_reach_them(new_database, clock, how):
    with turnstate.open(new_database(), clock=clock, vault_key=KEY) as store:
        recipe = Recipe(mask=True, retention=Retention(state=10, log=100))
        chat = store.session("s", recipe, subject="p", known={"name": "Alan"})
        masked, digest = chat.user("Alan").text, chat.events()[0].data["known"][0]["digest"]
        assert (chat.unmask(masked), digest.encode() in on_disk(store)) == ("Alan", True)
        clock.now += 20
        store.expire()
        assert chat.unmask(masked) == masked
        assert chat.user("Alan").text == masked
        clock.now += 200
        store.erase(subject="p") if how == "erase" else store.expire()
        assert digest.encode() not in on_disk(store)


@pytest.mark.parametrize(
    "known",
    [
        *(["Alan"], {"name": 7}, {"name": "A"}, {"name": "Alan" * 99}, {"": "Alan"}),
        {"name": [f"Alan {n}" for n in range(501)]},
    ],
)
def test_bad_values_are_refused_without_being_quoted(store, known):
    with pytest.raises(turnstate.InvalidInput, match="known") as refusal:
        store.session("s", MASKED, known=known)
    assert ("Alan" in str(refusal.value), store.sessions()) == (False, [])


def test_they_need_a_mask(store):
    with pytest.raises(turnstate.InvalidInput, match="mask=True"):
        store.session("s", known=KNOWN)
