"""Stands in for a model. It knows only what each request tells it."""

import re

import turnstate
from turnstate import testing


def line(request: turnstate.Request) -> str | testing.Say:
    text, messages = testing.text_of(request), request.body["messages"]
    if request.purpose == "summary":
        asked = re.findall(r"^#(\d+) user: ([^?\n]+)\?", text, re.MULTILINE)
        said = re.findall(r"^#(\d+) user: ([^.?\n]+)", text, re.MULTILINE)
        verb = "asked" if asked else "said"
        return "\n".join(f"- The user {verb}: {words} [#{n}]" for n, words in (asked or said)[:3])
    # What follows the last plain reply is this turn.
    replies = [n for n, m in enumerate(messages) if m["role"] == "assistant" and m.get("content")]
    turn = "\n".join(m.get("content") or "" for m in messages[max(replies, default=0) + 1 :])
    order, id_number = re.search(r"[Oo]rder (\d+)", text), re.search(r"\[ZA_ID_\w+\]", turn)
    if status := re.search(r'"status": "([^"]+)', turn):
        return f"Your order is {status[1]}."
    if '"verified": false' in turn or '"error"' in turn:
        return "That order number and ID number do not match."
    if '"verified": true' in turn or ("verified: true" in text and "where" in turn.lower()):
        return testing.Say(calls=[("track", {})])
    if order and id_number:
        return testing.Say(calls=[("verify", {"order": order[1], "id_number": id_number[0]})])
    if "verified: true" in text:
        return "I have noted that for the delivery team."
    return "Please give me your order number and your ID number."


def scripted(request: turnstate.Request) -> object:
    return testing.ScriptedModel(line)(request)
