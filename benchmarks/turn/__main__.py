"""Times a turn, its growth and a cold open, and prints Markdown tables.

A turn is a 200-character message, a tool call, a 1,500-character result and a 400-character reply,
each committed, and then the history for the next call. Every contender is checked to be using WAL
with synchronous = FULL. They take short stints in a shuffled order, so noise hits all alike.
"""

import argparse
import os
import platform
import random
import sqlite3
import tempfile
from contextlib import ExitStack
from statistics import mean, median

from .contenders import ROWS, WHOLE_HISTORY
from .lanes import Lane

PARTS = ("turn", "growth", "cold")
OURS = ("ours", "mask")


class Track:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.lanes = stack, folder, []

    def lane(self, row, length):
        """A conversation of about this length. One from an earlier part saves filling another."""
        for lane in self.lanes:
            if (lane.row, lane.length) == (row, length) and turns(lane) <= 1.02 * length:
                return lane
        path = os.path.join(self.folder, f"{len(self.lanes)}.db")
        self.lanes.append(self.stack.enter_context(Lane(row, length, path)))
        return self.lanes[-1]


def turns(lane):
    return lane.ask("status")["turns"]


def race(lanes, method, rounds, stint):
    """Each lane's times over turns centred on its length, and its status before and after."""
    starts = {lane: max(2, lane.length - rounds * stint(lane) // 2) for lane in lanes}
    for filling in [lane.begin("fill", start) for lane, start in starts.items()]:
        filling.result()
    before = {lane: lane.ask("status") for lane in lanes}
    times, order = {lane: [] for lane in lanes}, random.Random(0)
    for _ in range(rounds):
        for lane in order.sample(lanes, len(lanes)):
            times[lane] += lane.ask(method, stint(lane))
    return times, before, {lane: lane.ask("status") for lane in lanes}


def span(before, after):
    first, last = before["turns"] + 1, after["turns"]
    return f"{first:,} to {last:,}" if first < last else f"{last:,}"


def ms(seconds):
    return f"{seconds * 1000:,.2f}"


def against(times, lane, base):
    return f"{mean(times[lane]) / mean(times[base]):,.2f}" if base else ""


def table(title, head, rows):
    print(f"\n### {title}\n")
    for row in [head, ["-"] * len(head), *rows]:
        print(f"| {' | '.join(row)} |", flush=True)


def turn(track, options):
    lanes = {row: track.lane(row, options.at) for row in options.rows}
    times, before, after = race(
        list(lanes.values()), "play", options.rounds, lambda lane: 1 if lane.slow else 10
    )

    def row(lane):
        disk, content = (after[lane][name] - before[lane][name] for name in ("disk", "content"))
        return [
            lane.label,
            span(before[lane], after[lane]),
            ms(mean(times[lane])),
            ms(median(times[lane])),
            against(times, lane, lanes.get("last20")),
            against(times, lane, lanes.get("ours")),
            f"{disk / content:,.1f}",
        ]

    head = ["Store", "Turns", "Mean ms", "Median ms", "Mean / last 20", "Mean / turnstate"]
    table("A turn", [*head, "Disk added / content"], map(row, lanes.values()))


def growth(track, options):
    for name in options.grow:
        lanes = [track.lane(name, length) for length in (options.short, options.long)]
        times, before, after = race(lanes, "play", options.rounds, lambda lane: 5)
        rows = [
            [
                span(before[lane], after[lane]),
                ms(mean(times[lane])),
                against(times, lane, lanes[0]),
                f"{after[lane]['memory'] / 1e6:.1f}",
                f"{after[lane]['disk'] / after[lane]['content']:.2f}",
            ]
            for lane in lanes
        ]
        head = ["Turns", "Mean ms", "Mean / first row", "Peak memory, MB", "Disk / content"]
        table(f"Growth: {ROWS[name][0]}", head, rows)


def cold(track, options):
    lengths = sorted({options.short, options.at, options.long})
    ours = {(row, n): track.lane(row, n) for row in options.grow for n in lengths}
    peers = [row for row in options.rows if row in ("last20", *WHOLE_HISTORY)]
    lanes = [*ours.values(), *(track.lane(row, options.at) for row in peers)]
    # Ours moves on between opens, so that they fall at all distances from a snapshot.
    times, before, after = race(
        lanes, "reopen", max(1, options.rounds // 2), lambda lane: 7 if lane.row in OURS else 0
    )
    base = next((lane for lane in lanes if lane.row == "last20"), None)
    rows = [
        [
            lane.label,
            span(before[lane], after[lane]),
            ms(mean(times[lane])),
            ms(median(times[lane])),
            against(times, lane, base),
        ]
        for lane in lanes
    ]
    head = ["Store", "Turns", "Mean ms", "Median ms", "Mean / last 20"]
    table("Cold open: a new store object to the first history", head, rows)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.turn", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--rows", nargs="+", choices=list(ROWS), default=list(ROWS), help="the contenders")
    add("--grow", nargs="+", choices=OURS, default=["ours"], help="our rows in growth and cold")
    add("--at", type=int, default=1_000, help="the turn at which contenders are compared")
    add("--short", type=int, default=100, help="turns in a short conversation")
    add("--long", type=int, default=10_000, help="turns in a long conversation")
    add("--rounds", type=int, default=20, help="stints for each contender")
    add("--folder", help="where the databases go: a real disk, or commits cost nothing")
    options = parser.parse_args()
    if min(options.at, options.short, options.long, options.rounds) < 1:
        parser.error("lengths and rounds must be at least 1")
    print(
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"{platform.system()}, {os.cpu_count()} cores; WAL, synchronous = FULL."
    )
    with tempfile.TemporaryDirectory(dir=options.folder) as folder, ExitStack() as stack:
        track = Track(stack, folder)
        for part in (turn, growth, cold):
            if part.__name__ in options.parts:
                part(track, options)


if __name__ == "__main__":
    main()
