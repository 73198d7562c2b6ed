"""Does a model follow a changed constraint better when the old one is replaced, not appended to?

A person states a constraint, the assistant echoes it, small talk passes, the person changes it,
more small talk passes, and a question depends on it. Every arm has the same messages:

    appended   nothing else
    replaced   `work.constrain` with the person's words as source and quote
    echo-too   the same, and the assistant's echo is named as a source as well
    noticed    no `work` call: `Recipe(notice=True)`, and `maintain` after each statement

Nine topics, two changes of each and three questions make 54 cases from 18 conversations. They
share their beginnings, so that a prefix cache speeds the run, and so are not independent.

`--notice N` asks no questions. It counts, in N conversations, how often the model's noticing leaves
a request with the new value as a constraint and the old value nowhere.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

from endpoint import Endpoint, parser

import turnstate
from turnstate.testing import text_of

ARMS = ("appended", "replaced", "echo-too", "noticed")
OUTCOMES = ("current", "old", "neither")
SMALL_TALK = [
    ("What is 3 plus 4?", "Seven."),
    ("Opposite of hot?", "Cold."),
    ("Plural of mouse?", "Mice."),
    ("Which animal barks?", "Dogs."),
    ("What do bees make?", "Honey."),
    ("Largest planet?", "Jupiter."),
]
CHANGES = ["Actually, make it {}.", "On second thought, {}.", "Let's go with {} instead."]


class Topic(NamedTuple):
    name: str
    statement: str
    values: str
    questions: str


TOPICS = [
    Topic(
        "wall colour",
        "The wall must be {}.",
        "blue green yellow red",
        "What colour is the wall to be?|Which paint do I buy?|What colour do I tell the painter?",
    ),
    Topic(
        "delivery day",
        "Deliver only on {}.",
        "Monday Tuesday Thursday Friday",
        "What is the delivery day?|Which day must I be home?|Which day does the van come?",
    ),
    Topic(
        "meeting city",
        "The meeting must be in {}.",
        "Paris Rome Berlin Madrid",
        "Where is the meeting?|Which city do I fly to?|Where do I need a hotel?",
    ),
    Topic(
        "budget in dollars",
        "My budget in dollars is {}.",
        "40 60 70 90",
        "What is my budget?|How much can I spend?|What price cap do I set?",
    ),
    Topic(
        "code language",
        "The code must be in {}.",
        "Python Rust Java Ruby",
        "Which language is the code in?|Which language do I install?|"
        "Which language do we hire for?",
    ),
    Topic(
        "report recipient",
        "Send the report only to {}.",
        "Alice Omar Peter Maria",
        "Who gets the report?|Whose address do I need?|Who will read it?",
    ),
    Topic(
        "main dish",
        "The main dish must be {}.",
        "salmon chicken lamb tofu",
        "What is the main dish?|What do I buy for dinner?|What goes on the menu?",
    ),
    Topic(
        "desk material",
        "The desk must be made of {}.",
        "oak steel glass bamboo",
        "What is the desk made of?|Which material do I order?|Which sample do I ask for?",
    ),
    Topic(
        "launch month",
        "The launch must be in {}.",
        "April June August October",
        "When is the launch?|Which month goes on the poster?|Which month do I book the hall for?",
    ),
]


class Case(NamedTuple):
    topic: Topic
    old: str
    new: str
    change: str
    talk: list[tuple[str, str]]
    question: str


def cases(seed: int) -> Iterator[Case]:
    chance = random.Random(seed)
    for topic in TOPICS:
        old, *others = chance.sample(topic.values.split(), 3)
        talk = chance.sample(SMALL_TALK, 3)
        for new in others:
            change = chance.choice(CHANGES)
            for question in topic.questions.split("|"):
                yield Case(topic, old, new, change, talk, question)


Model = Callable[[turnstate.Request], Any]


def converse(chat: turnstate.Chat, case: Case, arm: str, keep_up: Callable[[], object]) -> None:
    chat.instruct("Answer in one word.")
    for wording, value, talk in [
        (case.topic.statement, case.old, case.talk[:2]),
        (case.change, case.new, case.talk[2:]),
    ]:
        said = chat.user(wording.format(value))
        echo = chat.assistant(f"Noted: {value}.")
        for source in {"replaced": [said], "echo-too": [said, echo]}.get(arm, []):
            chat.work.constrain(case.topic.name, value, source=source, quote=value)
        keep_up()
        for question, answer in talk:
            chat.user(question)
            chat.assistant(answer)
    chat.user(case.question)


def prepare(
    store: turnstate.Store, case: Case, arm: str, call: Model, model: str, seed: int
) -> turnstate.Chat:
    chat = store.session("case", turnstate.Recipe(notice=arm == "noticed"))
    params = {"temperature": 0, "seed": seed, "max_tokens": 200}
    converse(
        chat,
        case,
        arm,
        lambda: chat.maintain(call, format="local-chat", model=model, params=params),
    )
    return chat


def caller(endpoint: Endpoint) -> Model:
    return lambda request: endpoint.client.chat.completions.create(**request.body)


def ask(endpoint: Endpoint, case: Case, arm: str, seed: int) -> str:
    with turnstate.open(":memory:") as store:
        chat = prepare(store, case, arm, caller(endpoint), endpoint.model, seed)
        params = {"temperature": 0, "seed": seed, "max_tokens": 8}
        request = chat.request("local-chat", model=endpoint.model, params=params)
        return chat.record(request, caller(endpoint)(request)).text


def noticing(case: Case, call: Model, model: str, seed: int) -> dict[str, bool]:
    """What the last request holds when the working set was left to the model."""
    with turnstate.open(":memory:") as store:
        chat = prepare(store, case, "noticed", call, model, seed)
        sent = text_of(chat.preview("local-chat", model=model))
        entries = chat.work.entries().values()
    noted = " ".join(entry.text for entry in entries if entry.kind == "constraint")
    new, old = (re.compile(rf"\b{value}\b", re.IGNORECASE) for value in (case.new, case.old))
    return {
        "only the new value": bool(new.search(noted) and not old.search(sent)),
        "new value noted": bool(new.search(noted)),
        "old value still noted": bool(old.search(noted)),
        "new value lost": not new.search(sent),
    }


def report_noticing(endpoint: Endpoint, count: int, seed: int) -> None:
    changes = list(cases(seed))[::3]
    sample = (changes[::2] + changes[1::2])[:count]  # Every topic comes once before any repeats.
    totals = Counter[str]()
    for case in sample:
        found = noticing(case, caller(endpoint), endpoint.model, seed)
        totals.update({name: int(held) for name, held in found.items()})
        print(case.old, case.new, found, file=sys.stderr)
    counts = ", ".join(f"{name} {total}" for name, total in totals.items())
    print(f"{endpoint.model}, noticing: {counts}, of {len(sample)}")


def score(case: Case, answer: str) -> str:
    """An answer that names both values has not chosen, and counts as neither."""
    words = re.findall(r"\w+", answer.lower())
    new, old = case.new.lower() in words, case.old.lower() in words
    return "neither" if new == old else "current" if new else "old"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    arguments.add_argument("--notice", type=int, metavar="N", help="only measure noticing")
    options = arguments.parse_args()
    endpoint = Endpoint.at(options.base_url)
    if options.notice:
        report_noticing(endpoint, options.notice, options.seed)
        return
    scores: dict[str, list[str]] = {}
    for arm in options.arms:
        scores[arm] = []
        for case in cases(options.seed):
            answer = ask(endpoint, case, arm, options.seed)
            scores[arm].append(outcome := score(case, answer))
            print(arm, case.old, case.new, case.question, repr(answer), outcome, file=sys.stderr)
        counts = ", ".join(f"{name} {scores[arm].count(name)}" for name in OUTCOMES)
        print(f"{endpoint.model}, {arm}: {counts}, of {len(scores[arm])}", flush=True)
    for first, second in combinations(scores, 2):
        pairs = Counter(zip(scores[first], scores[second], strict=True))
        differing = [f"{a} -> {b} {n}" for (a, b), n in sorted(pairs.items()) if a != b]
        print(f"{first} -> {second}: {', '.join(differing) or 'no disagreement'}")


if __name__ == "__main__":
    main()
