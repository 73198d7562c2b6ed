"""The share of LoCoMo's evidence turns that reach the model, with 2,000 tokens of search.

    python benchmarks/locomo.py [--embed MODEL] [--sittings]

Each question of categories 1 to 4 is the user's next message after its conversation. A turn
counts if its whole text is in the request. The data is public, and lies in TURNSTATE_SHARED or
../shared. Ranking was tuned on the first, third and fifth conversations; the rest are held out.
"""

import argparse
import json
import os
import re
import sqlite3
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import turnstate
from turnstate._tokens.estimate import estimate

SHARED = Path(os.environ.get("TURNSTATE_SHARED", Path(__file__).parents[2] / "shared"))
TOKENS, BUDGET = 2_000, 2_200


class Turn(NamedTuple):
    role: str
    speaker: str
    text: str
    time: datetime


class Question(NamedTuple):
    text: str
    category: int
    evidence: set[int]


def conversations():
    for sample in json.loads((SHARED / "data/locomo/locomo5.json").read_text("utf-8")):
        talk, turns, numbers = sample["conversation"], [], {}
        for sitting in (key for key in talk if re.fullmatch(r"session_\d+", key)):
            time = datetime.strptime(talk[f"{sitting}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in talk[sitting]:
                photo = f" [photo: {turn['blip_caption']}]" if "blip_caption" in turn else ""
                role = "user" if turn["speaker"] == talk["speaker_a"] else "assistant"
                numbers[turn["dia_id"]] = len(turns)
                text = " ".join((turn["text"] + photo).split())
                turns.append(Turn(role, turn["speaker"], text, time.replace(tzinfo=UTC)))
        questions = []
        for qa in sample["qa"]:
            ids = re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
            evidence = {numbers[i] for i in ids if i in numbers}
            if qa["category"] <= 4 and evidence:
                questions.append(Question(qa["question"], qa["category"], evidence))
        yield turns, questions


def filled(turns, order):
    """The turns that fit, as bare lines with no date or handle to pay for."""
    lines, left = [], TOKENS
    for number in order:
        line = f"{turns[number].speaker}: {turns[number].text}"
        if (left := left - estimate(line)) < 0:
            break
        lines.append(line)
    return "\n".join(lines)


def window(turns):
    return lambda question: filled(turns, reversed(range(len(turns))))


def bm25(turns):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = porter)")
    rows = [(n, f"{turn.speaker}: {turn.text}") for n, turn in enumerate(turns)]
    db.executemany("INSERT INTO t (rowid, text) VALUES (?, ?)", rows)

    def ask(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        return filled(
            turns, (n for (n,) in db.execute("SELECT rowid FROM t(?) ORDER BY rank", [words]))
        )

    return ask


def requests(turns, embed=None, apart=False):
    search = turnstate.Search(tokens=TOKENS, embed=embed, scope="subject" if apart else "session")
    store, recipe = turnstate.open(":memory:"), turnstate.Recipe(budget=BUDGET, search=search)
    chat = store.session("talk", recipe, subject="pair")
    for turn in turns:
        sitting = store.session(str(turn.time), recipe, subject="pair") if apart else chat
        sitting.add(
            [{"role": turn.role, "name": turn.speaker, "content": turn.text}], time=turn.time
        )

    def ask(question):
        asked = chat.user(question)
        body = chat.request("openai-chat", model="any").body
        chat.rewind(before=asked)
        return "\n".join(message["content"] for message in body["messages"])

    return ask


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embed", metavar="MODEL", help="adds a hybrid row")
    parser.add_argument("--sittings", action="store_true", help="makes each sitting a session")
    options = parser.parse_args()
    methods = {} if options.sittings else {"window": window, "plain BM25": bm25}
    methods["lexical"] = lambda turns: requests(turns, None, options.sittings)
    if model := options.embed:
        embed = turnstate.Embedder(model)
        methods["hybrid"] = lambda turns: requests(turns, embed, options.sittings)
    columns = ["all", "tuned on", "held out", *(f"category {n}" for n in (1, 2, 3, 4))]
    print(f"| Method | {' | '.join(columns)} | all, by turn | tokens |", "|-" * 10 + "|", sep="\n")
    for name, method in methods.items():
        shares, every, sizes = defaultdict(list), [], []
        for number, (turns, questions) in enumerate(conversations()):
            ask = method(turns)
            for question in questions:
                sent = ask(question.text)
                held = [turns[n].text in sent for n in question.evidence]
                every += held
                sizes.append(estimate(sent))
                for column in ("all", columns[1 + number % 2], f"category {question.category}"):
                    shares[column].append(mean(held))
        figures = [f"{mean(values):.3f}" for values in (*(shares[c] for c in columns), every)]
        print(f"| {name} | {' | '.join(figures)} | {mean(sizes):,.0f} |", flush=True)
    print(f"\n{len(sizes)} questions, {len(every)} evidence turns")


if __name__ == "__main__":
    main()
