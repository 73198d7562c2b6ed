"""The slowest request against the median, when the budget is large and a rebuild has much to read.

    python -m benchmarks.large_budget [--budget 200000] [--calls 900]

The long Claude Code runs are added to one session in a SQLite file, one after another, with a
request before each of the assistant's messages. Times are of `request` alone, by the clock and on
the processor, and include garbage collection. They leave out importing the list of prices, which
a process does once if it has that extra.
"""

import argparse
import gzip
import json
import tempfile
from itertools import islice
from statistics import median
from time import perf_counter, process_time

import turnstate
from turnstate._formats.price_list import list_price

from .recorded_runs import DATA

RUNS = DATA / "coding-long.jsonl.gz"
MODEL = "claude-sonnet-4-5"


def messages():
    with gzip.open(RUNS) as lines:
        for line in lines:
            yield from json.loads(line)["messages"]


def requests(chat):
    """Each request, with the seconds that it took by the clock and on the processor."""
    last = None
    for message in messages():
        if message["role"] == "assistant" and last == "user":
            clock, processor = perf_counter(), process_time()
            request = chat.request("anthropic", model=MODEL)
            yield request, perf_counter() - clock, process_time() - processor
        chat.add([message], format="anthropic")
        last = message["role"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--budget", type=int, default=200_000)
    parser.add_argument("--calls", type=int, default=900)
    options = parser.parse_args()
    if not RUNS.exists():
        print(f"\nThe large budget is skipped, because the recorded runs are not at {RUNS}.")
        return
    list_price(MODEL)
    with tempfile.TemporaryDirectory() as folder, turnstate.open(f"{folder}/runs.db") as store:
        chat = store.session("runs", turnstate.Recipe.agent(budget=options.budget))
        made = islice(requests(chat), options.calls)
        rebuilds, *times = zip(*((r.report.rebuild is not None, *t) for r, *t in made), strict=True)
    print(f"\n### A budget of {options.budget:,}\n")
    print(f"{len(rebuilds)} requests, {sum(rebuilds)} of them with a rebuild\n")
    print("| Time | Median, ms | Slowest, ms | Ratio |\n|-|-|-|-|")
    for name, took in zip(("By the clock", "On the processor"), times, strict=True):
        middle, most = median(took), max(took)
        print(f"| {name} | {middle * 1e3:.1f} | {most * 1e3:.0f} | {most / middle:.1f} |")


if __name__ == "__main__":
    main()
