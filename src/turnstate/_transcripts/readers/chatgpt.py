"""ChatGPT's data export. Each conversation is a tree, of which the branch on screen is read."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import dialogue as d
from ..runs import Run
from ..source import Reader, Source

_TEXTS = ("user_profile", "user_instructions", "text", "result")
_NOT_SAID = ("thoughts", "reasoning_recap", "model_editable_context")


def _recognises(first: Sequence[Any]) -> bool:
    record = d.first_record(first)
    return isinstance(record.get("mapping"), dict) and bool(
        {"current_node", "create_time", "conversation_id"} & record.keys()
    )


def _read(source: Source) -> Iterator[Run]:
    for name, node in d.named(source, d.records(source)):
        with d.expecting(node, "a ChatGPT conversation"):
            record = node.value
            id = str(record.get("conversation_id") or d.given_id(record, name))
            dialogue = _dialogue(record)
        if dialogue.messages:
            yield dialogue.run(node, id, title=d.written(record.get("title") or "") or None)
        else:
            source.skip(f"{source.name}: the conversation {id!r:.80} has no messages")


def _dialogue(record: d.Json) -> d.Dialogue:
    dialogue = d.Dialogue()
    waiting = None
    for message in _shown(record):
        role, content = message["author"]["role"], message["content"]
        if content.get("content_type") in _NOT_SAID:
            continue
        texts = [*map(_part, content.get("parts") or ()), *(content.get(k) or "" for k in _TEXTS)]
        recipient = message.get("recipient") or "all"
        if role == "assistant" and recipient != "all":
            waiting = f"call_{len(dialogue.messages)}"
            arguments = {"input": "\n\n".join(filter(None, texts))}
            said = d.said(role, [], [d.tool_call(waiting, recipient.replace(".", "_"), arguments)])
        elif role == "tool" and waiting:
            said, waiting = d.tool_result(waiting, texts), None
        elif any(texts):
            if content.get("content_type") == "user_editable_context":  # Custom instructions.
                role = "system"
            # A tool also speaks unasked, as when it hands over the text of an upload.
            said, waiting = d.said("user" if role == "tool" else role, texts), None
        else:
            continue
        model = (message.get("metadata") or {}).get("model_slug")
        dialogue.add(said, message.get("create_time"), model or record.get("default_model_slug"))
    return dialogue


def _shown(record: d.Json) -> list[d.Json]:
    tree = record["mapping"]
    if not tree:
        return []
    parents = {id: entry.get("parent") for id, entry in tree.items()}
    inner = set(parents.values())
    leaf = record.get("current_node") or max(
        (id for id in reversed(tree) if id not in inner),
        key=lambda id: (tree[id].get("message") or {}).get("create_time") or 0,
    )
    return [tree[id]["message"] for id in d.branch(parents, leaf) if tree[id].get("message")]


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return d.written(part or "")
    # Speech comes with its transcript. Pictures and sound are only pointed at.
    return str(part.get("text") or f"[{part['content_type'].removesuffix('_asset_pointer')}]")


READER = Reader("chatgpt", "a ChatGPT data export", _recognises, _read)
