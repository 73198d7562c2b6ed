"""Scores turnstate on recorded agent runs, with its scheduler and with a plain threshold.

    python benchmarks/recorded_runs.py

The runs and the scorer are public, and lie in TURNSTATE_SHARED or ../shared.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from turnstate._cli import main as turnstate

SHARED = Path(os.environ.get("TURNSTATE_SHARED", Path(__file__).parents[2] / "shared"))
CODING = ("coding-anthropic", "coding-openai")
CASES = [
    *((name, budget, "scheduler") for name in CODING for budget in (8_000, 16_000, 32_000)),
    *((name, budget, "threshold") for name in CODING for budget in (16_000, 32_000)),
    *(("support-airline", budget, "scheduler") for budget in (6_000, 100_000)),
]
COLUMNS = ("tokens", "bill", "names", "quotes", "over", "invalid")


def score(case: tuple[str, int, str]) -> str:
    name, budget, when = case
    runs = SHARED / "data" / "agent-runs" / f"{name}.jsonl.gz"
    # The plain threshold is the budget itself: no rebuild until a request would be over it.
    never = patch("turnstate._assembly.fitting.why_now", return_value=None)
    with tempfile.TemporaryDirectory() as folder:
        requests = Path(folder) / "requests.jsonl"
        options = ["--budget", str(budget), "--json"]
        with never if when == "threshold" else nullcontext():
            result = CliRunner().invoke(
                turnstate, ["compare", str(runs), "--requests", str(requests), *options]
            )
        if result.exit_code:
            return f"| {name} | {budget:,} | {when} | {result.output.strip()} |"
        scorer = [sys.executable, str(SHARED / "tools" / "score_requests.py")]
        table = json.loads(subprocess.check_output([*scorer, runs, requests, *options]))
    rows = {when: table["requests"]}
    if when == "scheduler" and budget in (6_000, 16_000):
        rows["sliding window"] = table["window"]
    return "\n".join(
        f"| {name} | {budget:,} | {label} | {' | '.join(str(row[c]) for c in COLUMNS)} |"
        for label, row in rows.items()
    )


if __name__ == "__main__":
    print(f"| Runs | Budget | Strategy | {' | '.join(COLUMNS)} |", "|-" * 9 + "|", sep="\n")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(score, sorted(CASES)):
            print(line, flush=True)
