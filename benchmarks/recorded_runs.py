"""Scores turnstate, a sliding window and clearing old results on recorded agent runs.

    python benchmarks/recorded_runs.py [NAME ...]

The runs and the scorer are public, and lie in TURNSTATE_SHARED or ../shared. Names, such as
coding-long, choose some of the files. Every figure is the scorer's.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SHARED = Path(os.environ.get("TURNSTATE_SHARED", Path(__file__).parents[2] / "shared"))
DATA = SHARED / "data" / "agent-runs"
NEEDS = DATA / "needs.json"
# The runs, turnstate's budget and the baselines'. The scorer counts fewer tokens in the same text:
# its 23,700 are about our 32,000.
CASES = [
    ("coding-long", 32_000, 23_700),
    ("coding-long", 16_000, 16_000),
    ("coding-anthropic", 16_000, 16_000),
    ("coding-openai", 16_000, 16_000),
    ("support-airline", 6_000, 6_000),
]
COLUMNS = ("needs", "names", "quotes", "paid", "bill", "over", "invalid")


def output_of(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)])


def halves(runs):
    """The labelled runs in order of id, dealt out in turn. The curator is tuned on the first."""
    labels = json.loads(NEEDS.read_bytes())
    with gzip.open(runs) as lines:
        labelled = {name: line for line in lines if (name := json.loads(line)["id"]) in labels}
    ordered = [labelled[name] for name in sorted(labelled)]
    return {"tuning half": ordered[::2], "held-out half": ordered[1::2]} if ordered else {}


def scored(runs, requests, budget):
    scorer = SHARED / "tools" / "score_requests.py"
    return json.loads(
        output_of(scorer, runs, requests, "--budget", budget, "--needs", NEEDS, "--json")
    )


def rows(case):
    name, budget, theirs = case
    runs, found = DATA / f"{name}.jsonl.gz", []
    with tempfile.TemporaryDirectory() as folder:
        requests, parts = Path(folder) / "requests.jsonl", {"all": runs}
        compare = ("-c", "from turnstate._cli import main; main()", "compare")
        output_of(*compare, runs, "--budget", budget, "--requests", requests)
        for half, lines in halves(runs).items():
            parts[half] = Path(folder) / f"{half}.jsonl"
            parts[half].write_bytes(b"".join(lines))
        for part, file in parts.items():
            tables = {limit: scored(file, requests, limit) for limit in {budget, theirs}}
            for label, key, limit in (
                ("sliding window", "window", theirs),
                ("clear", "clear", theirs),
                ("turnstate", "requests", budget),
            ):
                figures = (tables[limit][key].get(column, "") for column in COLUMNS)
                found.append((name, part, f"{limit:,}", label, *figures))
    return found


def show(cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {name for name, *_ in CASES}:
        sys.exit(f"There are no runs called {min(unknown)!r}.")
    chosen = [case for case in CASES if case[0] in sys.argv[1:] or not sys.argv[1:]]
    heading = ("File", "Runs", "Budget", "Strategy", *COLUMNS)
    show(heading)
    print("|-" * len(heading) + "|")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for found in pool.map(rows, chosen):
            for row in found:
                show(row)
