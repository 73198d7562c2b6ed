"""How close is `report.expected_cached` to the cached tokens that a local server reports?

An agent looks up made-up orders under a tight budget. Each real reply is recorded, so the counter
learns, and is followed by a scripted tool call and its result. One result is corrected on the way.
Nothing else should use the server meanwhile: another conversation may take the cache.
"""

import random
import sys
from collections.abc import Iterator
from statistics import mean, median
from typing import NamedTuple

from endpoint import Endpoint, parser

import turnstate

INSTRUCTIONS = "You audit a furniture shop's orders, one at a time. Say briefly if each is late."


class Call(NamedTuple):
    kind: str
    estimated: int
    input: int
    expected: int
    cached: int


def look_up(chat: turnstate.Chat, step: int, chance: random.Random) -> turnstate.Event:
    order = chance.randrange(1000, 9999)
    function = {"name": "track", "arguments": f'{{"order": {order}}}'}
    call = {"id": f"call_{step}", "type": "function", "function": function}
    chat.add([{"role": "assistant", "tool_calls": [call]}], format="openai-chat")
    item = chance.choice(["an oak table", "two chairs", "a desk lamp", "a tall bookcase"])
    place = chance.choice(["at the depot", "on the van", "with the maker", "held at customs"])
    days = chance.randrange(9)
    return chat.tool_result(f"call_{step}", f"Order {order}, {item}, is {place}: {days} days late.")


def run(endpoint: Endpoint, chat: turnstate.Chat, steps: int, seed: int) -> Iterator[Call]:
    chance = random.Random(seed)
    chat.instruct(INSTRUCTIONS)
    chat.user("Go through this week's orders.")
    results = []
    for step in range(steps):
        results.append(look_up(chat, step, chance))
        if edited := step == steps // 2:
            chat.correct(results[-2], "That order was cancelled.", why="the tracker was wrong")
        params = {"temperature": 0, "seed": seed, "max_tokens": 6}
        request = chat.request("local-chat", model=endpoint.model, params=params)
        response = endpoint.client.chat.completions.create(**request.body)
        chat.record(request, response)
        details = response.usage.prompt_tokens_details
        if details is None or details.cached_tokens is None:
            raise SystemExit("this server does not report cached tokens")
        report = request.report
        kind = "rebuild" if report.rebuild else "edit" if edited else "append"
        yield Call(
            kind if step else "first",
            report.tokens,
            response.usage.prompt_tokens,
            report.expected_cached,
            details.cached_tokens,
        )


def summary(label: str, calls: list[Call]) -> str:
    errors = [abs(call.expected - call.cached) for call in calls]
    expected, cached = sum(c.expected for c in calls), sum(c.cached for c in calls)
    estimated, sent = sum(c.estimated for c in calls), sum(c.input for c in calls)
    return (
        f"{label}: {len(calls)} calls; cached tokens expected {expected}, reported {cached}; "
        f"error mean {mean(errors):.0f}, median {median(errors):.0f}, worst {max(errors)}, "
        f"{sum(errors) / sent:.1%} of input; "
        f"cached share expected {expected / estimated:.1%}, reported {cached / sent:.1%}"
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--steps", type=int, default=44)
    arguments.add_argument("--budget", type=int, default=1_200)
    options = arguments.parse_args()
    if options.steps < 2:
        arguments.error("--steps must be at least 2")
    calls = []
    with turnstate.open(":memory:") as store:
        chat = store.session("audit", turnstate.Recipe(budget=options.budget))
        for call in run(Endpoint.at(options.base_url), chat, options.steps, options.seed):
            print(call, file=sys.stderr)
            calls.append(call)
    print(summary("all", calls))
    for kind in ("append", "rebuild", "edit"):
        if some := [call for call in calls if call.kind == kind]:
            print(summary(kind, some))


if __name__ == "__main__":
    main()
