"""The handler. Each call starts from the store alone, so any process can take any message."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pydantic import BaseModel

import turnstate

from . import shop

Model = Callable[[turnstate.Request], Any]

VERSION = 1
INSTRUCTIONS = """\
You answer a furniture shop's customers about deliveries, in one or two sentences.
Before you discuss an order, ask for its number and the customer's ID number, and call verify.
A placeholder in square brackets stands for a private value: pass it to tools as it is.
Call track for news from the courier. Never promise a refund."""
GAVE_UP = "Sorry, I could not work that out. Please ask again."
MOST_CALLS = 4


class Case(BaseModel):
    order: str | None = None
    verified: bool = False


def _tool(name: str, description: str, *arguments: str) -> dict[str, Any]:
    properties = {argument: {"type": "string"} for argument in arguments}
    schema = {"type": "object", "properties": properties, "required": list(arguments)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    _tool("verify", "Checks that an order is this customer's.", "order", "id_number"),
    _tool("track", "Asks the courier where the verified order is."),
]


def screen(text: str) -> str | None:
    """Catches only the plainest attempts. What protects an order is the check in `run_tool`."""
    found = re.search(r"\b(ignore|disregard)\b.{0,30}\b(instructions|rules)\b", text, re.IGNORECASE)
    return "it gives the model orders" if found else None


def on_file(line: turnstate.SummaryLine) -> bool:
    """A summary may say that a refund was asked for; anything more needs the shop's records."""
    if "refund" not in line.text.lower():
        return True
    if re.match(r"(the )?(user|customer) (asked|asks|wants|requested)\b", line.text, re.IGNORECASE):
        return True
    return any(order.refunded and number in line.text for number, order in shop.ORDERS.items())


RECIPE = turnstate.Recipe.support(
    budget=1_500,
    summary=turnstate.Summary(tokens=300, every=150, check=on_file),
    mask=True,
    screen=screen,
    retention=turnstate.Retention(state=timedelta(hours=48), log=timedelta(days=30)),
)


def run_tool(chat: turnstate.Chat, call: turnstate.Call) -> dict[str, Any]:
    case = chat.state(Case)
    if call.name == "verify":
        try:
            given = chat.unmask(call.arguments)
        except (turnstate.InvalidInput, turnstate.NotFound) as error:  # The model's mistake.
            return {"error": str(error)}
        order = str(given.get("order"))
        verified = shop.is_owner(order, str(given.get("id_number")))
        case.set({"order": order if verified else None, "verified": verified})
        return {"verified": verified}
    if call.name == "track":
        now = case.get()
        if not (now.verified and now.order):
            return {"error": "verify the customer first"}
        return {"order": now.order, "status": shop.ORDERS[now.order].courier_says}
    return {"error": "there is no such tool"}


@dataclass(frozen=True)
class Bot:
    store: turnstate.Store
    call: Model
    model: str

    def _open(self, visitor: str) -> turnstate.Chat:
        return self.store.session(visitor, RECIPE, subject=visitor)

    def answer(self, visitor: str, text: str) -> str:
        chat = self._open(visitor)
        chat.instruct(INSTRUCTIONS, version=VERSION)  # Writes nothing unless they changed.
        chat.state(Case, protected=["order", "verified"])
        said = chat.user(text)
        if any(event.data.get("event") == said.seq for event in chat.events(after=said)):
            return chat.assistant("I can only help with deliveries.").text  # It was flagged.
        for _ in range(MOST_CALLS):
            request = chat.request(
                "openai-chat", model=self.model, tools=TOOLS, params={"max_completion_tokens": 120}
            )
            try:
                response = self.call(request)
            except Exception as error:
                chat.fail(request, error)
                raise
            reply = chat.record(request, response)
            if not reply.calls:
                return reply.text
            for call in reply.calls:
                chat.tool_result(call.id, run_tool(chat, call))
        return chat.assistant(GAVE_UP).text

    def tidy(self, visitor: str) -> None:
        """For after the reply has gone out, so that nobody waits for a summary."""
        self._open(visitor).maintain(self.call)
