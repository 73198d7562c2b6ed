"""From pydantic-ai's messages to the log's."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelMessage,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    MultiModalContent,
    SystemPromptPart,
    TextContent,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UploadedFile,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters

from ..._events.kinds import Usage
from ..._formats.media import kind_of
from ..._formats.parts import Media, Message, Outcome
from ..translation import ANTHROPIC, CHAT, GEMINI, RESPONSES, model_input
from ..translation.model_input import Block, present
from ..translation.replies import Piece, reply
from .opaque_parts import pack

WIRE_DETAILS = {CHAT: ("extra_content",), RESPONSES: ("phase", "namespace")}
"""Those of a part's `provider_details` that are fields on the wire."""

_ERRORS = ("failed", "retried")


class Inward:
    """For one request. It notes the objects whose settings the log has no place for."""

    def __init__(self, model: Model, format: str, prepared: ModelRequestParameters) -> None:
        self.model, self.format = model, format
        self._instructions = [part.content for part in prepared.instruction_parts or ()]
        self.output_prompted = prepared.prompted_output_instructions in self._instructions
        self.files: dict[str | None, MultiModalContent] = {}
        self.calls: dict[str | None, ToolCallPart] = {}
        self.typed_results: dict[tuple[str | None, str], ToolReturnPart] = {}

    def history(self, messages: Sequence[ModelMessage]) -> list[Message]:
        logged: list[Message] = []
        for message in messages:
            if isinstance(message, ModelResponse):
                logged.append(self._reply(message))
            else:
                logged += map(self._given, message.parts)
        standing = len(list(takewhile(lambda message: message.role == "system", logged)))
        logged[standing:standing] = [
            model_input.system(self.format, text) for text in self._instructions
        ]
        return logged

    def outcome(self, response: ModelResponse, error: BaseException | None = None) -> Outcome:
        cut = error is not None or response.state != "complete"
        counts = response.usage
        usage = Usage(
            input=counts.input_tokens,
            output=counts.output_tokens,
            cache_read=counts.cache_read_tokens,
            cache_write=counts.cache_write_tokens or None,
        )
        # Any call or thought in a reply that was cut off may be half written.
        text = [Piece("text", response.text or "")]
        return Outcome(
            message=reply(CHAT, text) if cut else self._reply(response),
            usage=usage if counts.input_tokens else None,
            finish=response.finish_reason,
            interrupted=cut,
            error=error,
        )

    def _given(self, part: ModelRequestPart) -> Message:
        if isinstance(part, SystemPromptPart):
            return model_input.system(self.format, part.content)
        if isinstance(part, ToolReturnPart):
            return self._result(part)
        if not isinstance(part, UserPromptPart):
            return model_input.user(self.format, [pack(part, in_reply=False)])
        if isinstance(part.content, str):
            return model_input.user(self.format, part.content)
        return model_input.user(self.format, list(self._blocks(part.content)))

    def _result(self, part: ToolReturnPart) -> Message:
        # Where a format has no flag for an error, pydantic-ai says it in the text.
        text = part.model_response_str(wrap_if_error=self.format not in (ANTHROPIC, GEMINI))
        if part.tool_kind:
            self.typed_results[part.tool_call_id, text] = part
        content = list(self._blocks([text, *part.files])) if part.files else text
        return model_input.result(self.format, part.tool_call_id, content, part.outcome in _ERRORS)

    def _blocks(self, content: Sequence[UserContent]) -> Iterator[Block]:
        for item in content:
            if isinstance(item, str | TextContent):
                if text := item if isinstance(item, str) else item.content:
                    yield model_input.text_block(text)
            elif not isinstance(item, CachePoint):  # The assembler places the marks.
                media = _media(item)
                self.files[media.data or media.url or media.file_id] = item
                detail = (item.vendor_metadata or {}).get("detail")
                yield model_input.media_block(self.format, media, detail)

    def _reply(self, response: ModelResponse) -> Message:
        self.calls |= {call.tool_call_id: call for call in response.tool_calls}
        if self.format == CHAT or self.model.accepts_stateless_artifacts(response):
            return reply(self.format, [self._piece(part) for part in response.parts])
        calls = [
            Piece("call", call.args_as_json_str(), call_id=call.tool_call_id, name=call.tool_name)
            for call in response.tool_calls
        ]
        return reply(CHAT, [Piece("text", response.text or ""), *calls])

    def _piece(self, part: ModelResponsePart) -> Piece:
        if not isinstance(part, TextPart | ThinkingPart | ToolCallPart):
            return Piece("other", rest=pack(part, in_reply=True))
        details = part.provider_details or {}
        signature = details.get("thought_signature")
        rest = present(**{key: details.get(key) for key in WIRE_DETAILS.get(self.format, ())})
        if isinstance(part, TextPart):
            return Piece("text", part.content, part.id, signature, rest=rest)
        if isinstance(part, ToolCallPart):
            arguments = part.args_as_json_str()
            return Piece(
                "call", arguments, part.id, signature, part.tool_call_id, part.tool_name, rest
            )
        if self.format == CHAT:
            rest = {"provider_name": part.provider_name, "provider_details": part.provider_details}
        elif raw := details.get("raw_content"):
            rest = {"content": [{"type": "reasoning_text", "text": text} for text in raw]}
        return Piece("thought", part.content, part.id, part.signature or signature, rest=rest)


def _media(item: MultiModalContent) -> Media:
    if isinstance(item, BinaryContent):
        return Media(kind_of(item.media_type), item.media_type, data=item.base64)
    if isinstance(item, UploadedFile):
        return Media(kind_of(item.media_type), item.media_type, file_id=item.file_id)
    try:
        mime = item.media_type
    except ValueError:  # The address has no suffix to tell it by.
        mime = None
    return Media("image" if item.kind == "image-url" else kind_of(mime), mime, url=item.url)
