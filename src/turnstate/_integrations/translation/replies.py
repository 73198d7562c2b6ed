"""A reply as frameworks hold it, a flat list of pieces, to and from each provider's shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from ..._base.data import plain
from ..._formats import read
from ..._formats.parts import Message, ToolCall
from ..._formats.paths import get
from ..._formats.values import as_object
from . import ANTHROPIC, CHAT, GEMINI, RESPONSES
from .model_input import Block, present, text_block

REDACTED = "redacted_thinking"
"""The id of a thought that Anthropic sealed whole."""
_THOUGHT_FIELDS = ("reasoning_content", "reasoning")
"""The ids of thoughts that Chat Completions holds in a field of that name."""
_DETAILS = "reasoning_details"
_FOREIGN = "framework"


@dataclass(frozen=True)
class Piece:
    kind: Literal["text", "thought", "call", "other"]
    text: str = ""
    """For a call, its arguments as JSON."""
    id: str | None = None
    """The provider's id for the item, which is not the id of a call."""
    signature: str | None = None
    call_id: str | None = None
    name: str = ""
    rest: Block = field(default_factory=dict)
    """Further fields for the wire. For "other", a whole block, which has a type."""


def reply(format: str, pieces: list[Piece], name: str | None = None) -> Message:
    items = _WRITERS[format](pieces)
    if name and format == CHAT:
        items[0]["name"] = name
    return read(format, "assistant", plain(items, "the model's reply"))


def pieces_of(message: Message) -> list[Piece]:
    return list(_READERS[message.format](message))


def _besides(block: Block, *known: str) -> Block:
    return {key: value for key, value in block.items() if key not in known}


def _call(call: ToolCall, **fields: Any) -> Piece:
    return Piece("call", call.arguments, call_id=call.id, name=call.name, **fields)


# Chat Completions, which also stands in for every provider without a format of its own


def _to_chat(pieces: list[Piece]) -> list[Block]:
    text = "\n\n".join(piece.text for piece in pieces if piece.kind == "text" and piece.text)
    item: Block = {"role": "assistant", "content": text or None}
    for piece in pieces:
        if piece.kind == "call":
            function = {"name": piece.name, "arguments": piece.text}
            call = {"id": piece.call_id, "type": "function", "function": function, **piece.rest}
            item.setdefault("tool_calls", []).append(call)
        elif piece.id in _THOUGHT_FIELDS and not (piece.signature or piece.id in item):
            item[piece.id] = piece.text
        elif piece.kind != "text":
            # Here it is counted and masked as reasoning is, and goes to no other maker's model.
            own = present(text=piece.text, id=piece.id, signature=piece.signature)
            item.setdefault(_DETAILS, []).append({"type": piece.kind, **own, _FOREIGN: piece.rest})
    return [item]


def _from_chat(message: Message) -> Iterator[Piece]:
    item = message.items[0]
    yield from (Piece("thought", item[key], key) for key in _THOUGHT_FIELDS if item.get(key))
    for kept in item.get(_DETAILS) or ():
        if _FOREIGN in kept:
            fields = kept["text"], kept.get("id"), kept.get("signature")
            yield Piece(kept["type"], *fields, rest=kept[_FOREIGN])
    if message.text:
        yield Piece("text", message.text)
    for call in message.calls:
        yield _call(call, rest=_besides(get(message.items, call.at), "id", "type", "function"))


# Responses


def _to_responses(pieces: list[Piece]) -> list[Block]:
    items: list[Block] = []
    for (kind, id), group in groupby(pieces, lambda piece: (piece.kind, piece.id)):
        run = list(group)
        shared = present(id=id) | run[0].rest
        if kind == "text":
            texts = [{"type": "output_text", "text": p.text, "annotations": []} for p in run]
            items.append({"type": "message", "role": "assistant", "content": texts, **shared})
        elif kind == "thought":
            summary = [{"type": "summary_text", "text": p.text} for p in run if p.text]
            seal = present(encrypted_content=next((p.signature for p in run if p.signature), None))
            items.append({"type": "reasoning", "summary": summary, **seal, **shared})
        elif kind == "call":
            for piece in run:
                call = present(id=id, call_id=piece.call_id, name=piece.name, arguments=piece.text)
                items.append({"type": "function_call", **call, **piece.rest})
        else:
            items += [piece.rest for piece in run]
    return items


