"""How long a lexical search for 2,000 tokens takes, as a session and its store grow.

    python benchmarks/search_speed.py [MESSAGES ...]

Sessions are LoCoMo's turns, repeated to length, in a file; the queries are its questions.
"""

import sys
import tempfile
import time
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from locomo import TOKENS, conversations

import turnstate

SITTING = 20


def session(store, name, turns, size):
    chat, said = store.session(name), cycle(turns)
    for day in range(size // SITTING):
        messages = [
            {"role": turn.role, "name": turn.speaker, "content": turn.text}
            for turn in islice(said, SITTING)
        ]
        chat.add(messages, time=turns[0].time + timedelta(day))
    return chat


def timed(chat, question):
    start = time.perf_counter()
    chat.search(question, tokens=TOKENS)
    return (time.perf_counter() - start) * 1000


def row(label, chat, questions):
    first = timed(chat, questions[0])
    times = [timed(chat, question) for question in questions]
    after = []
    for question in questions[:50]:
        chat.user(question)
        after.append(timed(chat, question))
    figures = (first, median(times), quantiles(times, n=20)[-1], median(after))
    print(f"| {label} | {' | '.join(f'{ms:,.1f}' for ms in figures)} |", flush=True)


def main():
    data = list(conversations())
    turns = [turn for talk, _ in data for turn in talk]
    questions = [question.text for _, asked in data for question in asked][::3]
    sizes = [int(size) for size in sys.argv[1:]] or [10_000, 100_000]
    print("| Messages | First search, ms | Median | 95th percentile | Median after a write |")
    print("|-|-|-|-|-|")
    with tempfile.TemporaryDirectory() as folder, turnstate.open(Path(folder, "s.db")) as store:
        for size in sizes:
            row(f"{size:,}", session(store, str(size), turns, size), questions)
        beside = f"{sizes[0]:,}, beside {sum(sizes):,} in other sessions"
        row(beside, session(store, "last", turns, sizes[0]), questions)


if __name__ == "__main__":
    main()
