"""The names that `NameDetector` masks, what it masks wrongly, and how long it takes.

    python benchmarks/names.py [recall] [runs] [time] [--model MODEL] [--threshold P]

recall: the labelled texts. The model and the threshold were chosen on those with an even number.
runs:   every word masked in a seeded sample of the agent runs' messages, for a reader to judge.
time:   processor time to add a message of a given size, and to sync a list that has grown by one.

A name counts as masked if none of its words is left, apart from initials.
"""

import argparse
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import turnstate
from support.shared import rows, shared
from turnstate._base.data import strings
from turnstate._privacy.masking import PLACEHOLDER, Masker

SAMPLE, LONGEST = 100, 1_000


def masked_spans(detector, text):
    """Where the text has placeholders once a session has masked it."""
    masker = Masker(turnstate.Mask(kinds=[]), "salt", detector)
    masked, at, spans = masker.text(text), 0, []
    between = PLACEHOLDER.split(masked)
    for before, mark in zip(between, PLACEHOLDER.findall(masked), strict=False):
        start = at + len(before)
        at = start + len(masker.values[mark][0] if mark in masker.values else mark)
        spans += [(start, at)] * (mark in masker.values)
    return spans


def recall(detector):
    labelled = rows("data/pii/synth.jsonl")
    for name, half, spell in (
        ("tuned on", labelled[::2], str),
        ("held out", labelled[1::2], str),
        ("held out, in lower case", labelled[1::2], lambda t: "".join(c.lower()[0] for c in t)),
    ):
        names, words, labels = [], [], Counter()
        for row in half:
            text = spell(row["text"])
            spans = masked_spans(detector, text)
            hidden = {n for span in spans for n in range(*span)}
            for span in (span for span in row["spans"] if span["type"] == "PERSON"):
                parts = re.compile(r"\w{2,}").finditer(text, span["start"], span["end"])
                gone = [hidden.issuperset(range(*part.span())) for part in parts]
                names.append(all(gone))
                words += gone
            for start, end in spans:
                types = (s["type"] for s in row["spans"] if s["start"] < end and start < s["end"])
                labels[next(types, "no label")] += 1
        print(f"{name}: {sum(names)} of {len(names)} names, {sum(words)} of {len(words)} words")
        print(f"  {labels.total()} words masked: {dict(labels.most_common())}")


def runs(detector):
    for path in sorted(shared("data/agent-runs").glob("*.jsonl*")):
        texts = (text for run in rows(path) for text in strings(run["messages"]))
        texts = sorted({text[:LONGEST] for text in texts if " " in text})
        sample = random.Random(1).sample(texts, min(SAMPLE, len(texts)))
        found = [[text[slice(*span)] for span in masked_spans(detector, text)] for text in sample]
        print(f"{path.name}: {sum(map(bool, found))} of {len(sample)} texts,", end=" ")
        print(f"{sum(map(len, sample)):,} characters")
        print(f"  {dict(Counter(word for words in found for word in words).most_common())}")


def milliseconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return (time.process_time() - start) * 1e3


def speed(detector):
    words = " ".join(row["text"] for row in rows("data/pii/synth.jsonl")).split()
    prose, recipe = " ".join(words), turnstate.Recipe(mask=turnstate.Mask(detector=detector))
    with turnstate.open(":memory:") as store:
        chat = store.session("sizes", recipe)
        for size, times in ((200, 40), (2_000, 8)):
            texts = [prose[n * size : (n + 1) * size] for n in range(times)]
            taken = median(milliseconds(chat.user, text) for text in texts)
            print(f"a message of {size:,} characters: {taken:.0f} ms")
        support = rows("data/agent-runs/support-airline.jsonl.gz")[:10]
        texts = {m["content"] for run in support for m in run["messages"] if m["role"] == "user"}
        taken = median(milliseconds(chat.user, text) for text in texts)
        print(f"a customer's message, of {median(map(len, texts)):.0f} characters: {taken:.0f} ms")
        chat, messages, taken = store.session("list", recipe), [], []
        for n in range(100):
            text = prose[20_000 + n * 200 :][:200]
            messages.append({"role": ("user", "assistant")[n % 2], "content": text})
            taken.append(milliseconds(chat.sync, messages))
        print(f"sync at 1 to 20 messages: {median(taken[:20]):.0f} ms")
        print(f"sync at 81 to 100 messages: {median(taken[80:]):.0f} ms")


def main():
    parts = {"recall": recall, "runs": runs, "time": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--model", default=argparse.SUPPRESS)
    parser.add_argument("--threshold", type=float, default=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    chosen = options.pop("parts") or parts
    detector = turnstate.NameDetector(**options)
    for part in chosen:
        parts[part](detector)


if __name__ == "__main__":
    main()
