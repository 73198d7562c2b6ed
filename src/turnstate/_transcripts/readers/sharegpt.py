"""ShareGPT data sets, in which each conversation is a list of `from` and `value`."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import dialogue as d
from ..runs import Run
from ..source import Reader, Source

_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "assistant", "model", "bard", "bing"), "assistant"),
    **dict.fromkeys(("observation", "tool", "function_response"), "tool"),
    "system": "system",
    "function_call": "call",
}


def _recognises(first: Sequence[Any]) -> bool:
    turns = d.first_record(first).get("conversations")
    return turns == [] or {"from", "value"} <= d.first_record([turns]).keys()


def _read(source: Source) -> Iterator[Run]:
    for name, node in d.named(source, d.records(source)):
        with d.expecting(node, "a ShareGPT conversation"):
            record, dialogue = node.value, d.Dialogue()
            id = d.given_id(record, name)
            if record["conversations"] == []:
                source.skip(f"{source.name}: the conversation {id!r:.80} has no messages")
                continue
            if record.get("system"):
                dialogue.add(d.said("system", [d.written(record["system"])]))
            waiting: list[str] = []
            for turn in node.child("conversations").children():
                with d.expecting(turn, "a ShareGPT message"):
                    message = _message(turn.value, len(dialogue.messages), waiting)
                dialogue.add(message, model=record.get("model"))
            tools = d.function_tools(d.loaded(record.get("tools") or []))
        yield dialogue.run(node, id, tools)


def _message(turn: d.Json, number: int, waiting: list[str]) -> d.Json:
    """`waiting` holds the ids of unanswered calls, which are made up because the file has none."""
    role, value = _ROLES[turn["from"].lower()], turn["value"]
    if role == "call":
        given = d.loaded(value)
        calls = [
            d.tool_call(f"call_{number}_{n}", call["name"], call.get("arguments"))
            for n, call in enumerate(given if isinstance(given, list) else [given])
        ]
        waiting[:] = [call["id"] for call in calls]
        return d.said("assistant", [], calls)
    text = "" if value is None else d.written(value)
    if role == "tool" and waiting:
        return d.tool_result(waiting.pop(0), [text])
    waiting.clear()
    # Some data sets write calls into the reply's text, so their results answer no call.
    return d.said("user" if role == "tool" else role, [text])


READER = Reader("sharegpt", "ShareGPT conversations", _recognises, _read)
