"""How much of a real model's summaries and facts passes the checks, through `chat.maintain`.

    python benchmarks/memory_model.py --base-url http://127.0.0.1:8080/v1 [--show]

Each case is a session of its own and one call. A stretch to summarise is about 400 tokens of a
LoCoMo sitting or of an airline run's dialogue, in turn. A message to find facts in is a LoCoMo
turn that some question cites as evidence. An answer is usable if it gave no setback. Acceptance is
not truth: --show prints every answer, to be read.
The data is public, and lies in TURNSTATE_SHARED or ../shared.
"""

import gzip
import json
import random
from collections import Counter
from itertools import zip_longest

from endpoint import Endpoint, parser
from inventions import DATA

import turnstate
from turnstate._memory.prompts import read_lines

STRETCH_CHARS = 1_500
ROLES = ("user", "assistant")


def load(folder, pattern):
    (path,) = (DATA / folder).glob(pattern)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file] if ".jsonl" in path.name else json.load(file)


def sittings(sample):
    return [turns for turns in sample["conversation"].values() if isinstance(turns, list)]


def stretches(rng):
    samples, runs = load("locomo", "*"), load("agent-runs", "support-airline*")
    while True:
        turns = rng.choice(sittings(rng.choice(samples)))
        yield [(ROLES[n % 2], turn["text"]) for n, turn in enumerate(turns)]
        messages = rng.choice(runs)["messages"]
        yield [(m["role"], m["content"]) for m in messages if m["role"] in ROLES and m["content"]]


def summary_case(store, name, stretch):
    chat = store.session(name, turnstate.Recipe(recent=1, summary=turnstate.Summary(every=1)))
    chars = 0
    for role, text in stretch:
        (chat.user if role == "user" else chat.assistant)(text)
        if (chars := chars + len(text)) >= STRETCH_CHARS:
            break
    chat.user("One moment.")  # The newest step is never summarised.
    return chat


def telling_messages():
    for sample in load("locomo", "*"):
        cited = {turn for question in sample["qa"] for turn in question["evidence"]}
        yield from (t["text"] for turns in sittings(sample) for t in turns if t["dia_id"] in cited)


def facts_case(store, name, text):
    chat = store.session(name, turnstate.Recipe(facts=True))
    chat.user(text)
    return chat


def measure(chat, endpoint, params, show):
    answers = []

    def call(request):
        response = endpoint.client.chat.completions.create(**request.body)
        answers.append(response.choices[0].message.content or "")
        if show:
            print(request.body["messages"][-1]["content"], response.choices[0].message.content)
        return response

    event, *_ = chat.maintain(call, format="local-chat", model=endpoint.model, params=params)
    kept = event.data.get("lines", []) + event.data.get("facts", [])
    by_model = [item for item in kept if item.get("by") != "rule"]
    if show:
        print(f"=> {event.kind} {json.dumps(event.data, ensure_ascii=False)}\n", flush=True)
    if event.kind == "setback":
        # It logs no lines, but those that were proposed still count.
        lost = sum(len(read_lines(a, [])) for a in answers if event.data["purpose"] == "summary")
        return Counter(answers=1, proposed=lost)
    return Counter(
        answers=1,
        usable=1,
        accepted=len(by_model),
        proposed=len(by_model) + len(event.data.get("rejected", [])),
        quoted=len(kept) - len(by_model),
    )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--stretches", type=int, default=6)
    arguments.add_argument("--messages", type=int, default=10)
    arguments.add_argument("--show", action="store_true")
    arguments.add_argument("--max-tokens", type=int, help="a lower limit, for a slow server")
    options = arguments.parse_args()
    params = {"temperature": 0} | ({"max_tokens": options.max_tokens} if options.max_tokens else {})
    endpoint = Endpoint.at(options.base_url)
    source = stretches(random.Random(options.seed))
    messages = random.Random(options.seed).sample(list(telling_messages()), options.messages)
    with turnstate.open(":memory:") as store:
        cases = {
            "lines": [summary_case(store, f"s{n}", next(source)) for n in range(options.stretches)],
            "facts": [facts_case(store, f"f{n}", text) for n, text in enumerate(messages)],
        }
        totals = {what: Counter() for what in cases}
        # In turn and with running totals, so that a slow run that is stopped still says something.
        for pair in zip_longest(*cases.values()):
            for (what, total), chat in zip(totals.items(), pair, strict=True):
                if chat is not None:
                    total.update(measure(chat, endpoint, params, options.show))
                    print(
                        f"{what}: {total['usable']} of {total['answers']} answers usable, "
                        f"{total['accepted']} of {total['proposed']} accepted, "
                        f"{total['quoted']} omissions quoted",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
