"""Kills, racing writers and load, on each store, with every commit flushed to disk.

    python benchmarks/durability.py [--kills 200] [--sessions 1000] [--workers 2]

It starts a Postgres server of its own, and fails if an acknowledged write is lost.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import turnstate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.crashing import FORK, children, kill_once, race
from support.postgres import Postgres, with_schema
from support.talk import calling, words

LIVES_OF_A_SESSION = 20
TURNS = 3


def kills(where, count):
    chance = random.Random(0)
    writes = sum(
        kill_once(where, f"s{life // LIVES_OF_A_SESSION}", life, chance.uniform(0, 0.05))
        for life in range(count)
    )
    with turnstate.open(where) as store:
        assert store.verify() == []
    return f"{count} kills, {writes:,} acknowledged writes, none lost"


def turn(chat, mark):
    """Five commits."""
    chat.user(words(60, mark)[:200])
    chat.add([calling(mark)])
    chat.tool_result(mark, words(400, mark)[:1500])
    chat.assistant(words(120, mark)[:400])
    chat.request("openai-chat", model="m")


def load(where, sessions, workers):
    gate, results = FORK.Barrier(workers), FORK.Queue()

    def serve(worker):
        names = [f"s{n}" for n in range(worker, sessions, workers)]
        chance, seconds = random.Random(worker), []
        with turnstate.open(where) as store:
            for name in names:
                turn(store.session(name, turnstate.Recipe(budget=8000)), "first")
            gate.wait()
            began = time.monotonic()
            for number in range(TURNS):
                for name in chance.sample(names, len(names)):
                    start = time.monotonic()
                    turn(store.session(name), f"{name}turn{number}")
                    seconds.append(time.monotonic() - start)
            results.put((began, time.monotonic(), seconds))

    with children(serve, workers):
        began, ended, each = zip(*(results.get(timeout=1800) for _ in range(workers)), strict=True)
    times = [1000 * second for seconds in each for second in seconds]
    return (
        f"{sessions:,} sessions, {workers} processes: {len(times) / (max(ended) - min(began)):.0f} "
        f"turns a second, median {median(times):.1f} ms, p99 {quantiles(times, n=100)[98]:.1f} ms"
    )


def measure(label, new, options):
    print(f"{label}: {kills(new('kills'), options.kills)}", flush=True)
    print(f"{label}: 8 processes on one session, {race(new('race'), 8, 100)} writes, none lost")
    print(f"{label}: {load(new('load'), options.sessions, options.workers)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("kills", 200), ("sessions", 1000), ("workers", 2)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", lambda name: f"{folder}/{name}.db", options)
    with Postgres(fsync=True) as server:
        measure("Postgres", lambda name: with_schema(server.url, name), options)


if __name__ == "__main__":
    main()
