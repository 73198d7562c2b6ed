"""Forked writers, racing or killed, and what must hold afterwards."""

import itertools
import multiprocessing
import os
import time
from contextlib import contextmanager

import turnstate
from support.talk import ask, calling, completion, words

FORK = multiprocessing.get_context("fork")


@contextmanager
def children(work, count=1):
    """Runs `work(number)` in forked processes, beside the block. Each must end well."""
    processes = [FORK.Process(target=work, args=(n,), daemon=True) for n in range(count)]
    for process in processes:
        process.start()
    try:
        yield
        for process in processes:
            process.join(300)
        assert [process.exitcode for process in processes] == [0] * count
    finally:
        for process in processes:
            process.kill()


def in_child(work):
    with children(lambda number: work()):
        pass


def race(where, writers, each):
    """All write to one session at once. Returns how many writes landed."""
    gate, results = FORK.Barrier(writers), FORK.Queue()

    def write(writer):
        gate.wait(60)
        with turnstate.open(where) as store:
            chat = store.session("race")
            results.put([(chat.user(f"{writer} {n}").seq, f"{writer} {n}") for n in range(each)])

    with children(write, writers):
        acknowledged = [results.get(timeout=120) for _ in range(writers)]
    with turnstate.open(where) as store:
        logged = [(event.seq, event.text) for event in store.session("race").events()]
        assert logged == sorted(itertools.chain(*acknowledged))
        assert all(own == sorted(own) for own in acknowledged)
        assert store.verify() == []
    return len(logged)


def _converse(where, name, life, pipe):
    def acknowledge(seq, mark=""):
        os.write(pipe, f"{seq} {mark}\n".encode())

    chat = turnstate.open(where).session(name, turnstate.Recipe(budget=6000))
    for turn in itertools.count():
        mark = f"life{life}turn{turn}"
        acknowledge(chat.user(mark, key=mark).seq, mark)
        request = chat.request("openai-chat", model="m")
        acknowledge(request.id)
        acknowledge(chat.record(request, completion(calling(mark))).seq)
        # Every other result is long enough to be a blob.
        acknowledge(chat.tool_result(mark, words(900 if turn % 2 else 90, mark)).seq, mark)
        acknowledge(chat.assistant(mark).seq, mark)


def kill_once(where, name, life, delay):
    """Kills a writer `delay` seconds after its first write. Returns how many it acknowledged."""
    reading, writing = os.pipe()
    process = FORK.Process(target=_converse, args=(where, name, life, writing), daemon=True)
    process.start()
    os.close(writing)
    with open(reading) as pipe:
        lines = [pipe.readline()]
        time.sleep(delay)
        process.kill()
        process.join()
        lines += pipe
    assert process.exitcode == -9
    acknowledged = {int(seq): mark for seq, mark in (line[:-1].split(" ") for line in lines)}
    with turnstate.open(where, create=False) as store:
        chat = store.session(name)
        logged = {event.seq: event.text or "" for event in chat.events(after=min(acknowledged) - 1)}
        assert [seq for seq in acknowledged if seq not in logged] == []
        assert [seq for seq, mark in acknowledged.items() if mark not in logged[seq]] == []
        chat.user("Are you there?")
        ask(chat)
    return len(acknowledged)
