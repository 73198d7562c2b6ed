"""An approved refund plan survives compaction and a hand-off; then step two is carried out.

    python examples/refund_plan.py
    python examples/refund_plan.py --base-url http://localhost:8080/v1 --model NAME

With no options the model is a script that knows only what each request tells it. An endpoint needs
the `openai` package, and OPENAI_API_KEY if it asks for a key. The shop and its orders are made up.
"""

import argparse
import json
import os
import re
from collections.abc import Callable
from typing import Any

import turnstate

Json = dict[str, Any]
Model = Callable[[Json], Any]

BUDGET = 2_500
MOST_STEPS = 4
PARAMS = {"max_completion_tokens": 200}  # A small model may otherwise never stop.
STEPS = [
    "Confirm that order 1042 was charged twice.",
    "Refund 49.90 EUR on order 1042.",
    "Tell the customer when the money will arrive.",
]


def tool(name: str, description: str, *fields: str) -> Json:
    properties = {field: {"type": "string"} for field in fields}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


LEDGER = tool("read_ledger", "Read one page of the payments ledger.", "page")
REFUND = tool("refund", "Pay an amount in EUR back on an order.", "order", "amount")


def ledger(page: object) -> str:
    return "\n".join(f"page {page}, row {n}: card payment settled, no dispute" for n in range(40))


def scripted(body: Json) -> Json:
    """Stands in for a model. It keeps nothing between calls."""
    texts = [message.get("content") or "" for message in body["messages"]]
    spoken = [m for m in body["messages"] if not (m.get("content") or "").startswith("<")]
    asked = spoken[-1]["content"]
    if spoken[-1]["role"] == "tool":
        return completion(f"Done: {asked.splitlines()[0]}")
    if "Propose" in asked:
        return completion(None, "memory_plan", propose=STEPS)
    if page := re.search(r"ledger page (\d+)", asked):
        return completion(None, "read_ledger", page=page[1])
    step = re.search(r"approved by .*\n.*\n *2\. Refund (\S+) EUR on order (\d+)", "\n".join(texts))
    if step and "Your role is now: implementer" in texts[0]:
        return completion(None, "refund", order=step[2], amount=step[1])
    return completion("I see no approved plan that is mine to carry out.")


def completion(text: str | None, name: str | None = None, **arguments: object) -> Json:
    message: Json = {"role": "assistant", "content": text}
    if name:
        function = {"name": name, "arguments": json.dumps(arguments)}
        message["tool_calls"] = [{"id": "call", "type": "function", "function": function}]
    return {"choices": [{"message": message, "finish_reason": "tool_calls" if name else "stop"}]}


def endpoint(base_url: str) -> Model:
    import openai

    client = openai.OpenAI(base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY", "unused"))

    def call(body: Json) -> Any:
        try:
            return client.chat.completions.create(**body)
        except openai.APIError as error:
            raise SystemExit(f"The call to {base_url} failed: {error}") from error

    return call


class Agent:
    def __init__(self, chat: turnstate.Chat, model: Model, name: str) -> None:
        self.chat, self.model, self.name = chat, model, name
        self.refunds: list[Json] = []

    def turn(self, text: str, tools: list[Json]) -> turnstate.Request:
        """Runs the tool loop for one message, and returns its first request."""
        self.chat.user(text)
        requests = []
        for _ in range(MOST_STEPS):
            request = self.chat.request("openai-chat", model=self.name, tools=tools, params=PARAMS)
            requests.append(request)
            reply = self.chat.record(request, self.model(request.body))
            for call in reply.calls:
                self.answer(call, [tool["function"]["name"] for tool in tools])
            if not reply.calls:
                break
        print(f"> {text}\n  {' '.join(reply.text.split())[:100]}")
        return requests[0]

    def answer(self, call: turnstate.Call, offered: list[str]) -> None:
        if call.name not in offered:
            self.chat.tool_denied(call.id, why="this role has no such tool")
        elif not self.chat.run_tool(call):
            try:
                self.chat.tool_result(call.id, self.shop(call.name, call.arguments))
            except turnstate.InvalidInput as error:
                self.chat.tool_result(call.id, str(error), error=True)

    def shop(self, name: str, arguments: Json) -> str:
        if name == "read_ledger":
            return ledger(arguments.get("page"))
        self.refunds.append(arguments)
        return f"refunded {arguments.get('amount')} EUR on order {arguments.get('order')}"


def run(store: turnstate.Store, model: Model, name: str) -> list[Json]:
    """Returns the refunds that the model made."""
    chat = store.session("refund-1042", turnstate.Recipe(budget=BUDGET))
    agent = Agent(chat, model, name)
    chat.instruct("You work on refunds for a shop. Answer in one sentence.")
    chat.work.constrain("limit", "Refund at most 100 EUR.", why="shop policy")

    chat.handoff("planner", "Investigate and plan. Never move money.")
    tools = [LEDGER, *chat.tools("openai-chat")]
    agent.turn("Order 1042 was charged 49.90 EUR twice. Propose a plan of three steps.", tools)
    draft = chat.plan.draft()
    if draft is None or len(draft.steps) < len(STEPS):
        print("The model proposed no such plan, so the application proposes its own.")
    steps = draft.steps if draft and len(draft.steps) >= len(STEPS) else STEPS
    chat.plan.approve(chat.plan.propose(steps), by="the supervisor")

    for page in range(1, 7):
        agent.turn(f"Read ledger page {page}.", tools)
    chat.plan.complete(1)
    chat.plan.propose(["Apologise.", "Refund 99.80 EUR on order 1042."])  # Never approved.

    chat.rebuild(why="planning is over")
    chat.handoff("implementer", "Carry out the step of the approved plan that you are given.")
    request = agent.turn("Implement step two.", [REFUND])
    if agent.refunds:
        chat.plan.complete(2)

    rebuilds = sum(bool(e.data.get("dropped")) for e in chat.events() if e.kind == "rebuild")
    print(f"\nAfter {rebuilds} rebuilds, that took {request.report.tokens} of {BUDGET} tokens.")
    for message in request.body["messages"]:
        if (message.get("content") or "").startswith("<working-set"):
            print(message["content"])
    print(f"Refunds made: {json.dumps(agent.refunds)}")
    return agent.refunds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", help="the model's name there")
    options = parser.parse_args()
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    model = endpoint(options.base_url) if options.base_url else scripted
    with turnstate.open(":memory:") as store:
        run(store, model, options.model or "scripted")


if __name__ == "__main__":
    main()
