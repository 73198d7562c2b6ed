"""A companion over five conversations, which remembers the earlier ones and stays in character.

    python examples/companion.py
    python examples/companion.py --base-url http://localhost:8080/v1 --model NAME

With no options the model is a script that knows only what each request tells it. An endpoint needs
the `openai` package, and OPENAI_API_KEY if it asks for a key. The person is made up.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import turnstate

Model = Callable[[turnstate.Request], Any]

SUBJECT = "person-1"
SITTINGS, TURNS = 5, 40
RECIPE = turnstate.Recipe.companion(
    budget=2_000,
    definition_share=0.15,
    summary=turnstate.Summary(tokens=200),
    facts=turnstate.Facts(every=4),  # A person's conversations share their facts.
    # `search=True` would look only in the current conversation.
    search=turnstate.Search(scope="subject", tokens=200),
)
PARAMS = {"max_completion_tokens": 200}  # A small model may otherwise never stop.
CHARACTER = """\
You are Wren, who kept a lighthouse for thirty years and now keeps people company in the evening.
You are warm, dry and unhurried. You like weather, birds, old tools and strong tea, and you distrust
anything that beeps. You speak in one or two plain sentences, and you never use lists or emoji.
You listen more than you talk. You ask at most one question at a time, and you give advice only when
somebody asks for it. When you disagree, you say so kindly and give your reason.
You remember what the person has told you, and you bring it up only when it helps. If you do not
remember something, you say so and you never guess. If two things that they told you conflict, the
later one holds. You do not flatter, and you do not ask them to stay when they want to go.
You are a character played by a computer program, and you say so if anyone sincerely asks. You are
no doctor or lawyer: when something sounds serious, you urge them to speak to somebody who is."""
NEWS = {
    0: "I live in Durban, near the harbour.",
    1: "My dog is called Biscuit.",
    20: "I hid the spare key under the geranium.",  # No fact holds this, so it takes a search.
    50: "I work as a baker.",
    110: "I moved to Lisbon last week.",
    199: "Where do I live, what is my dog called, and where is my spare key?",
}
PASTIMES = ["walked by the water", "read on the balcony", "mended a chair", "weeded the beds"]
FACTS = {
    "city": r"I (?:live in|moved to) (\w+)",
    "dog": r"My dog is called (\w+)",
    "job": r"I work as a (\w+)",
}


def person(turn: int) -> str:
    pastime = PASTIMES[turn % len(PASTIMES)]
    return NEWS.get(turn, f"Today I {pastime} for {turn + 10} minutes. It did me good.")


def scripted(request: turnstate.Request) -> dict[str, Any]:
    """Stands in for a model. It keeps nothing between calls."""
    texts = [message["content"] for message in request.body["messages"]]
    if request.purpose == "facts":
        found = [(name, m) for name, words in FACTS.items() for m in re.finditer(words, texts[-1])]
        facts = [{"quote": m[0], "name": name, "value": m[1]} for name, m in found]
        answer = json.dumps({"facts": facts})
    elif request.purpose == "summary":
        said = re.findall(r"^#(\d+) user: (?:Today )?I ([^.]+)", texts[-1], re.MULTILINE)
        answer = "\n".join(f"- The user {words} [#{number}]" for number, words in said[:2])
    elif any("Where do I live" in text for text in texts):
        known = dict(re.findall(r"\b(city|dog): (\w+)", "\n".join(texts)))
        answer = f"In {known.get('city', 'a place I forget')}, with {known.get('dog', 'a dog')}."
        if hidden := re.search(r"spare key (under the \w+)", "\n".join(texts)):
            answer += f" The key is {hidden[1]}."
    else:
        answer = "That sounds like time well spent. The wind has been in the west here all day."
    message = {"role": "assistant", "content": answer}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


def endpoint(base_url: str) -> Model:
    from openai import OpenAI

    client = OpenAI(base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY", "unused"))
    return lambda request: client.chat.completions.create(**request.body)


def sitting(path: Path, number: int, model: Model, name: str) -> str:
    """A new conversation, with only the file from those before. It returns the last reply."""
    with turnstate.open(path) as store:
        chat = store.session(f"evening-{number + 1}", RECIPE, subject=SUBJECT)
        chat.instruct(CHARACTER)
        reports = []
        for turn in range(number * TURNS, (number + 1) * TURNS):
            chat.user(person(turn))
            request = chat.request("openai-chat", model=name, params=PARAMS)
            reply = chat.record(request, model(request))
            reports.append(request.report)
            chat.maintain(model)  # The person already has the reply.
        facts = ", ".join(f"{fact.name}: {fact.text}" for fact in store.facts(SUBJECT))
    print(
        f"Sitting {number + 1}: at most {max(r.tokens for r in reports):,} tokens, "
        f"at least {min(r.definition_share for r in reports):.0%} of them the character; {facts}"
    )
    return reply.text


def run(path: Path, model: Model, name: str) -> str:
    """Returns the answer to the person's last question."""
    replies = [sitting(path, number, model, name) for number in range(SITTINGS)]
    print(f"\n> {person(SITTINGS * TURNS - 1)}\n  {replies[-1]}")
    return replies[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", help="the model's name there")
    options = parser.parse_args()
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    model = endpoint(options.base_url) if options.base_url else scripted
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder) / "companion.db", model, options.model or "scripted")


if __name__ == "__main__":
    main()
