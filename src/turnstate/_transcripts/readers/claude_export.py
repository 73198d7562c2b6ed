"""Claude's data export. Where messages name their parents, only the current branch is read."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import dialogue as d
from ..runs import Run
from ..source import Reader, Source

_ROLES = {"human": "user", "assistant": "assistant"}


def _recognises(first: Sequence[Any]) -> bool:
    return {"chat_messages", "uuid"} <= d.first_record(first).keys()


def _read(source: Source) -> Iterator[Run]:
    for node in d.records(source):
        with d.expecting(node, "a Claude conversation"):
            record, dialogue = node.value, d.Dialogue()
            id = str(record["uuid"])
            for message in _shown(record):
                for said in _messages(message, len(dialogue.messages)):
                    dialogue.add(said, message.get("created_at"), record.get("model"))
        if dialogue.messages:
            yield dialogue.run(node, id, title=d.written(record.get("name") or "") or None)
        else:
            source.skip(f"{source.name}: the conversation {id!r:.80} has no messages")


def _shown(record: d.Json) -> list[d.Json]:
    messages: list[d.Json] = record["chat_messages"]
    if not any(message.get("parent_message_uuid") for message in messages):
        return messages
    by_id = {message["uuid"]: message for message in messages}
    parents = {id: message.get("parent_message_uuid") for id, message in by_id.items()}
    newest = max(reversed(messages), key=lambda message: message.get("created_at") or "")
    leaf = record.get("current_leaf_message_uuid") or newest["uuid"]
    return [by_id[id] for id in d.branch(parents, leaf)]


def _messages(message: d.Json, number: int) -> Iterator[d.Json]:
    """One message of the export holds a whole turn: replies, their calls and the results."""
    role = _ROLES[message["sender"]]
    texts = [_attachment(file) for file in message.get("attachments") or ()]
    texts += [f"[file: {file.get('file_name')}]" for file in message.get("files") or ()]
    calls: list[d.Json] = []
    thoughts: list[str | None] = []
    waiting: list[str] = []
    blocks = message.get("content") or [{"type": "text", "text": message.get("text")}]
    for n, block in enumerate(blocks):
        if block["type"] == "tool_use":
            waiting.append(block.get("id") or f"call_{number}_{n}")
            calls.append(d.tool_call(waiting[-1], block["name"], block.get("input")))
        elif block["type"] == "tool_result" and waiting:
            if calls:
                yield d.reasoned(d.said(role, texts, calls), thoughts)
                texts, calls, thoughts = [], [], []
            id = block.get("tool_use_id")
            answered = waiting.pop(waiting.index(id) if id in waiting else 0)
            yield d.tool_result(answered, _output(block.get("content") or []))
        elif block["type"] == "thinking":
            thoughts.append(block.get("thinking"))
        else:
            texts.append(block.get("text") or "")
    if any(texts) or calls:
        yield d.reasoned(d.said(role, texts, calls), thoughts)


def _attachment(file: d.Json) -> str:
    return f"[file: {file.get('file_name')}]\n{file.get('extracted_content') or ''}"


def _output(content: Any) -> list[str]:
    if not isinstance(content, list):
        return [d.written(content)]
    return [d.written(block.get("text", block)) for block in content]


READER = Reader("claude-export", "a Claude data export", _recognises, _read)
