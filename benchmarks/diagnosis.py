"""Does `turnstate diagnose` name the memory that was starved, and stay quiet when none was?

    python benchmarks/diagnosis.py --first-seed 1000 --seeds 10

Made-up conversations run through the real library. A person gives details among small talk, and
later asks for them. A scripted assistant answers if the detail's exact text is in the request;
if not, the miss is flagged, without its source, and the person says it again. Scripted models keep
the summary and the facts. Diagnosis is told nothing but the log.

Two arms flag what was sent, since that is their subject. In "dilution" the assistant forgets its
own definition once that is under a share drawn from 4% to 12%. In "careless", every memory is
healthy and the assistant overlooks half of what it is sent.
"""

import argparse
import json
import random
import re
from collections import Counter

import turnstate
from turnstate import Facts, Recipe, Search, Summary
from turnstate._analysis.diagnosis import diagnose

# What the person says, how they ask for it, how the application words the miss, and its values.
DETAILS = [
    ("My sister is called {}", "What is my sister called?", "Their sister is {}", "name"),
    ("My dentist is Doctor {}", "Who is my dentist?", "The dentist's name is {}", "name"),
    ("My locker code is {}", "What is my locker code?", "locker code {}", "number"),
    ("My parcel has the reference {}", "Which reference has my parcel?", "Parcel {}", "id"),
    ("My hometown is {}", "Where is my hometown?", "The user grew up in {}", "name"),
    ("My rent comes to {} a month", "How much is my rent?", "They pay {} in rent", "number"),
    ("My allergy is to {}", "What was my allergy?", "has an allergy to {}", "food"),
    ("My tortoise answers to {}", "What do I call my tortoise?", "a tortoise named {}", "name"),
    ("My hobby is {}", "Remember my hobby?", "The user's hobby is {}", "hobby"),
    ("My bicycle has the serial {}", "What serial has my bicycle?", "bicycle serial: {}", "id"),
]
TRAITS = ["lighthouse", "schooner", "parrot", "harbour", "mentor"]
WORDS = {"food": ["sesame", "shellfish", "walnuts"], "hobby": ["falconry", "origami", "archery"]}
THINGS = "weather garden traffic kitchen market river library evening radio neighbour".split()  # noqa: SIM905
MOODS = "quiet busy strange pleasant dull noisy bright chilly slow cheerful".split()  # noqa: SIM905
STARVED = ("window", "summary", "facts", "search", "dilution")
ARMS = (*STARVED, "healthy", "careless")


def value(rng, sort):
    if sort in WORDS:
        return rng.choice(WORDS[sort])
    if sort == "name":
        return "".join(rng.choice("bdklmnrtvz") + rng.choice("aiou") for _ in range(4)).title()
    return f"{rng.choice(['KX', 'QP']) if sort == 'id' else ''}{rng.randrange(31_000, 99_000)}"


def small_talk(rng, sentences):
    return " ".join(
        f"The {rng.choice(THINGS)} seemed {rng.choice(MOODS)} and the {rng.choice(THINGS)} "
        f"was rather {rng.choice(MOODS)}."
        for _ in range(sentences)
    )


