"""Stands in for a model. It knows only what each request tells it."""

import json
import re

import turnstate
from turnstate import testing

# An ID number with a slip in it fails its checksum, and so arrives unmasked.
ID_NUMBER = re.compile(r"\[ZA_ID_\w+\]|\b\d{6} ?\d{3,5} ?\d{2,4}\b")
ORDER = re.compile(r"(?i)(?:\border (?:number )?#?(?=\w*\d)|(?<!not )\b(?=\d\w{2,5}\b))(\w+)")


def line(request: turnstate.Request) -> str | testing.Say:
    text, messages = testing.text_of(request), request.body["messages"]
    if request.purpose == "summary":
        asked = re.findall(r"^#(\d+) user: ([^?\n]+)\?", text, re.MULTILINE)
        said = re.findall(r"^#(\d+) user: ([^.?\n]+)", text, re.MULTILINE)
        verb = "asked" if asked else "said"
        return "\n".join(f"- The user {verb}: {words} [#{n}]" for n, words in (asked or said)[:3])
    # turnstate's own notes, such as the summary and the state, come between tags.
    turns = [m for m in messages if not re.match(r"<\w+ about=", m.get("content") or "")]
    if turns[-1]["role"] == "tool":
        return after_tool(json.loads(turns[-1]["content"]))
    typed = [m["content"] for m in turns if m["role"] == "user"] or [""]
    verified = re.findall(r'^order: "(\w+)"\nverified: true', text, re.MULTILINE)
    named = [ORDER.findall(ID_NUMBER.sub("", words)) for words in typed]
    order = next((found[-1] for found in reversed([verified, *named]) if found), None)
    id_numbers = ID_NUMBER.findall("\n".join(typed))
    if order in verified:
        if named[-1] or re.search(r"(?i)\b(where|when|status)\b", typed[-1]):
            return testing.Say(calls=[("track", {"order": order})])
        return "I have noted that for the delivery team."
    if order and id_numbers:
        return testing.Say(calls=[("verify", {"order": order, "id_number": id_numbers[-1]})])
    if order:
        return f"Please give me the ID number that goes with order {order}."
    return f"Please give me your order number{'' if id_numbers else ' and your ID number'}."


def after_tool(result: dict[str, object]) -> str | testing.Say:
    if "status" in result:
        return f"Order {result['order']} is {result['status']}."
    if result.get("verified"):
        return testing.Say(calls=[("track", {"order": result["order"]})])
    if "order" in result:
        return f"Order {result['order']} and that ID number do not match. Please correct either."
    return "Please give me your order number and your ID number again."


def scripted(request: turnstate.Request) -> object:
    return testing.ScriptedModel(line)(request)
