"""From LangChain's messages to the log's."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
    is_data_content_block,
)

from ..._base.data import plain
from ..._base.errors import InvalidInput
from ..._events.kinds import Usage
from ..._formats.media import kind_of
from ..._formats.parts import Media, Message, Outcome
from ..translation import ANTHROPIC, CHAT, GEMINI, RESPONSES, model_input
from ..translation.model_input import Block, present
from ..translation.replies import Piece, reply

SIGNATURES = "__gemini_function_call_thought_signatures__"
"""Where Google's package keeps the signatures of a reply's calls, by their ids."""

_FORMATS = {"anthropic": ANTHROPIC, "google_genai": GEMINI}
_CALLS = ("tool_use", "function_call", "tool_call", "invalid_tool_call", "tool_call_chunk")
_CALL_FIELDS = ("caller", "toolset_name", "namespace", "async")
_STREAM_FIELDS = ("index", "partial_json")
_REASONING = re.compile("reasoning|thought|thinking")
_WRITTEN = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


def history(format: str, messages: Iterable[BaseMessage]) -> list[Message]:
    return [_message(format, message) for message in messages]


def outcome(message: AIMessage) -> Outcome:
    usage = None
    if counts := message.usage_metadata:
        details: dict[str, Any] = dict(counts.get("input_token_details") or {})
        whole, *by_lifetime = (details.get(key) or 0 for key in _WRITTEN)
        usage = Usage(
            input=counts["input_tokens"] or None,  # Nought is what a silent stream adds up to.
            output=counts["output_tokens"],
            cache_read=details.get("cache_read"),
            cache_write=whole or sum(by_lifetime) or None,
        )
    about = message.response_metadata
    finish = about.get("stop_reason") or about.get("finish_reason")
    return Outcome(message=_reply(message), usage=usage, finish=finish and str(finish))


def format_of(message: AIMessage) -> str:
    """The format that a reply came in, which need not be that of the next request."""
    about = message.response_metadata
    if str(about.get("id")).startswith("resp_") or about.get("object") == "response":
        return RESPONSES
    return _FORMATS.get(about.get("model_provider", ""), CHAT)


def _message(format: str, message: BaseMessage) -> Message:
    if isinstance(message, ChatMessage) and message.role in ("system", "user", "assistant"):
        (message,) = convert_to_messages([{"role": message.role, "content": message.content}])
    if isinstance(message, AIMessage):
        return _reply(message)
    if isinstance(message, SystemMessage):
        texts = [block["text"] for block in _blocks(message) if block.get("type") == "text"]
        return model_input.system(format, "\n\n".join(texts))
    content: str | list[Block]
    if isinstance(message.content, str):
        content = message.content
    else:
        content = [_given_block(format, block) for block in _blocks(message)]
    if isinstance(message, HumanMessage):
        return model_input.user(format, content, message.name)
    if isinstance(message, ToolMessage):
        return model_input.result(format, message.tool_call_id, content, message.status == "error")
    raise InvalidInput(
        f"the history holds a {type(message).__name__}; only system, human, AI and tool messages "
        "can be logged"
    )


def _blocks(message: BaseMessage) -> list[Block]:
    content = [message.content] if isinstance(message.content, str) else message.content
    return [model_input.text_block(b) if isinstance(b, str) else b for b in content if b]


def _given_block(format: str, block: Block) -> Block:
    kind = block.get("type")
    if kind == "non_standard":
        return dict(block["value"])
    if kind in ("text", "text-plain") and "text" in block:
        return model_input.text_block(block["text"])
    if kind == "custom_tool_call_output":
        return model_input.text_block(block["output"])
    if kind == "image_url" and isinstance(image := block["image_url"], dict):
        if format == RESPONSES:
            return model_input.media_block(
                format, Media("image", url=image["url"]), image.get("detail")
            )
    elif kind == "media" or is_data_content_block(block):
        extras = block | block.get("extras", {}) | block.get("metadata", {})
        mime = block.get("mime_type")
        media = Media(
            "image" if kind == "image" else kind_of(mime),
            mime,
            data=plain(block.get("base64") or block.get("data")),
            url=block.get("url") or block.get("file_uri"),
            file_id=block.get("id" if block.get("source_type") == "id" else "file_id"),
            name=extras.get("filename"),
        )
        return model_input.media_block(format, media, extras.get("detail"))
    return {key: value for key, value in block.items() if key != "cache_control"}


def _reply(message: AIMessage) -> Message:
    format = format_of(message)
    pieces = list(_pieces(format, message))
    if format == CHAT:
        unknown = [piece.rest for piece in pieces if piece.kind == "other"]
        pieces = [*_chat_thought(message, unknown), *(p for p in pieces if p.kind != "other")]
    return reply(format, pieces, message.name)


def _pieces(format: str, message: AIMessage) -> Iterator[Piece]:
    """The content may be in its provider's blocks, or in LangChain's standard ones."""
    calls: dict[str | None, Any] = {call["id"]: call for call in message.tool_calls}
    calls |= {call["id"]: call for call in message.invalid_tool_calls}
    signatures = message.additional_kwargs.get(SIGNATURES, {})
    for block in _output_items(message) if format == RESPONSES else _blocks(message):
        block = block["value"] if block.get("type") == "non_standard" else block
        call = calls.pop(block.get("call_id") or block.get("id"), None)
        if block.get("type") not in _CALLS:
            yield _piece(format, block)
        elif call:
            yield _call(call, block, signatures)
    if not message.content and (refusal := message.additional_kwargs.get("refusal")):
        yield Piece("text", refusal)
    yield from (_call(call, {}, signatures) for call in calls.values())


def _output_items(message: AIMessage) -> list[Block]:
    """With `output_version="v0"`, reasoning and item ids are kept beside the content."""
    blocks, beside = _blocks(message), message.additional_kwargs
    if (message.id or "").startswith("msg_"):
        blocks = [{"id": message.id} | block for block in blocks]
    calls = [
        {"type": "function_call", "call_id": call_id, "id": id}
        for call_id, id in beside.get("__openai_function_call_ids__", {}).items()
    ]
    reasoning = [beside["reasoning"]] if isinstance(beside.get("reasoning"), dict) else []
    return [*reasoning, *beside.get("tool_outputs", ()), *blocks, *calls]


def _piece(format: str, block: Block) -> Piece:
    kind, fields = block.get("type"), block | block.get("extras", {})
    signature = fields.get("signature") or fields.get("encrypted_content")
    if kind in ("text", "refusal"):
        rest = present(phase=fields.get("phase"))
        return Piece("text", block.get(kind) or "", block.get("id"), signature, rest=rest)
    if kind in ("thinking", "reasoning") and format != CHAT and "summary" not in block:
        return Piece("thought", block.get(kind) or "", block.get("id"), signature)
    whole = {key: value for key, value in block.items() if key not in _STREAM_FIELDS}
    if block.get("partial_json"):  # A server tool's input, as it was streamed.
        whole["input"] = json.loads(block["partial_json"])
    if "summary" in block:
        whole["summary"] = [{"type": s["type"], "text": s["text"]} for s in block["summary"]]
    return Piece("other", rest=whole)


def _call(call: dict[str, Any], block: Block, signatures: dict[str, str]) -> Piece:
    fields, arguments = block | block.get("extras", {}), call["args"]
    if isinstance(arguments, dict):
        arguments = fields.get("arguments") or json.dumps(plain(arguments), ensure_ascii=False)
    return Piece(
        "call",
        arguments or "",
        id=block.get("id") if "call_id" in block else fields.get("item_id"),
        signature=signatures.get(call["id"]) or fields.get("signature"),
        call_id=call["id"],
        name=call["name"] or "unknown",
        rest=present(**{key: fields.get(key) for key in _CALL_FIELDS}),
    )


def _chat_thought(message: AIMessage, blocks: list[Block]) -> Iterator[Piece]:
    """Any other provider's reasoning, kept as its package spelled it."""
    extra = {k: v for k, v in message.additional_kwargs.items() if v and _REASONING.search(k)}
    if not blocks and extra.keys() == {"reasoning_content"}:
        yield Piece("thought", extra["reasoning_content"], "reasoning_content")
    elif blocks or extra:
        text = "\n".join(str(block.get("reasoning", "")) for block in message.content_blocks)
        about = message.response_metadata
        origin = {key: about[key] for key in ("model_provider", "output_version") if key in about}
        kept = {"content": blocks, "additional_kwargs": extra, "response_metadata": origin}
        yield Piece("thought", text.strip(), rest=kept)