def setting(rng, arm):
    """A recipe, and how its upkeep goes. A starved memory may have an ill-suited one beside it."""
    budget, little = rng.randrange(900, 1_300), rng.randrange(8, 30)
    choices = {
        "window": [(Recipe(budget=budget // 2), "good"), (Recipe(definition_share=0.4), "good")],
        "summary": [
            (Recipe(budget=budget, summary=Summary(tokens=little)), "good"),
            (Recipe(budget=budget, summary=True), "vague"),
            (Recipe(budget=budget, summary=True), "absent"),
            (Recipe(budget=budget, summary=Summary(tokens=little), facts=True), "no facts"),
        ],
        "facts": [
            (Recipe(budget=budget, facts=Facts(tokens=little)), "good"),
            (Recipe(budget=budget, facts=True), "one name"),
            (Recipe(budget=budget, facts=True), "no facts"),
            (Recipe(budget=budget, facts=Facts(tokens=little), summary=True), "no details"),
        ],
        "search": [
            (Recipe(budget=budget, search=Search(tokens=little)), "good"),
            (Recipe(budget=budget, search=Search(tokens=little), summary=True), "no details"),
        ],
        "dilution": [(Recipe(), "good"), (Recipe(budget=8_000), "good")],
    }
    healthy = [
        (Recipe(), "good"),
        (Recipe(budget=budget + 400, summary=Summary(every=150)), "good"),
        (Recipe(budget=budget, facts=True), "good"),
        (Recipe(budget=budget, search=Search(tokens=400)), "good"),
    ]
    return rng.choice(choices.get(arm, healthy))


def keeper(manner):
    def call(request):
        said = re.findall(r"^#(\d+) user: (.*)$", request.body["messages"][-1]["content"], re.M)
        told = [
            (seq, found)
            for seq, text in said
            for statement, *_ in DETAILS
            if (found := re.search(statement.format(r"(\w+)"), text))
        ]
        if request.purpose == "facts":
            facts = [
                {"quote": m[0], "name": "detail" if manner == "one name" else m[0].split()[1]}
                | {"value": m[1]}
                for _, m in told
            ]
            text = json.dumps({"facts": [] if manner == "no facts" else facts})
        else:
            lines = [
                f"- The user mentioned their {m[0].split()[1]} [#{seq}]"
                if manner == "vague"
                else f"- The user said their{m[0][2:]} [#{seq}]"
                for seq, m in told
                if manner != "no details"
            ]
            chat = [
                f"- {text.split('.')[-2].strip()} [#{seq}]" for seq, text in said if "." in text
            ]
            text = "\n".join(lines or chat[:1])
        message = {"role": "assistant", "content": text}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}

    return call


def converse(store, arm, seed):
    rng = random.Random(f"{arm} {seed}")
    recipe, manner = setting(rng, arm)
    chat = store.session(f"{arm}-{seed}", recipe)
    traits = {trait: value(rng, "name") for trait in TRAITS}
    chat.instruct(" ".join(f"Your {trait} is named {name}." for trait, name in traits.items()))
    drifts_below = rng.uniform(0.04, 0.12) if arm == "dilution" else 0

    def turn(text, needed=None, fact=None):
        chat.user(text)
        request = chat.request("openai-chat", model="m")
        sent = needed is not None and needed in json.dumps(request.body)
        drifted = needed in traits.values() and request.report.definition_share < drifts_below
        known = sent and not drifted and not (arm == "careless" and rng.random() < 0.5)
        chat.assistant(f"It is {needed}." if known else small_talk(rng, 3))
        if needed and not known:
            chat.flag_miss(fact)
        if manner != "absent":
            chat.maintain(keeper(manner))
        return known

    details = [(*detail[:3], value(rng, detail[3])) for detail in rng.sample(DETAILS, 8)]
    for statement, _, _, given in details:
        turn(f"{small_talk(rng, 1)} {statement.format(given)}. {small_talk(rng, 2)}")
    for _ in range(rng.randrange(10, 16)):
        turn(small_talk(rng, 4))
    for statement, question, fact, given in rng.sample(details, len(details)):
        if not turn(question, given, fact.format(given)):
            turn(f"I told you. {statement.format(given)}.")
    for trait, name in traits.items() if arm == "dilution" else ():
        turn(f"Tell me about your {trait}.", name, f"The character's {trait} is {name}")
    return chat


def named(chat, probe):
    """The memory that diagnosis blames most, or else its verdict."""
    found = diagnose([chat._journal], probe=probe)
    blamed = (finding.mechanism for finding in found.findings if finding.mechanism != "model")
    return next(blamed, found.verdict), len(found.cases)


def measure(arm, seeds):
    """What was named from flags, and by probing; and the flags of each conversation."""
    flagged, probed, flags = Counter(), Counter(), []
    for seed in seeds:
        with turnstate.open(":memory:") as store:
            chat = converse(store, arm, seed)
            answer, cases = named(chat, False)
            flagged[answer] += 1
            flags.append(cases)
            probed[named(chat, True)[0]] += 1
    return flagged, probed, flags


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first-seed", type=int, default=1_000)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    for arm in ARMS:
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        flagged, probed, flags = measure(arm, seeds)
        print(f"{arm:9} from flags: {dict(flagged)}; probing: {dict(probed)}; flags: {flags}")


if __name__ == "__main__":
    main()
