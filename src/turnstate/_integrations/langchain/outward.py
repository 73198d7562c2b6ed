"""From an assembled request to the LangChain messages that make a model send it."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.messages.tool import default_tool_parser
from langchain_core.tools import BaseTool

from ..._formats.media import kind_of
from ..._formats.parts import Media, Message, Part, Text
from ..._formats.paths import get
from ..translation import ANTHROPIC, CHAT, GEMINI, RESPONSES
from ..translation.exchange import ModelCall
from ..translation.model_input import Block, present, text_block
from ..translation.replies import Piece, pieces_of
from .inward import SIGNATURES

_STANDARD_TRACES = ("server_tool_call", "server_tool_result")


def with_view(request: ModelRequest[Any], exchange: ModelCall) -> ModelRequest[Any]:
    messages = [_message(message) for message in exchange.view]
    system = messages[0] if isinstance(messages[0], SystemMessage) else None
    tools = request.tools
    if exchange.marks_tools and tools:
        tools = [*tools[:-1], _marked(tools[-1])]
    key = present(prompt_cache_key=exchange.body.get("prompt_cache_key"))
    return request.override(
        system_message=system,
        messages=messages[1:] if system else messages,
        tools=tools,
        model_settings=request.model_settings | key,
    )


def _marked(tool: BaseTool | Block) -> BaseTool | Block:
    mark = {"cache_control": {"type": "ephemeral"}}
    if isinstance(tool, dict):
        return mark | tool
    return tool.model_copy(update={"extras": mark | (tool.extras or {})})


def _message(message: Message) -> AnyMessage:
    item = message.items[0]
    if message.role == "assistant":
        return _reply(message)
    if message.role == "tool":
        return _result(message)
    if message.role == "system":
        return SystemMessage(item.get("content") or message.text)
    if "role" not in item:  # A Responses item of its own, such as an approval.
        return HumanMessage([item])
    if isinstance(item.get("content"), str):
        return HumanMessage(item["content"], name=item.get("name"))
    return HumanMessage([_block(message, part) for part in message.parts], name=item.get("name"))


def _block(message: Message, part: Part) -> Block:
    """The providers' packages take their own blocks as they are, cache marks included."""
    block: Block = get(message.items, part.block if isinstance(part, Text) else part.at)
    if isinstance(part, Text) and message.format == GEMINI:
        return text_block(part.text)
    if isinstance(part, Media) and (message.format == GEMINI or block["type"] == "file"):
        kind = kind_of(part.mime) if part.kind == "document" else part.kind
        return present(
            type="file" if kind == "document" or part.file_id else kind,
            base64=part.data,
            url=part.url,
            file_id=part.file_id,
            mime_type=part.mime,
            filename=part.name,
            prompt_cache_breakpoint=block.get("prompt_cache_breakpoint"),
        )
    return block


def _result(message: Message) -> ToolMessage:
    result, item = message.result, message.items[0]
    content: Any
    if message.format == ANTHROPIC:
        content = [{"content": "", **item["content"][0]}]
    elif message.format == GEMINI:
        media = [_block(message, part) for part in result.parts if isinstance(part, Media)]
        content = [message.text, *media] if media else message.text
    elif item.get("type") == "custom_tool_call_output":
        content = [{"type": item["type"], "output": item["output"]}]
    else:
        content = get(message.items, result.content_at)
    return ToolMessage(content, tool_call_id=result.call_id or result.name)


def _reply(message: Message) -> AIMessage:
    pieces = pieces_of(message)
    calls = [piece for piece in pieces if piece.kind == "call"]
    functions = [
        {"id": call.call_id or call.name, "function": {"name": call.name, "arguments": call.text}}
        for call in calls
    ]
    valid, invalid = default_tool_parser(functions)
    fields = _FIELDS[message.format](message, pieces)
    return AIMessage(**fields, tool_calls=valid, invalid_tool_calls=invalid)


def _chat(message: Message, pieces: list[Piece]) -> Block:
    fields: Block = {"content": message.text, "name": message.items[0].get("name")}
    for thought in (piece for piece in pieces if piece.kind == "thought"):
        fields |= thought.rest or {"additional_kwargs": {thought.id: thought.text}}
    if isinstance(blocks := fields["content"], list):
        text = [text_block(message.text)] if message.text else []
        fields["content"] = [*blocks, *text] if blocks else message.text
    return fields


def _responses(message: Message, pieces: list[Piece]) -> Block:
    content = []
    for item in message.items:
        if item.get("type", "message") == "message":
            texts = item["content"]
            for text in [{"text": texts}] if isinstance(texts, str) else texts:
                about = present(id=item.get("id"), phase=item.get("phase"))
                content.append(text_block(text.get("text") or text.get("refusal") or "") | about)
        else:
            content.append(item)
    return {"content": content, "response_metadata": {"model_provider": "openai"}}


def _anthropic(message: Message, pieces: list[Piece]) -> Block:
    content, about = message.items[0]["content"], {"model_provider": "anthropic"}
    if any(piece.rest.get("type") in _STANDARD_TRACES for piece in pieces):
        # These are converted only if the whole message says that it is in standard blocks.
        about["output_version"] = "v1"
        content = [
            block if block["type"] in _STANDARD_TRACES else {"type": "non_standard", "value": block}
            for block in content
        ]
    return {"content": content, "response_metadata": about}


def _gemini(message: Message, pieces: list[Piece]) -> Block:
    content, signatures = [], {}
    for piece in pieces:
        seal = present(signature=piece.signature)
        if piece.kind == "text":
            content.append(text_block(piece.text) | ({"extras": seal} if seal else {}))
        elif piece.kind == "thought":
            content.append({"type": "thinking", "thinking": piece.text, **seal})
        elif piece.kind == "other":
            content.append(piece.rest)
        elif piece.signature:
            signatures[piece.call_id or piece.name] = piece.signature
    return {
        "content": content,
        "additional_kwargs": {SIGNATURES: signatures},
        "response_metadata": {"model_provider": "google_genai"},
    }


_FIELDS = {CHAT: _chat, RESPONSES: _responses, ANTHROPIC: _anthropic, GEMINI: _gemini}
