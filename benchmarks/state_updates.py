"""How well a real model keeps a typed state up to date, and what the evidence check is worth.

    python benchmarks/state_updates.py --base-url http://127.0.0.1:8080/v1 [--turns 20] [--show]

Dialogues with one service are drawn from the Schema-Guided Dialogue sample, and played from the
start for a few user turns each, with `chat.maintain` after every one. The record has a field for
each slot that the service's intents take. Nothing corrects it between turns, so errors add up.
A value is right if it equals one of the annotated spellings, ignoring case. "Unchecked" is the
record that the same answers would have made if every change in them had been applied.
The data is public, and lies in TURNSTATE_SHARED or ../shared.
"""

import json
import random
from collections import Counter
from itertools import islice
from typing import Literal

from endpoint import Endpoint, parser
from inventions import DATA
from pydantic import Field, create_model

import turnstate

TURNS_EACH = 4
PARAMS = {"temperature": 0, "max_tokens": 160}


def record_of(service):
    taken = {s for i in service["intents"] for s in (*i["required_slots"], *i["optional_slots"])}
    fields = {}
    for slot in service["slots"]:
        if slot["name"] in taken:
            kind = (
                Literal[(*slot["possible_values"], "dontcare")] if slot["is_categorical"] else str
            )
            fields[slot["name"]] = (kind | None, Field(None, description=slot["description"]))
    return create_model(service["service_name"], **fields)


def is_right(gold, slot, value):
    spellings = [text.casefold() for text in gold.get(slot, [])]
    return str(value).casefold() in spellings if value else not spellings


def proposals(answer):
    try:
        return [(change["field"], change["value"]) for change in json.loads(answer)["changes"]]
    except (ValueError, KeyError, TypeError):
        return []


def play(chat, dialogue, service, endpoint, show):
    """Yields the counts of each user turn."""
    state, unchecked, answers = chat.state(record_of(service), update=True), {}, []

    def call(request):
        response = endpoint.client.chat.completions.create(**request.body)
        answers.append(response.choices[0].message.content)
        return response

    for turn in dialogue["turns"][: 2 * TURNS_EACH]:
        if turn["speaker"] != "USER":
            chat.assistant(turn["utterance"])
            continue
        chat.user(turn["utterance"])
        gold = turn["state"][service["service_name"]]["slot_values"]
        before, logged = state.get().model_dump(), len(state.history())
        answers.clear()
        ended = chat.maintain(call, format="local-chat", model=endpoint.model, params=PARAMS)
        after = state.get().model_dump()
        rejected = [why for change in state.history()[logged:] for why in change.rejected]
        proposed = [change for answer in answers for change in proposals(answer)]
        new = [(slot, value) for slot, value in proposed if (value or None) != before.get(slot)]
        unchecked.update(proposed)

        count = Counter(turns=1, slots=len(after), filled=len(gold), calls=len(answers))
        count["unusable answers"] = sum(event.kind == "setback" for event in ended)
        for label, record in (("checked", after), ("unchecked", unchecked), ("left empty", {})):
            right = [slot for slot in after if is_right(gold, slot, record.get(slot))]
            count[f"{label}: slots right"] = len(right)
            count[f"{label}: filled slots right"] = sum(slot in gold for slot in right)
            count[f"{label}: turns wholly right"] = len(right) == len(after)
        if new:
            verdict = "right" if all(is_right(gold, *change) for change in new) else "wrong"
            count[f"patches: {verdict}, {'stopped' if rejected else 'applied'}"] += 1
        for slot, value in new:
            own = any(why.startswith(f"{slot} = ") for why in rejected)
            fate = "failed the check" if own else "fell with its patch" if rejected else "applied"
            count[f"changes: {'right' if is_right(gold, slot, value) else 'wrong'}, {fate}"] += 1
        if show:
            print(turn["utterance"], gold, answers, rejected, sep="\n    ", flush=True)
        yield count


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--turns", type=int, default=20)
    arguments.add_argument("--show", action="store_true", help="print every answer")
    args = arguments.parse_args()
    endpoint = Endpoint.at(args.base_url)
    schemas = json.loads((DATA / "state" / "schemas.json").read_text("utf-8"))
    services = {service["service_name"]: service for service in schemas}
    lines = (DATA / "state" / "dialogues.jsonl").read_text("utf-8").splitlines()
    dialogues = [d for d in map(json.loads, lines) if len(d["services"]) == 1]
    random.Random(args.seed).shuffle(dialogues)
    total = Counter()
    with turnstate.open(":memory:") as store:
        plays = (
            play(store.session(d["id"]), d, services[d["services"][0]], endpoint, args.show)
            for d in dialogues
        )
        try:
            for count in islice((count for counts in plays for count in counts), args.turns):
                total.update(count)
        finally:
            for name, number in sorted(total.items()):
                print(f"{name:45} {int(number)}")


if __name__ == "__main__":
    main()
