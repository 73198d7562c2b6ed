import json

import pytest

import turnstate
from support.disk import on_disk
from turnstate import Recipe, Retention, Search

ACROSS = Recipe(budget=4_000, search=Search(scope="subject"))
ENDINGS = Recipe(budget=4_000, search=Search(endings=1))
BOTH = pytest.mark.parametrize("recipe", [ACROSS, ENDINGS], ids=["hits", "endings"])
KEPT = {"state": Retention(state=86_400), "log": Retention(log=86_400)}


@pytest.fixture
def now():
    return [1_750_000_000.0]


@pytest.fixture
def store(new_database, now):
    with turnstate.open(new_database(), clock=lambda: now[0]) as store:
        yield store


def told(store, name="a", recipe=None, subject="u", text="My landlord is Mr Patel."):
    chat = store.session(name, recipe, subject=subject)
    said = chat.user(text)
    chat.assistant("I will draft a letter.")
    return chat, said


def sent(chat):
    return json.dumps(chat.request("openai-chat", model="m").body["messages"])


def asked(store, recipe=ACROSS, name="b", subject="u"):
    chat = store.session(name, recipe, subject=subject)
    chat.user("What was my landlord called?")
    return chat


def test_only_the_same_person_is_found(store):
    told(store)
    told(store, "other", subject="v", text="My landlord is Ms Okoro.")
    request = sent(asked(store))
    assert "Sun 2025-06-15, another conversation\\n- user: My landlord is Mr Patel." in request
    assert "Okoro" not in request
    assert "#" not in request
    assert "Patel" not in sent(asked(store, name="c", subject=None))
    assert {hit.session for hit in store.search("landlord", subject="v")} == {"other"}
    assert store.search("landlord", subject="nobody") == []


@BOTH
@pytest.mark.parametrize("how", ["exclude", "rewind", "correct", "time"])
def test_what_is_taken_back_leaves_the_next_request(store, now, recipe, how):
    first, said = told(store, recipe=Recipe(retention=KEPT["state"]))
    chat = asked(store, recipe)
    assert "Patel" in sent(chat)
    if how == "exclude":
        first.exclude(said)
    elif how == "rewind":
        first.rewind(before=said)
    elif how == "correct":
        first.correct(said, "My landlord is Mr Shah.")
    else:
        now[0] += 2 * 86_400
    assert "Patel" not in sent(chat)
    assert store.search("Patel", subject="u") == []


@BOTH
@pytest.mark.parametrize("how", ["erase", "redact", "state", "log"])
def test_erasure_reaches_every_copy(new_database, now, recipe, how):
    with turnstate.open(new_database(), clock=lambda: now[0]) as store:
        _, said = told(store, recipe=Recipe(retention=KEPT.get(how)))
        chat = asked(store, recipe)
        assert "Patel" in sent(chat)
        chat.assistant("Let me see.")
        chat.user("And my landlord's name?")
        assert "Patel" in sent(chat)
        fork = chat.fork("fork")
        assert b"patel" in on_disk(store).lower()
        now[0] += 2 * 86_400
        if how == "erase":
            store.erase(session="a")
        elif how == "redact":
            store.redact("a", said)
        else:
            store.expire()
        if how == "state":  # The session's own messages last for as long as its log.
            rows = store._log.database.run("SELECT session, payload FROM events")
            assert {session for session, payload in rows if "Patel" in payload} == {1}
        else:
            assert b"patel" not in on_disk(store).lower()
        assert "Patel" not in sent(chat) + sent(fork)
        assert store.verify() == []


def test_endings_are_chosen_once(store):
    told(store, "old", text="The tap drips.")
    told(store)
    chat = asked(store, ENDINGS)
    first = sent(chat)
    assert "Patel" in first
    assert "draft a letter" in first
    assert "drips" not in first
    told(store, "later", text="The roof leaks.")
    chat.assistant("Mr P.")
    chat.user("Thanks.")
    assert sent(chat).startswith(first[:-1])


@pytest.mark.parametrize("search", [Search(scope="subject"), Search(endings=1)])
def test_the_reader_masks_what_it_borrows(store, search):
    told(store, text="My landlord is at patel@rentals.co.uk today.")
    request = sent(asked(store, Recipe(search=search, mask=True)))
    assert "My landlord is at" in request
    assert "patel@" not in request


def test_meaning_is_searched_too(store):
    def embed(texts):
        return [[float("beagle" in text or "pets" in text), 0.1] for text in texts]

    told(store, text="I walk my beagle.")
    chat = asked(store, Recipe(search=Search(scope="subject", embed=embed)))
    assert "I walk my beagle." in [hit.text for hit in chat.search("pets")]


def looked_up(store, recipe):
    """The model searches by itself, after a message that finds nothing."""
    chat = store.session("b", recipe, subject="u")
    chat.user("Who was that?")
    request = chat.request("openai-chat", model="m")
    function = {"name": "memory_search", "arguments": '{"query": "landlord"}'}
    calls = [{"id": "c", "type": "function", "function": function}]
    message = {"role": "assistant", "content": None, "tool_calls": calls}
    reply = chat.record(request, {"choices": [{"message": message, "finish_reason": "tool_calls"}]})
    chat.run_tool(reply.calls[0])
    return chat


def test_the_models_tool_keeps_to_the_recipes_scope(store):
    told(store)
    assert "Patel" not in sent(looked_up(store, Recipe(search=True)))


@pytest.mark.parametrize("how", ["exclude", "time", "erase", "redact"])
def test_what_the_models_tool_found_goes_with_its_source(store, now, how):
    text = "My landlord is Mr Patel. " + "The landlord never calls back. " * 20
    first, said = told(store, recipe=Recipe(retention=KEPT["state"]), text=text)
    told(store, "other", subject="v", text="My landlord is Ms Okoro.")
    chat = looked_up(store, ACROSS)
    request = sent(chat)
    assert "another conversation\\n- user: My landlord is Mr Patel." in request
    assert "Okoro" not in request
    assert {hit.session for hit in store.search("Patel", subject="u")} == {"a"}
    if how == "exclude":
        first.exclude(said)
    elif how == "time":
        now[0] += 2 * 86_400
    else:
        store.erase(session="a") if how == "erase" else store.redact("a", said)
        assert b"patel" not in on_disk(store).lower()
    assert "Patel" not in sent(chat)
    written = len(chat.events())
    assert "Patel" not in sent(chat)
    assert len(chat.events()) == written + 1
    assert store.verify() == []
