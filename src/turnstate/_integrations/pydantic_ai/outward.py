"""From an assembled request to the pydantic-ai messages and settings that make a model send it."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any, cast

from pydantic_ai.messages import (
    AudioUrl,
    BinaryContent,
    CachePoint,
    DocumentUrl,
    ImageUrl,
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UploadedFile,
    UserContent,
    UserPromptPart,
    VideoUrl,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from ..._base.errors import CannotCarry
from ..._formats.parts import Media, Message, Opaque, Part, Text
from ..._formats.paths import get
from ..translation import ANTHROPIC, GEMINI, RESPONSES
from ..translation.exchange import ModelCall
from ..translation.model_input import present
from ..translation.replies import Piece, pieces_of
from .inward import WIRE_DETAILS, Inward
from .opaque_parts import is_packed, unpack

Arguments = tuple[list[ModelMessage], ModelSettings | None, ModelRequestParameters]
"""Those of `Model.request`."""

_MARKS = {"cache_control", "prompt_cache_breakpoint"}
_URLS = {"image": ImageUrl, "audio": AudioUrl, "video": VideoUrl, "document": DocumentUrl}


def with_view(
    exchange: ModelCall,
    source: Inward,
    settings: ModelSettings | None,
    parameters: ModelRequestParameters,
) -> Arguments:
    head = list(takewhile(lambda message: message.role == "system", exchange.view))
    marks = present(openai_prompt_cache_key=exchange.body.get("prompt_cache_key"))
    if any(map(_is_marked, head)):
        maker = "anthropic" if source.format == ANTHROPIC else "openai"
        marks[f"{maker}_cache_instructions"] = True
    if exchange.marks_tools:
        marks["anthropic_cache_tool_definitions"] = True
    # As instructions, the head would get pydantic-ai's note a second time: see `prepare_messages`.
    # Only Responses sends them in another place than a system prompt.
    if source.format != RESPONSES:
        head = []
    parameters = replace(parameters, instruction_parts=[InstructionPart(m.text) for m in head])
    if source.output_prompted:  # That prompt is among the logged instructions already.
        parameters = replace(parameters, prompted_output_template=False)
    messages = list(_Outward(source).messages(exchange.view[len(head) :]))
    return messages, cast(ModelSettings, marks | dict(settings or {})), parameters


def _is_marked(message: Message) -> bool:
    parts = (*message.parts, *message.content)
    places = (part.block if isinstance(part, Text) else part.at for part in parts)
    blocks = (get(message.items, place) for place in places if place)
    return any(isinstance(block, dict) and block.keys() & _MARKS for block in blocks)


class _Outward:
    def __init__(self, source: Inward) -> None:
        self._source = source
        self._tools: dict[str | None, str] = {}

    def messages(self, view: list[Message]) -> Iterator[ModelMessage]:
        for _, run in groupby(self._parts(view), lambda part: isinstance(part, ModelResponse)):
            parts: list[Any] = list(run)
            yield from parts if isinstance(parts[0], ModelResponse) else [ModelRequest(parts)]

    def _parts(self, view: list[Message]) -> Iterator[ModelResponse | ModelRequestPart]:
        for message in view:
            if message.role == "assistant":
                yield self._reply(message)
            elif message.role == "system":
                yield SystemPromptPart(message.text)
            elif message.role == "tool":
                yield self._result(message)
            else:
                yield self._user(message)
            # With nothing before it, a cache point marks the message before.
            if message.role != "system" and _is_marked(message):
                yield UserPromptPart([CachePoint()])

    def _user(self, message: Message) -> ModelRequestPart:
        match message.parts:
            case [Text(text=text)]:
                return UserPromptPart(text)
            case [Opaque(block=block)] if is_packed(block):
                return cast(ModelRequestPart, unpack(block, in_reply=False))
        return UserPromptPart([self._content(part) for part in message.parts])

    def _result(self, message: Message) -> ToolReturnPart:
        result, text = message.result, message.text
        if typed := self._source.typed_results.get((result.call_id, text)):
            return typed
        content: Any = get(message.items, result.content_at) if message.format == GEMINI else text
        if files := [self._content(part) for part in result.parts if not isinstance(part, Text)]:
            content = [content, *files] if content else files
        name = result.name or self._tools[result.call_id]
        failed = result.error and message.format == ANTHROPIC  # Elsewhere the text says so.
        return ToolReturnPart(
            name, content, result.call_id or name, outcome="failed" if failed else "success"
        )

    def _content(self, part: Part) -> UserContent:
        if isinstance(part, Text):
            return part.text
        if not isinstance(part, Media):
            name = part.name if isinstance(part, Opaque) else type(part).__name__
            raise CannotCarry(f"the log holds a {name!r:.60} block, which pydantic-ai cannot send")
        if original := self._source.files.get(part.data or part.url or part.file_id):
            return original
        if part.data is not None:
            mime = part.mime or "application/octet-stream"
            return BinaryContent(base64.b64decode(part.data), media_type=mime)
        if part.url is not None:
            return cast(UserContent, _URLS[part.kind](part.url, media_type=part.mime))
        owner: Any = self._source.model.system
        return UploadedFile(part.file_id or "", owner, media_type=part.mime)

    def _reply(self, message: Message) -> ModelResponse:
        self._tools |= {call.id: call.name for call in message.calls}
        # A trace that was logged from the wire, and not by this adapter, has no part to become.
        pieces = [p for p in pieces_of(message) if p.kind != "other" or is_packed(p.rest)]
        model = self._source.model
        parts = [self._part(piece, message.format) for piece in pieces]
        return ModelResponse(parts, model_name=model.model_name, provider_name=model.system)

    def _part(self, piece: Piece, format: str) -> ModelResponsePart:
        if piece.kind == "other":
            return cast(ModelResponsePart, unpack(piece.rest, in_reply=True))
        details = present(**{key: piece.rest.get(key) for key in WIRE_DETAILS.get(format, ())})
        if format == GEMINI:
            details |= present(thought_signature=piece.signature)
        if raw := piece.rest.get("content"):
            details["raw_content"] = [block["text"] for block in raw]
        origin: dict[str, Any] = {
            "id": piece.id,
            "provider_name": piece.rest.get("provider_name", self._source.model.system),
            "provider_details": piece.rest.get("provider_details", details or None),
        }
        if piece.kind == "text":
            return TextPart(piece.text, **origin)
        if piece.kind == "thought":
            signature = None if format == GEMINI else piece.signature
            return ThinkingPart(piece.text, signature=signature, **origin)
        original = self._source.calls.get(piece.call_id)
        if original is None or original.tool_name != piece.name:
            return ToolCallPart(piece.name, piece.text, piece.call_id or piece.name, **origin)
        # The original knows its kind, and how its provider was told to make it.
        kept = (original.provider_details or {}) | details
        origin["provider_details"] = kept or None
        return replace(original, args=piece.text, **origin)