def _from_responses(message: Message) -> Iterator[Piece]:
    calls = {call.at: call for call in message.calls}
    for n, item in enumerate(message.items):
        kind, id = item.get("type", "message"), item.get("id")
        if kind == "message":
            text = read(RESPONSES, "assistant", [item]).text
            yield Piece("text", text, id, rest=present(phase=item.get("phase")))
        elif kind == "reasoning":
            first, *others = [part["text"] for part in item.get("summary") or ()] or [""]
            rest = present(content=item.get("content"))
            yield Piece("thought", first, id, item.get("encrypted_content"), rest=rest)
            yield from (Piece("thought", text, id) for text in others)
        elif kind == "function_call":
            rest = _besides(item, "type", "id", "call_id", "name", "arguments")
            yield _call(calls[n,], id=id, rest=rest)
        else:
            yield Piece("other", rest=item)


# Anthropic


def _to_anthropic(pieces: list[Piece]) -> list[Block]:
    return [{"role": "assistant", "content": [_anthropic_block(piece) for piece in pieces]}]


def _anthropic_block(piece: Piece) -> Block:
    if piece.kind == "text":
        return text_block(piece.text)
    if piece.kind == "call":
        use = {"id": piece.call_id, "name": piece.name, "input": as_object(piece.text)}
        return {"type": "tool_use", **use, **piece.rest}
    if piece.kind == "other":
        return piece.rest
    if piece.id == REDACTED:
        return {"type": REDACTED, "data": piece.signature}
    return present(type="thinking", thinking=piece.text, signature=piece.signature)


def _from_anthropic(message: Message) -> Iterator[Piece]:
    content = message.items[0]["content"]
    calls = iter(message.calls)
    for block in [text_block(content)] if isinstance(content, str) else content:
        if block["type"] == "text":
            yield Piece("text", block["text"])
        elif block["type"] == "tool_use":
            yield _call(next(calls), rest=_besides(block, "type", "id", "name", "input"))
        elif block["type"] == "thinking":
            yield Piece("thought", block["thinking"], signature=block["signature"])
        elif block["type"] == REDACTED:
            yield Piece("thought", id=REDACTED, signature=block["data"])
        else:
            yield Piece("other", rest=block)


# Gemini


def _to_gemini(pieces: list[Piece]) -> list[Block]:
    parts = [_gemini_part(piece) | present(thoughtSignature=piece.signature) for piece in pieces]
    return [{"role": "model", "parts": parts}]


def _gemini_part(piece: Piece) -> Block:
    if piece.kind == "call":
        call = present(id=piece.call_id, name=piece.name, args=as_object(piece.text))
        return {"functionCall": call}
    if piece.kind == "other":
        return {_FOREIGN: piece.rest}
    return present(text=piece.text, thought=piece.kind == "thought" or None)


def _from_gemini(message: Message) -> Iterator[Piece]:
    calls = {call.at: call for call in message.calls}
    for i, item in enumerate(message.items):
        for n, part in enumerate(item["parts"]):
            signature = part.get("thoughtSignature") or part.get("thought_signature")
            # Google's placeholder is in the URL-safe alphabet, which the frameworks do not read.
            signature = signature and signature.replace("-", "+").replace("_", "/")
            if call := calls.get((i, "parts", n)):
                yield _call(call, signature=signature)
            elif _FOREIGN in part:
                yield Piece("other", rest=part[_FOREIGN])
            elif part.get("thought"):
                yield Piece("thought", part.get("text") or "", signature=signature)
            elif part.get("text") is not None:
                yield Piece("text", part["text"], signature=signature)


_WRITERS: dict[str, Callable[[list[Piece]], list[Block]]] = {
    CHAT: _to_chat,
    RESPONSES: _to_responses,
    ANTHROPIC: _to_anthropic,
    GEMINI: _to_gemini,
}
_READERS: dict[str, Callable[[Message], Iterator[Piece]]] = {
    CHAT: _from_chat,
    RESPONSES: _from_responses,
    ANTHROPIC: _from_anthropic,
    GEMINI: _from_gemini,
}
