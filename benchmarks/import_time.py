"""CPU time to import turnstate, and to make a first request, beside the standard library's modules.

python benchmarks/import_time.py
"""

import statistics
import subprocess
import sys

FIRST_REQUEST = (
    "import turnstate; chat = turnstate.open(':memory:').session('s'); chat.user('Hello');"
    "chat.request('openai-chat', model='m')"
)
CASES = {
    "import asyncio, json, sqlite3": "import asyncio, json, sqlite3",
    "import turnstate": "import turnstate",
    "and open a store and make a request": FIRST_REQUEST,
}


def milliseconds(code):
    timed = f"import time; t = time.process_time(); {code}; print(time.process_time() - t)"
    return 1000 * float(subprocess.check_output([sys.executable, "-c", timed]))


if __name__ == "__main__":
    rounds = [[milliseconds(code) for code in CASES.values()] for _ in range(21)]
    for name, times in zip(CASES, zip(*rounds, strict=True), strict=True):
        print(f"{statistics.median(times):6.1f} ms  {name}")
