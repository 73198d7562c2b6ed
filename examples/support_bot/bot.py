"""The handler. Each call starts from the store alone, so any process can take any message."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pydantic import BaseModel

import turnstate

from . import shop

Model = Callable[[turnstate.Request], Any]

VERSION = 2
INSTRUCTIONS = """\
You answer a furniture shop's customers about deliveries, in one or two sentences.
Before you discuss an order, ask for its number and the customer's ID number, and call verify.
A placeholder in square brackets stands for a private value: pass it to tools as it is.
Call track for news from the courier. Never promise a refund."""
OFF_TOPIC = "I can only help with deliveries."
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
    _tool("track", "Asks the courier where a verified order is.", "order"),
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


def says_something(reply: turnstate.Reply) -> str | None:
    return None if reply.calls or reply.text.strip() else "it is empty"


def run_tool(chat: turnstate.Chat, call: turnstate.Call) -> dict[str, Any]:
    try:
        given = chat.unmask(call.arguments)
    except (turnstate.InvalidInput, turnstate.NotFound) as error:  # The model's mistake.
        return {"error": str(error)}
    case, order = chat.state(Case), str(given.get("order"))
    if call.name == "verify":
        verified = shop.is_owner(order, str(given.get("id_number")))
        case.set({"order": order if verified else None, "verified": verified})
        return {"order": order, "verified": verified}
    if call.name == "track":
        if case.get() != Case(order=order, verified=True):
            return {"error": "verify the customer first, for this order"}
        return {"order": order, "status": shop.ORDERS[order].courier_says}
    return {"error": "there is no such tool"}


def for_customer(chat: turnstate.Chat, text: str) -> str:
    """The log and the model have only placeholders. The customer sees what they typed."""
    unmasker = chat.unmasker()
    text = unmasker.feed(text) + unmasker.end()
    # Any that is left has expired from the vault, or the model made it up.
    return re.sub(r"\[[A-Z_]+_[a-z]{6}\]", "(not kept)", text)


@dataclass(frozen=True)
class Bot:
    store: turnstate.Store
    call: Model
    model: str

    def start(self, visitor: str) -> turnstate.Chat:
        """A new conversation. The visitor's earlier ones stay in the store until they expire."""
        chat = self.store.session(f"chat-{secrets.token_hex(6)}", RECIPE, subject=visitor)
        chat.instruct(INSTRUCTIONS, version=VERSION)
        return chat

    def _latest(self, visitor: str) -> turnstate.Chat | None:
        sessions = self.store.sessions(subject=visitor)
        return self.store.session(sessions[-1].id, RECIPE) if sessions else None

    def history(self, visitor: str) -> list[dict[str, str]]:
        if (chat := self._latest(visitor)) is None:
            return []
        said = (event for event in chat.timeline() if event.text.strip())
        return [{"who": event.kind, "text": for_customer(chat, event.text)} for event in said]

    def answer(self, visitor: str, text: str, key: str | None = None) -> str:
        """A message that is sent again with the same `key` is logged and answered only once."""
        chat = self._latest(visitor) or self.start(visitor)
        chat.instruct(INSTRUCTIONS, version=VERSION)  # Writes nothing unless they changed.
        chat.state(Case, protected=["order", "verified"])
        said = chat.user(text, key=key)
        if chat.describe() is None:
            chat.describe(title=said.text[:60])  # `store.sessions` lists it.
        return for_customer(chat, (chat.reply_to(said) or self._reply(chat, said)).text)

    def _reply(self, chat: turnstate.Chat, said: turnstate.Event) -> turnstate.Reply:
        if any(event.data.get("event") == said.seq for event in chat.events(after=said)):
            return chat.assistant(OFF_TOPIC)  # `screen` flagged it.
        for _ in range(MOST_CALLS):
            reply = chat.respond(
                self.call,
                "openai-chat",
                model=self.model,
                tools=TOOLS,
                params={"max_completion_tokens": 120},
                guards=[says_something],
                fallback=GAVE_UP,
            )
            if not reply.calls:
                return reply
            for call in reply.calls:
                chat.tool_result(call.id, run_tool(chat, call))
        return chat.assistant(GAVE_UP)

    def tidy(self, visitor: str) -> None:
        """For after the reply has gone out, so that nobody waits for a summary."""
        if chat := self._latest(visitor):
            chat.maintain(self.call)
