"""The time and peak memory of `turnstate compare` on a large folder of logs.

    python benchmarks/large_logs.py LOGS MEGABYTES

The files under LOGS are copied, uncompressed, until the folder has that size.
"""

import argparse
import gzip
import itertools
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def fill(folder, logs, size):
    files = sorted(path for path in logs.rglob("*.json*") if path.is_file())
    if not any(path.stat().st_size for path in files):
        sys.exit(f"{logs} holds no logs")
    written = 0
    for number, path in enumerate(itertools.cycle(files)):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        written += (folder / f"{number}-{path.name.removesuffix('.gz')}").write_bytes(data)
        if written >= size:
            break
    return written


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path)
    parser.add_argument("megabytes", type=float)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        written = fill(Path(folder), options.logs, options.megabytes * 1e6)
        start = time.perf_counter()
        command = [sys.executable, "-m", "turnstate", "compare", folder, "--json"]
        result = json.loads(subprocess.check_output(command))
        seconds = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    calls = (result["sampled_from"] or result)["calls"]
    print(f"{written / 1e6:,.0f} MB, {calls:,} calls, {result['calls']:,} of them replayed")
    print(f"{seconds:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of processor time")
    print(f"{peak / 1e6:,.0f} MB of memory at most")
    print(result["verdict"]["text"])


if __name__ == "__main__":
    main()
