"""What a conversation with a running summary costs, beside appending. It needs no model.

    python benchmarks/memory_cost.py

The instructions are 1,500 tokens and an exchange 600 (a reply of 400, a message of 200), by the
library's default estimate, framing included. The assistant speaks first, so that appending sends
1,500 + 600 n at turn n. The text is made up. The summariser is a script that writes as many lines
as it is allowed, of some 35 tokens each, and they go through the real check.

The bill is in tokens at the plain input price, with a cache that stays warm: 0.1 to read, 1.25 to
write, from 1,024 tokens. The summariser's input is billed as a cache miss, its output at 5 times.
"""

import random
import re
from dataclasses import dataclass, replace

import turnstate
from turnstate import Prices, Recipe, Summary
from turnstate._analysis.pricing import Cost, Measurer, cost, size
from turnstate._tokens.estimate import estimate
from turnstate._tokens.meter import MESSAGE as MESSAGE_FRAME

FORMAT, MODEL = "openai-chat", "m"
INSTRUCTIONS, REPLY, MESSAGE = 1_500, 400, 200
OUTPUT_PRICE = 5
PRICES = Prices()
THINGS = ["table", "lamp", "shelf", "mirror", "desk", "bench", "wardrobe", "rug", "stool"]
TOWNS = ["Durban", "Leeds", "Porto", "Osaka", "Quito", "Tartu", "Perth", "Ghent"]

SHORT = Recipe(budget=3_700, recent=2, summary=Summary(every=1_200))
LONG = Recipe(budget=8_000, summary=True)
CASES = [
    (20, "budget=3_700, recent=2, summary=Summary(every=1_200)", SHORT),
    (200, "budget=8_000, summary=True", LONG),
    (200, "budget=8_000", Recipe(budget=8_000)),
]


@dataclass
class Run:
    appending: Cost
    replies: Cost
    summariser: Cost
    last: int = 0
    """The size of the last request."""
    calls: int = 0
    output: int = 0
    lines: int = 0
    setbacks: int = 0
    late: int = 0
    """Requests from which messages had left before the summary had read them."""

    @property
    def input_bill(self):
        return self.replies.bill + self.summariser.bill

    @property
    def bill(self):
        return self.input_bill + OUTPUT_PRICE * self.output


def prose(rng, tokens):
    """A message of this size, to within a token."""

    def missing(words):
        return tokens - MESSAGE_FRAME - estimate(" ".join(words))

    words = []
    while missing(words) > 0:
        for _ in range(missing(words) // 40 + 1):
            words += (
                f"The {rng.choice(THINGS)} of order {rng.randint(1000, 9999)} left the depot in "
                f"{rng.choice(TOWNS)} after {rng.randint(2, 30)} days, packed with a "
                f"{rng.choice(THINGS)} and the papers for both."
            ).split()
    while (short := missing(words)) < 0:
        del words[short // 2 :]
    while missing(words) > 0:
        words.append("so")
    return " ".join(words)


def summarise(request):
    instructions, data = (message["content"] for message in request.body["messages"])
    most = int(re.search(r"at most (\d+)", instructions)[1])
    said = re.findall(r"^#(\d+) \w+: (.*?\.)", data, re.MULTILINE)
    picked = said[:: max(len(said) // most, 1)][:most]
    return "\n".join(f"- {sentence} [#{number}]" for number, sentence in picked)


def completion(text):
    message = {"role": "assistant", "content": text}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


def measure(recipe, turns):
    measurer, rng = Measurer(FORMAT, MODEL), random.Random(0)
    run, budget = Run(Cost(), Cost(), Cost()), recipe.budget or 10**9

    def summariser(request):
        answer = completion(summarise(request))
        run.calls += 1
        run.summariser += cost(measurer.messages(request.body["messages"]), [], budget, PRICES)
        run.output += size(measurer.messages([answer["choices"][0]["message"]]))
        return answer

    with turnstate.open(":memory:", clock=lambda: 1_800_000_000) as store:
        chat = store.session("s", replace(recipe, prices=PRICES))
        instructions, reply = prose(rng, INSTRUCTIONS), prose(rng, REPLY)
        chat.instruct(instructions)
        chat.assistant(reply)
        whole = measurer.messages([{"role": "system", "content": instructions}])
        appended, previous = [], []
        for _ in range(turns):
            message = prose(rng, MESSAGE)
            chat.user(message)
            whole = whole + measurer.messages(
                [{"role": "assistant", "content": reply}, {"role": "user", "content": message}]
            )
            request = chat.request(FORMAT, model=MODEL)
            pieces = measurer.messages(request.body["messages"])
            run.appending += cost(whole, appended, budget, PRICES)
            run.replies += cost(pieces, previous, budget, PRICES)
            appended, previous, run.last = whole, pieces, size(pieces)
            run.late += request.report.unsummarised is not None
            reply = prose(rng, REPLY)
            chat.record(request, completion(reply))
            for event in chat.maintain(summariser):
                run.lines += len(event.data.get("lines", []))
                run.setbacks += event.kind == "setback"
    return run


def main():
    for turns, name, recipe in CASES:
        run = measure(recipe, turns)
        plain = run.appending
        print(
            f"{turns} turns, Recipe({name})\n"
            f"  appending:  last {plain.largest:,}, in all {plain.tokens:,}, "
            f"bill {plain.bill:,.0f}\n"
            f"  replies:    last {run.last:,}, largest {run.replies.largest:,}, "
            f"in all {run.replies.tokens:,}, bill {run.replies.bill:,.0f}\n"
            f"  summariser: {run.calls} calls, {run.summariser.tokens:,} in, {run.output:,} out; "
            f"{run.lines} lines, {run.setbacks} setbacks, late for {run.late} requests\n"
            f"  whole bill: {run.bill:,.0f}, {run.bill / plain.bill:.3f} of appending; "
            f"input alone {run.input_bill / plain.bill:.3f}"
        )


if __name__ == "__main__":
    main()
