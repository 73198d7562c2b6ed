"""What a turn costs as its subject's conversations grow in number, on SQLite and on Postgres.

    PYTHONPATH=tests python benchmarks/many_sessions.py [SESSIONS ...]

The turn opens a conversation with two endings, searches the subject, and has facts and a mask. It
also sets a fact, lists the latest conversations and unmasks a value.
"""

import sys
import tempfile
import time
from statistics import median

from support.postgres import Postgres, new_schema, with_schema
from support.regular import Regular

TURNS = 9


def measure(label, where, sessions):
    with Regular(where, indexes_only=False) as person:
        person.talk_until(sessions)
        with person.counting() as work:
            person.turn()
        spent = []
        for _ in range(TURNS):
            start = time.process_time()
            person.turn()
            spent.append(time.process_time() - start)
    print(f"{label}, {sessions:,} sessions: {median(spent) * 1e3:.1f} ms of CPU, {work}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        for size in [int(size) for size in sys.argv[1:]] or [20, 2_000]:
            measure("SQLite", f"{folder}/{size}.db", size)
            measure("Postgres", with_schema(server.url, new_schema()), size)
