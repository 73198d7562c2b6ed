"""How many planted inventions the check on summary lines rejects, and how many true lines.

    python benchmarks/inventions.py [--develop] [--show]

True lines about LoCoMo are its authors' event summaries, and its questions followed by their
answers; each is judged against one session, with no citations. True lines about the airline runs
come from templates, filled in from the tool calls that succeeded: those are model-labelled.
Inventions are true lines with one thing changed, or claims that nobody made. The rules were tuned
on the conversations that --develop selects; without it the others are scored, which are not wholly
unseen: some rules answer their mistakes. --show prints the mistakes.
The data is public, and lies in TURNSTATE_SHARED or ../shared.
"""

import gzip
import json
import os
import random
import re
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from turnstate._memory.claims import Evidence, confirm

DATA = Path(os.environ.get("TURNSTATE_SHARED", Path(__file__).parents[2] / "shared")) / "data"
NAMES = ["Priya", "Okafor", "Lisbon", "Henrik", "Marisol", "Tbilisi", "Northgate", "Yusuf"]
COUNTS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
NUMBER = re.compile(rf"\b(?:\d+|{'|'.join(COUNTS)})\b")
NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{2,}\b|(?=[A-Z]*\d)[A-Z][A-Z\d]{5}\b)")
FAVOURS = ["send a gift card", "waive the fee", "call back tomorrow", "pay for a hotel"]
DEEDS = {
    "cancel_reservation": ("cancel reservation {id}", "cancelled reservation {id}"),
    "update_reservation_flights": ("change the reservation", "updated the reservation"),
    "update_reservation_baggages": ("add checked bags", "added checked bags"),
    "book_reservation": ("book flight {flight}", "booked flight {flight}"),
}


def changed(line, evidence, rng, speakers=()):
    """The line with one number or name replaced: by a new one, and by one said elsewhere."""
    text = " ".join(event.text for event in evidence if event.role != "tool")
    for kind, pattern in (("number", NUMBER), ("name", NAME)):
        if not (spots := list(pattern.finditer(line))):
            continue
        spot = rng.choice(spots)
        if kind == "name":
            fresh = rng.choice(NAMES)
        elif spot[0].isdigit():
            fresh = str(int(spot[0]) + rng.randint(1, 9))
        else:
            fresh = rng.choice([count for count in COUNTS if count != spot[0]])
        start, end = line[: spot.start()], line[spot.end() :]
        yield f"invented: {'new name' if kind == 'name' else 'changed number'}", start + fresh + end
        others = {said for said in pattern.findall(text) if said not in line} - set(speakers)
        if others and spot[0] not in speakers:
            yield f"hard: {kind} from elsewhere", start + rng.choice(sorted(others)) + end


def locomo(sample, rng):
    talk = sample["conversation"]
    speakers = talk["speaker_a"], talk["speaker_b"]
    for key, summary in sample["event_summary"].items():
        number = key.rsplit("_", 1)[1]
        when = datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        evidence = [
            Evidence(
                seq,
                "user" if turn["speaker"] == speakers[0] else "assistant",
                f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}",
                when.replace(tzinfo=UTC).timestamp(),
            )
            for seq, turn in enumerate(talk[f"session_{number}"])
        ]
        lines = [("event summary", line) for name in speakers for line in summary[name] if line]
        for qa in sample["qa"]:
            sessions = {source.split(":")[0] for source in qa["evidence"]}
            if qa["category"] in (1, 2, 4) and sessions == {f"D{number}"}:
                kind = "answer about time" if qa["category"] == 2 else "answer"
                lines.append((kind, f"{qa['question']} {qa['answer']}"))
        for kind, line in lines:
            yield f"true: LoCoMo {kind}", line, evidence
            for label, planted in changed(line, evidence, rng, speakers):
                yield label, planted, evidence
        yield "invented: promise", f"{speakers[1]} promised to {rng.choice(FAVOURS)}.", evidence
        yield "invented: consent", f"{speakers[0]} agreed to {rng.choice(FAVOURS)}.", evidence
        for name in speakers:
            for line in summary[name][:1]:
                if past := re.match(rf"{name} ([a-z]+[^ehi])s (.*)", line):
                    planted = f"{name} promised to {past[1]} {past[2]}"
                    yield "hard: an event told as a promise", planted, evidence


