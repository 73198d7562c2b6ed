"""How many true summary lines and facts reach the next request, and how many inventions do.

    python -m benchmarks.statements [--verbose] [LANGUAGE ...]

A scripted model answers with the model-labelled statements in this folder. Lines and facts, and
true and invented ones, each get a session of their own, so that none can make up for another.
Each conversation is summarised in one answer, which has as many lines as two or three real runs
would leave. Idle talk then pushes its messages out of the request.

A statement is "written" if the request has it as the model wrote it, "quoted" if it has the
speaker's words that carry it, and otherwise "lost". After a change, "old current" means that the
old value comes last, and "old before new" that it has a row of its own above the new one.
"""

import argparse
import json
import re
from collections import defaultdict
from datetime import UTC, datetime

import turnstate
from turnstate.testing import ScriptedModel

from .labels import LANGUAGES, Conversation, Statement, bare, read

MONDAY = datetime(2026, 3, 2, 10, tzinfo=UTC)
MODEL = {"format": "openai-chat", "model": "gpt-5"}
BUDGET = 2_500
"""Enough to give the summary and the facts their default room."""
RECIPES = {
    # Only when the summary is due differs from the default, because the conversations are short.
    "line": turnstate.Recipe(budget=BUDGET, recent=2, summary=turnstate.Summary(every=1)),
    "fact": turnstate.Recipe(budget=BUDGET, recent=2, facts=True),
}

Outcomes = dict[str, list[str]]


def answer(request: turnstate.Request, kind: str, script: list[Statement], seqs: list[int]) -> str:
    """The statements about the messages that the prompt shows."""
    prompt = request.body["messages"][-1]["content"]
    shown = {int(number) for number in re.findall(r"^#(\d+) ", prompt, re.MULTILINE)}
    due = [s for s in script if s.cites[-1] < len(seqs) and seqs[s.cites[-1]] in shown]
    if kind == "line":
        cites = [", ".join(f"#{seqs[n]}" for n in s.cites) for s in due]
        return "\n".join(f"- {s.text} [{cited}]" for s, cited in zip(due, cites, strict=True))
    facts = [
        {"quote": s.quote, "name": s.name, "value": s.text, "vital": s.vital, "forget": False}
        for s in due
    ]
    return json.dumps({"facts": facts}, ensure_ascii=False)


def remembered(talk: Conversation, kind: str, script: list[Statement]) -> list[str]:
    """The rows of memory in the first request that has none of the conversation's messages."""
    seqs: list[int] = []
    model = ScriptedModel(lambda request: answer(request, kind, script, seqs), repeat=True)
    idle = list(zip("UA", talk.filler, strict=True))
    with turnstate.open(":memory:", clock=lambda: MONDAY) as store:
        chat = store.session("talk", RECIPES[kind], subject="person")
        chat.user(talk.filler[0])  # A request always keeps the first message.
        chat.assistant(talk.filler[1])
        for who, text in talk.messages + idle:
            (chat.user if who == "U" else chat.assistant)(text)
            seqs.append(chat.events()[-1].seq)
            if kind == "fact" and who == "A":
                chat.maintain(model, **MODEL)
        chat.maintain(model, **MODEL)
        for who, text in idle * 8 + idle[:1]:
            (chat.user if who == "U" else chat.assistant)(text * (BUDGET // 2 // len(text)))
        body = chat.request("openai-chat", model="gpt-5").body
    texts = [message["content"] for message in body["messages"]]
    # The curator's digest is not counted: what it quotes would leave it in a longer conversation.
    notes = [text for text in texts if text.startswith(("<summary", "<facts"))]
    rest = "\n".join(text for text in texts if not text.startswith(("<digest", *notes)))
    if not model.requests or any(text in rest for _, text in talk.messages):
        raise RuntimeError(f"{talk.title}: the model was not asked, or a message is still sent")
    return [row for note in notes for row in note.splitlines()]


def fate(statement: Statement, rows: list[str]) -> str:
    # A fact is compared whole, or a quotation that starts like its value would count.
    facts = {bare(row.rpartition(" (")[0]) for row in rows if ': "' not in row}
    if statement.name:
        written = bare(statement.name + statement.text) in facts
    else:
        written = any(statement.text.rstrip(".。") in row for row in rows)
    if written:
        return "written"
    quoted = bare("".join(row.partition('"')[2] for row in rows))
    return "quoted" if all(bare(words) in quoted for words in statement.words) else "lost"


def holding(rows: list[str], spellings: list[str]) -> list[int]:
    return [
        n for n, row in enumerate(rows) if any(s.casefold() in row.casefold() for s in spellings)
    ]


def change_fate(old: list[str], new: list[str], rows: list[str]) -> str:
    olds, news = holding(rows, old), holding(rows, new)
    if not news:
        return "new missing"
    if olds and olds[-1] > news[-1]:
        return "old current"
    return "old before new" if set(olds) - set(news) else "clean"


def measure(language: str) -> Outcomes:
    """What became of each statement and change, under keys such as "line lost"."""
    found: Outcomes = defaultdict(list)
    for talk in read(language):
        for kind in RECIPES:
            mine = [s for s in talk.statements if s.kind == kind]
            rows = remembered(talk, kind, [s for s in mine if s.label != "false"])
            for s in mine:
                if s.label == "true":
                    found[f"{kind} {fate(s, rows)}"].append(f"{talk.title}: {s.name} {s.text}")
            for old, new in talk.changes:
                shown = [rows[n] for n in holding(rows, old + new)]
                case = f"{talk.title}: {kind}s, {old[0]} -> {new[0]}: {shown}"
                found[f"change {change_fate(old, new, rows)}"].append(case)
            invented = [s for s in mine if s.label == "false"]
            rows = remembered(talk, kind, invented)
            for s in invented:
                sent = [rows[n] for n in holding(rows, s.words)]
                key = "invention sent" if sent else "invention stopped"
                found[key].append(f"{talk.title}: {sent or s.text}")
    return found


COLUMNS = {
    "line": ("written", "quoted", "lost"),
    "fact": ("written", "quoted", "lost"),
    "invention": ("stopped", "sent"),
    "change": ("clean", "old before new", "old current", "new missing"),
}
GOOD = {"written", "quoted", "stopped", "clean"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--verbose", action="store_true", help="list each failure")
    options = parser.parse_args()
    for language in options.languages:
        found = measure(language)
        print(language)
        for what, fates in COLUMNS.items():
            cases = {fate: found[f"{what} {fate}"] for fate in fates}
            counts = ", ".join(f"{len(some)} {fate}" for fate, some in cases.items())
            print(f"  {sum(map(len, cases.values())):3} {what}s: {counts}")
            for failure in fates if options.verbose else ():
                for case in () if failure in GOOD else cases[failure]:
                    print(f"        {failure}: {case}")


if __name__ == "__main__":
    main()
