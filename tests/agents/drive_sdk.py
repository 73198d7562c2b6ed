"""Runs sdks.mjs, which is in the current folder: `drive_sdk.py FORMAT`, inside `run_isolated`."""

import sys

from support.coding_model import DONE, STEPS, Measuring, through_turnstate
from support.provider import Say
from support.stocktaking import TASK

if __name__ == "__main__":
    with Measuring() as model:
        for n in range(1, STEPS + 1):
            model.script(Say(f"Shelf {n} is next.", [("count", {"shelf": n})], f"Shelf {n}?"))
        model.script(Say(DONE))
        through_turnstate(model, [["node", "sdks.mjs", sys.argv[1], TASK]])