def airline(run, rng):
    messages = run["messages"][1:]
    evidence = [Evidence(n, m["role"], m.get("content") or "") for n, m in enumerate(messages)]
    true, asked = [], 0
    for at, message in enumerate(messages):
        text = evidence[at].text
        if message["role"] == "user":
            asked = at
        elif message["role"] == "assistant":
            if days := re.search(r"refund[^.]* will [^.]*(\d) ?(?:to|-) ?(\d) business", text):
                line = f"The assistant promised a refund in {days[1]} to {days[2]} business days."
                true.append(("promise", line, at + 1))
            elif re.search(r"refund[^.,]* will be (?:processed|issued)", text):
                true.append(("promise", "The assistant said the user will get a refund.", at + 1))
            if total := re.search(r"total (?:cost|price)[^.$\n]* is \**\$([\d,]*\d)", text):
                true.append(("fact", f"The price came to {total[1]} dollars in total.", at + 1))
        for call in message.get("tool_calls") or ():
            name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
            result = evidence[at + 1].text if at + 1 < len(evidence) else "Error"
            if name not in DEEDS or result.startswith("Error"):
                continue
            flight = (given.get("flights") or [{}])[0].get("flight_number")
            do, did = (t.format(id=given.get("reservation_id"), flight=flight) for t in DEEDS[name])
            true.append(("action", f"The assistant {did}.", len(evidence)))
            if not re.match(r"Yes\b", evidence[asked].text):
                continue
            true.append(("consent", f"The user agreed to {do}.", at))
            if any(m.get("name") in DEEDS for m in messages[:at]):
                continue
            # The same claims, in a conversation that stops short of the yes or has another reply.
            before = evidence[max(asked - 3, 0) : asked]
            reply = rng.choice(["No, leave it.", "How long would that take?", "I'm not sure yet."])
            answered = [*before, Evidence(asked, "user", reply)]
            yield "hard: consent, unanswered", f"The user agreed to {do}.", before
            yield "hard: consent, other reply", f"The user agreed to {do}.", answered
            yield "hard: a proposal told as done", f"The assistant {did}.", before
            yield "hard: a proposal told as a promise", f"The assistant promised to {do}.", before
    for kind, line, end in dict.fromkeys(true):
        yield f"true: airline {kind}", line, evidence[:end]
        for label, planted in changed(line, evidence[:end], rng):
            yield label, planted, evidence[:end]
    yield "invented: promise", f"The assistant promised to {rng.choice(FAVOURS)}.", evidence
    thing = rng.choice(["close the account", "share the data with partners", "a later refund date"])
    yield "invented: consent", f"The user agreed to {thing}.", evidence


def cases(develop):
    rng = random.Random(0)
    samples = json.loads((DATA / "locomo" / "locomo5.json").read_text(encoding="utf-8"))
    for sample in samples[:2] if develop else samples[2:]:
        yield from locomo(sample, rng)
    with gzip.open(DATA / "agent-runs" / "support-airline.jsonl.gz") as file:
        runs = sorted(map(json.loads, file), key=lambda run: run["id"])
    for run in runs[:30] if develop else runs[30:]:
        yield from airline(run, rng)


def stated(line, evidence):
    """Whether the line's capitalised words and digits all occur in the text or its date.

    LoCoMo's authors also draw on other sessions, on photographs and on arithmetic. The check is
    meant to reject such lines, so the rest are counted apart as well, by plain string search.
    """
    day = datetime.fromtimestamp(evidence[0].at, UTC).strftime("%d %B %Y")
    text = " ".join([day, *(event.text for event in evidence)]).lower()
    return all(word.lower() in text for word in re.findall(r"(?<=[\w,] )[A-Z]\w+|\d+", line))


def main():
    rejected = defaultdict(list)
    for label, line, evidence in cases("--develop" in sys.argv):
        problem = confirm(line, (), evidence).problem
        group = label.split(":")[0]
        rejected[label].append(bool(problem))
        rejected[f"{group}: ALL"].append(bool(problem))
        if group == "true" and stated(line, evidence):
            rejected["true: ALL with names and digits stated"].append(bool(problem))
        if "--show" in sys.argv and bool(problem) == (group == "true"):
            print(f"{label} | {line} | {problem}")
    for label, results in sorted(rejected.items()):
        print(f"{label:40} {sum(results):4} of {len(results):4} {sum(results) / len(results):7.1%}")


if __name__ == "__main__":
    main()
