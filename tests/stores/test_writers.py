"""Threads, processes, forks and kills, on every store."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import turnstate
from support.crashing import FORK, children, in_child, kill_once, race
from support.talk import ask, contents, words

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_eight_processes_create_the_store_and_share_a_session(new_database):
    assert race(new_database(), writers=8, each=10) == 80


def test_threads_share_a_store_and_a_session(store):
    def write(writer):
        chat = store.session("s")
        made = [(chat.user(f"{writer} {n}").seq, f"{writer} {n}") for n in range(5)]
        assert made[-1][1] in contents(ask(chat))
        return made

    with ThreadPoolExecutor(14) as pool:
        acknowledged = sorted(pair for made in pool.map(write, range(14)) for pair in made)
    said = [(e.seq, e.text) for e in store.session("s").events() if e.kind != "request"]
    assert (said, store.verify()) == (acknowledged, [])


def test_a_key_raced_for_writes_once(store):
    with ThreadPoolExecutor(6) as pool:
        numbers = set(pool.map(lambda _: store.session("s").user("Hi", key="k").seq, range(6)))
    assert (numbers, len(store.session("s").events())) == ({1}, 1)


def test_a_killed_writer_loses_nothing_that_was_acknowledged(new_database):
    where, chance = new_database(), random.Random(1)
    for life in range(4):
        assert kill_once(where, "s", life, chance.uniform(0, 0.06)) > 0
    with turnstate.open(where) as store:
        assert store.verify() == []


def test_an_open_store_survives_a_fork_and_its_parent_closing_it(new_database):
    where, gate = new_database(), FORK.Barrier(2)
    store = turnstate.open(where)
    store.session("s").user("parent")

    def child(number):
        store.session("s").user("child")
        gate.wait(30)
        gate.wait(30)
        store.session("s").user("child, alone")

    with children(child):
        gate.wait(30)
        store.session("s").user("parent again")
        store.close()
        gate.wait(30)
    with turnstate.open(where) as store:
        said = contents(ask(store.session("s")))
    assert said == ["parent", "child", "parent again", "child, alone"]


def test_a_child_cannot_use_its_parents_transaction(store):
    def child():
        with pytest.raises(turnstate.StoreError, match="forked in the middle"):
            store.session("s").user("child")

    with store._atomic():
        store.session("s").user("parent")
        in_child(child)
    assert contents(ask(store.session("s"))) == ["parent"]


def test_erasure_never_takes_a_blob_from_a_writer(store):
    text = words(3000)

    def erase():
        for _ in range(4):
            store.session("doomed").user(text)
            store.erase(session="doomed")

    with ThreadPoolExecutor(1) as pool:
        erasing = pool.submit(erase)
        while not erasing.done():
            store.session("kept").user(text)
            assert store.verify() == []
            store.erase(session="kept")
        erasing.result()
    assert store._log.database.run("SELECT count(*) FROM blobs") == [(0,)]


def test_a_lock_held_too_long_is_an_error_and_reading_goes_on(new_database):
    where = new_database()
    with turnstate.open(where) as holder, turnstate.open(where, timeout=0.05) as store:
        store.session("s").user("first")
        with holder._log.database.writing("s"):
            with pytest.raises(turnstate.StoreError, match="held its lock for too long"):
                store.session("s").user("refused")
            assert len(store.session("s").events()) == 1
        store.session("s").user("second")
        assert contents(ask(store.session("s"))) == ["first", "second"]


def test_only_the_newest_two_snapshots_are_kept_until_an_erasure(store):
    chat, log = store.session("s"), store._log
    event = chat.user("Hi")
    session = log.head("s").id
    for seq, data in [(1, b"a"), (5, b"b"), (9, b"c"), (9, b"\0\xff")]:
        log.keep_snapshot(session, seq, data)
    assert log.snapshots(session) == [(9, b"\0\xff"), (5, b"b")]
    store.redact("s", event)
    assert not {5, 9} & dict(log.snapshots(session)).keys()
