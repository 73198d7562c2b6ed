"""What the built-in detectors find, what they find wrongly, and how long they take.

    python benchmarks/masking.py [recall] [runs] [time]

recall: labelled values that a find covers wholly, and finds that touch no label of those kinds.
runs:   every distinct find in the recorded agent runs, in context, for a reader to judge.
time:   processor time on ordinary text, and on awkward text at two sizes: by default, with three
        regions, and for three known values alone.
"""

import sys
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.personal import AWKWARD, coverage
from support.shared import rows, shared
from turnstate._privacy.detectors import find
from turnstate._privacy.known import find_known, hashed

REGIONS = ("CN", "DE", "ES")
KNOWN = [hashed("name", value, "salt") for value in ("Ada King", "Ada", "12 St James's Sq, London")]
FINDERS = {
    "default": find,
    "regions": partial(find, regions=REGIONS),
    "known": partial(find_known, known=KNOWN),
}


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings(child)


def recorded():
    for path in sorted(shared("data/agent-runs").glob("*.jsonl.gz")):
        yield path.name, [text for run in rows(path) for text in strings(run["messages"])]


def recall():
    covered, labelled, stray = coverage(rows("data/pii/synth.jsonl"))
    for kind, total in labelled.items():
        print(f"{kind:8} {covered[kind]:3} of {total:3}  {covered[kind] / total:.1%}")
    print("Finds with no such label:", stray)


def runs():
    for name, texts in recorded():
        times, examples = Counter(), defaultdict(dict)
        for text in texts:
            for start, end, kind, canonical, _ in find(text):
                times[kind] += 1
                examples[kind].setdefault(canonical, text[max(start - 30, 0) : end + 15])
        print(f"{name}: {sum(map(len, texts)):,} characters")
        for kind, values in examples.items():
            print(f"  {kind}: {times[kind]} finds of {len(values)} values")
            for context in values.values():
                print(f"    {context!r:.140}")
        for region in REGIONS:
            added = {
                text[found.start : found.end]
                for text in set(texts)
                for found in find(text, regions=[region])
                if found.kind in ("national_id", "phone")
                and found.canonical not in examples[found.kind]
            }
            print(f"  {region} adds {len(added)} values: {sorted(added)[:12]}")


def per_kilobyte(texts, finder=find):
    """Microseconds for 1,000 characters: the best of three passes."""
    passes = []
    for _ in range(3):
        start = time.process_time()
        for text in texts:
            finder(text)
        passes.append(time.process_time() - start)
    return min(passes) * 1e9 / sum(map(len, texts))


def speed():
    print("Microseconds per 1,000 characters; strings of 200 or more with nothing to find")
    for name, texts in recorded():
        clean = [text for text in texts if len(text) >= 200 and not find(text)]
        times = (
            f"{per_kilobyte(clean[::8], finder):8.0f} {how}" for how, finder in FINDERS.items()
        )
        print(f"{name:32}", *times)
    print("Awkward text, repeated to 2,000 and to 20,000 characters")
    for unit in AWKWARD:
        texts = [unit * (size // len(unit)) for size in (2_000, 20_000)]
        times = (
            f"{per_kilobyte(texts[:1], finder):8.0f} {per_kilobyte(texts[1:], finder):8.0f} {how}"
            for how, finder in FINDERS.items()
        )
        print(f"{unit!r:36}", *times)


if __name__ == "__main__":
    parts = {"recall": recall, "runs": runs, "time": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
