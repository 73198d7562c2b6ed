"""How much memory the sessions that nobody holds may keep, and which of them stay ready."""

import asyncio
import base64
import gc
import random
import tracemalloc

import pytest

import turnstate
from support.talk import ask, calling, contents, words
from turnstate._base.caching import short_cache
from turnstate._session import weighing
from turnstate._session.journal import Journal

LIMIT = 1_000_000


@pytest.fixture
def store():
    with turnstate.open(":memory:", cache_bytes=LIMIT) as store:
        yield store


@pytest.fixture
def loads(monkeypatch):
    """The names of the sessions that were read from their logs."""
    names, load = [], Journal.load
    monkeypatch.setattr(Journal, "load", lambda j, *a: names.append(j.name) or load(j, *a))
    return names


def noise(size):
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


def image(chat):
    chat.user(
        [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{noise(60_000)}"}}]
    )


def data(chat):
    chat.add([calling("c")])
    chat.tool_result("c", [{"id": n, "name": f"part {n}"} for n in range(500)])


def branches(chat):
    for n in range(4):
        chat.sync([{"role": "user", "content": noise(40_000 + n)}])


FILLINGS = {
    "image": image,
    "data": data,
    "branches": branches,
    "text": lambda chat: chat.user(noise(100_000)),
    "chatter": lambda chat: chat.add([{"role": "user", "content": f"Hi {n}"} for n in range(120)]),
    "artifact": lambda chat: chat.work.artifact("draft", noise(60_000)),
    "instructions": lambda chat: chat.instruct(noise(100_000)),
}


@pytest.mark.parametrize("filling", FILLINGS)
def test_memory_stays_near_the_limit_whatever_the_sessions_hold(store, filling):
    def fill(chat):
        chat.user("Hello")
        FILLINGS[filling](chat)
        ask(chat)

    fill(store.session("imports"))
    tracemalloc.start()
    try:
        chats = [store.session(f"s{n}") for n in range(16)]
        while chats:  # They grow after they were last asked for.
            fill(chats.pop())
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert LIMIT / 3 < held < LIMIT * 2


def test_the_least_recently_used_is_read_again_and_keeps_its_functions(store, loads):
    store.session("old", turnstate.Recipe(screen=lambda text: "bad" in text)).user("Hello")
    for n in range(12):
        store.session(f"s{n}").user(noise(100_000))
    loads.clear()
    store.session("s11").user("again")
    store.session("old").user("bad")
    assert (loads, contents(ask(store.session("old")))) == (["old"], ["Hello"])


def test_a_session_larger_than_the_limit_stays_ready_while_it_is_used(store, loads):
    store.session("huge").user(noise(2 * LIMIT))
    for n in range(30):
        store.session(f"s{n}").user(noise(100_000))
        store.session("huge").user("more")
    assert "huge" not in loads
    for n in range(30, 45):
        store.session(f"s{n}").user(noise(100_000))
    store.session("huge").user("back")
    assert loads == ["huge"]


def test_a_session_that_shrinks_makes_room(store, loads):
    store.session("first").user("Hello")
    for n in range(12):
        chat = store.session(f"s{n}")
        chat.rewind(before=chat.user(noise(200_000)))
    store.session("first").user("again")
    assert "first" not in loads


def test_a_turn_weighs_only_what_is_new(store, monkeypatch):
    chat = store.session("s")
    chat.add([{"role": "user", "content": words(5, f"w{n}")} for n in range(200)])
    store.session("another")
    weighed, entry = set(), weighing._entry
    monkeypatch.setattr(weighing, "_entry", lambda e: weighed.add(e.seq) or entry(e))
    chat.user("Hello")
    ask(chat)
    chat.assistant("Hi")
    store.session("another")
    assert len(weighed) == 3


@pytest.mark.parametrize("bad", [-1, 1.5, "1 GB", None])
def test_the_limit_is_a_number_of_bytes(bad):
    with pytest.raises(turnstate.InvalidInput, match="cache_bytes"):
        asyncio.run(turnstate.aopen(":memory:", cache_bytes=bad))


def test_long_texts_are_not_remembered():
    asked = []
    note = short_cache(8, longest=3)(asked.append)
    for text in ("abc", "abcd") * 2:
        note(text)
    assert asked == ["abc", "abcd", "abcd"]
