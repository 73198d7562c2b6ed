from datetime import timedelta

import pytest
from pydantic import BaseModel

import turnstate
from support.disk import on_disk
from support.keeper import Keeper
from support.talk import ask, completion, contents, sent, words
from turnstate import Recipe, Retention, Summary

HOUR = 3600
MEMORY = {"recent": 2, "summary": Summary(every=100), "facts": True, "search": True}
RECIPE = Recipe(**MEMORY, retention=Retention(state=timedelta(hours=48), log=timedelta(days=30)))


class Case(BaseModel):
    note: str = ""


@pytest.fixture
def store(new_database, clock):
    with turnstate.open(new_database(), clock=clock) as store:
        yield store


def english(size):
    """The check quotes a message that it does not take for English, in place of the line."""
    return words(size, "that")


def converse(store, name="s", subject="p", recipe=RECIPE, city="Durban"):
    chat = store.session(name, recipe, subject=subject)
    chat.instruct("Be kind.")
    chat.state(Case, scope="subject").set({"note": f"statemark{subject}"})
    said = [chat.user(text) for text in ("Hello", f"I live in {city}. {english(1500)}")]
    for n in range(4):
        chat.record(ask(chat), completion(f"Reply {n}"))
        chat.user(f"Question {n} is this. {words(90)}")
        chat.maintain(Keeper())
    request = ask(chat)
    assert f"User said I live in {city}" in sent(request)
    return chat, said[1], request


def test_what_has_expired_reaches_no_request_even_before_expire_runs(store, clock):
    chat, said, old = converse(store)
    other = store.session("other", RECIPE, subject="p")
    clock.now += 47 * HOUR
    assert "Durban" in sent(ask(chat))
    clock.now += 2 * HOUR
    other.user("Where do I live?")
    assert (store.facts("p"), other.state(Case, scope="subject").get()) == ([], Case())
    with pytest.raises(turnstate.Erased, match="expired"):
        chat.replay(old.id)
    chat.user("Where do I live? Durban?")
    chat.rewind(before=said)
    chat.user("Where do I live?")
    assert contents(ask(chat)) == ["Be kind.", "Where do I live?"]
    assert chat.search("Durban") == chat.maintain(Keeper())[1:] == []


def test_expire_removes_derived_records_and_later_the_log(store, clock):
    chat, said, old = converse(store)
    assert store.expire().events == 0
    clock.now += 49 * HOUR
    before = chat.events()
    assert store.expire(dry_run=True).scrubbed == ("s",)
    assert chat.events() == before
    assert store.expire().scrubbed == ("s",)
    assert [mark in on_disk(store) for mark in (b"statemark", b"User said", b"Durban")] == [
        False,
        False,
        True,
    ]
    assert (store.expire().events, store.verify(), said in chat.events()) == (0, [], True)
    clock.now += 29 * 24 * HOUR
    assert store.expire().sessions == ("s",)
    assert b"Durban" not in on_disk(store)
    with pytest.raises(turnstate.Erased, match="expired") as raised:
        chat.replay(old.id)
    assert raised.value.reason == "expired"


def test_erasing_a_subject_leaves_no_byte_and_spares_others(store):
    chat, _, old = converse(store, subject="person-7")
    other, _, kept = converse(store, "other", "q", city="Paris")
    chat.fork("branch")
    store.facts("person-7").correct("city", "Pretoria")
    assert len(store.erase(subject="person-7", dry_run=True).sessions) == 3
    assert b"Durban" in on_disk(store)
    store.erase(subject="person-7")
    assert not any(mark in on_disk(store).lower() for mark in (b"durban", b"pretoria", b"person-7"))
    assert (other.replay(kept.id).body, store.verify()) == (kept.body, [])
    with pytest.raises(turnstate.Erased, match="was erased"):
        chat.replay(old.id)


@pytest.mark.parametrize("how", ["redact", "erase session"])
def test_content_goes_from_forks_and_from_the_subjects_other_sessions(store, how):
    chat, said, old = converse(store)
    branch, other = chat.fork("branch"), store.session("other", RECIPE, subject="p")
    other.user("Hello")
    assert "Durban" in sent(ask(other))
    if how == "redact":
        assert set(store.redact("branch", said).scrubbed) == {"s", "branch", "other"}
    else:
        assert store.erase(session="s").sessions == ("s", "branch")
    assert b"durban" not in on_disk(store).lower()
    assert store.verify() == []
    for session in (chat, branch, other):
        session.user("And now?")
        session.maintain(Keeper())
        assert "Durban" not in sent(ask(session))
    with pytest.raises(turnstate.Erased):
        store.session("s").replay(old.id)


def test_requests_that_never_held_a_redacted_event_still_replay(store):
    chat = store.session("s")
    chat.user("Hello there, this message is long enough to be shared by reference.")
    first = ask(chat)
    secret = chat.user("swordfish", key="k")
    ask(chat)
    chat.exclude(secret, why="it said swordfish")
    last = ask(chat)
    store.redact("s", secret)
    assert [chat.replay(r.id).body for r in (first, last)] == [first.body, last.body]
    assert chat.user("swordfish", key="k").kind == "tombstone"
    assert b"swordfish" not in on_disk(store)


def test_a_worker_that_was_at_work_cannot_write_the_data_back(store):
    chat = store.session("s", Recipe(facts=True), subject="p")
    chat.user("I live in Durban.")
    request = ask(chat)

    def slow(request):
        store.erase(subject="p")
        return Keeper()(request)

    assert chat.maintain(slow) == []
    with pytest.raises(turnstate.Erased):
        chat.record(request, completion("Durban is lovely"))
    assert (store.sessions(), b"Durban" in on_disk(store)) == ([], False)


def test_a_session_that_starts_again_after_erasure_is_still_masked(store):
    chat = store.session("s", Recipe(mask=True), subject="p")
    store.erase(subject="p")
    assert "@" not in chat.user("ada@mail.org").text
    assert chat.subject == "p"


def test_redaction_takes_a_corrections_values_from_the_vault(new_database):
    with turnstate.open(new_database(), vault_key="k" * 16) as store:
        chat = store.session("s", Recipe(mask=True), subject="p")
        chat.user("kept@mail.org")
        said = chat.user("first@mail.org")
        chat.correct(said, "second@mail.org")
        store.redact("s", said)
        assert list(store.export("p")["sessions"][0]["vault"].values()) == ["kept@mail.org"]


def test_redacting_a_removal_does_not_bring_the_entry_back(store):
    chat = store.session("s")
    chat.work.decide("venue", "the terrace")
    store.redact("s", chat.work.remove("venue", why="swordfish"))
    assert (chat.work.entries(), b"swordfish" in on_disk(store)) == ({}, False)


def test_an_expired_rule_cannot_be_replayed_before_expire_has_run(store, clock):
    chat = store.session("s", RECIPE)
    chat.user("Hello")
    bare = ask(chat)
    chat.work.constrain("refund", "at most 50")
    ruled = ask(chat)
    clock.now += 49 * HOUR
    assert chat.replay(bare.id).body == bare.body
    with pytest.raises(turnstate.Erased, match="expired"):
        chat.replay(ruled.id)
