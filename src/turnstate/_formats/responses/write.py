"""Writing Responses requests."""

from msgspec.structs import replace

from ..breakpoints import mark_openai
from ..media import WEB_IMAGES, address, file_name
from ..messages import read
from ..parts import Media, Message, Part, Text, ToolCall, Turn
from ..paths import put
from ..sendable import lost_with_reasoning, may_continue
from ..ties import HISTORY, pins
from ..values import blank
from ..writer import FAILED, Item, Outgoing, Writer, words
from .read import unlinked

_FORMAT = "openai-responses"
_ANSWERS = {
    "function": ("function_call_output",),
    "tool_search_call": ("function_call_output", "tool_search_output"),
}
"""The outputs that answer a kind of call, where that is not its name and "_output"."""


def _is_item(message: Message) -> bool:
    return message.format == _FORMAT and "instructions" not in message.items[0]


def _function_call(call: ToolCall, sent: Outgoing) -> Item:
    arguments = "{}" if blank(call.arguments) else call.arguments
    return {"type": "function_call", "call_id": sent.id, "name": sent.name, "arguments": arguments}


class ResponsesWriter(Writer):
    cut_off = False
    """The reply that is being written lost the reasoning that an earlier turn held."""

    def sendable(self, turn: Turn, continued: bool) -> tuple[Message, tuple[str, ...]]:
        if not (self.cut_off and may_continue(turn, _FORMAT)):
            return super().sendable(turn, continued)
        rest = read(_FORMAT, "assistant", unlinked(turn.message.items))
        message, _ = super().sendable(replace(turn, message=rest), continued)
        return message, lost_with_reasoning(turn.message, rest)

    def admit(self, turn: Turn, continued: bool = False) -> Message:
        message = super().admit(turn, continued)
        # Items are copied only to drop some; where none are left, a stub has taken them.
        lost = message.items is not turn.message.items or not message.items
        self.cut_off = lost and may_continue(turn, _FORMAT)
        return message

    def head(self, system: list[tuple[Turn, Message]]) -> None:
        self.instructions: list[str] = []
        for turn, message in system:
            if self.out or _is_item(message):
                self.system(turn, message)
            else:
                self.instructions.append(words(message.parts))

    def system(self, turn: Turn, message: Message) -> None:
        if _is_item(message):
            self.out += message.items
        elif text := words(message.parts):
            self.out.append(self.text_message("system", text))
        else:
            self.encoded.silent.append(turn.seq)

    def user(self, turn: Turn, message: Message) -> None:
        if message.format == _FORMAT:
            self.out += message.items
        else:
            self.out.append({"role": "user", "content": self.content(turn, message.parts)})

    def assistant(self, turn: Turn, message: Message) -> None:
        # It answered the glue of an empty request, unless it stands for what it answered.
        if turn.model and not self.out and HISTORY not in pins(message):
            self.glue()
        if message.format == _FORMAT and self.lacks_screenshot(turn):
            self.omit(turn, message.parts)
            message = replace(message, format="plain")
        calls = self.calls(turn, message)
        if message.format != _FORMAT:
            if text := words(message.parts):
                self.out.append({"type": "message", **self.text_message("assistant", text)})
            self.out += [_function_call(call, sent) for call, sent in calls]
            return
        items = self.own_items(message, calls)
        for call, _ in calls:
            if call.parsed and call.kind == "function":
                items = put(items, call.arguments_at, call.arguments)
        self.out += items

    def lacks_screenshot(self, turn: Turn) -> bool:
        """Only a screenshot answers a computer call. With a stub or a refusal for an answer, the
        call has to be rebuilt as a function call."""
        for call in turn.message.parts:
            if type(call) is ToolCall and call.kind == "computer_call":
                return any(
                    [getattr(part, "kind", None) for part in other.message.content] != ["image"]
                    for other in self.draft.turns
                    if other.message.role == "tool" and other.ids and other.ids[0] in turn.ids
                )
        return False

    def tool(self, turn: Turn, message: Message) -> None:
        sent = self.answered(turn, message)
        kinds = _ANSWERS.get(sent.kind) or (f"{sent.kind}_output",)
        result = message.result
        if message.format == _FORMAT and message.items[0]["type"] in kinds:
            item = self.own_result(message, sent)
            parts = result.parts
            if result.content_at and (not parts or (type(parts[0]) is Text and parts[0].parsed)):
                item = {**item, "output": words(parts)}
            self.out.append(item)
            return
        output = self.output(turn, message)
        item = {"type": kinds[0], "call_id": sent.id, "output": output}
        item |= sent.repeated("caller")
        if sent.kind == "function":  # No other kind of output has the field.
            item |= sent.repeated("namespace")
        if sent.kind not in _ANSWERS and sent.kind != "custom_tool_call":
            item = self.built_in(turn, sent, item)
        self.out.append(item)

    def output(self, turn: Turn, message: Message) -> str | list[Item]:
        result = message.result
        if not result.parts and result.error:
            self.encoded.added.append(FAILED)
            return FAILED
        if any(type(part) is Media and part.kind == "audio" for part in result.parts):
            return [_audio(part) or self.block(turn, part) for part in result.parts]
        return self.content(turn, result.parts)

    def built_in(self, turn: Turn, sent: Outgoing, item: Item) -> Item:
        """`item` in the shape that one of the provider's own tools expects."""
        output, error = item["output"], turn.message.result.error
        if sent.kind == "computer_call":
            source = {key: output[0][key] for key in ("image_url", "file_id") if key in output[0]}
            return item | {"output": {"type": "computer_screenshot", **source}}
        if not isinstance(output, str):
            raise self.cannot(turn, f"media as the result of a {sent.kind}")
        if sent.kind == "shell_call":
            streams = ("", output) if error else (output, "")
            outcome = {"type": "exit", "exit_code": int(error)}
            return item | {
                "output": [{"stdout": streams[0], "stderr": streams[1], "outcome": outcome}]
            }
        if sent.kind == "video_metadata_call":
            return item | {"execution": "client"}
        if sent.kind == "video_read_call":
            return item | {"execution": "client", "status": "completed"}
        if sent.kind == "apply_patch_call":
            return item | {"status": "failed" if error else "completed"}
        return item | {"id": sent.id}

    def text_block(self, text: str) -> Item:
        return {"type": "input_text", "text": text}

    def media_block(self, media: Media) -> Item | None:
        url, stored = address(media), media.issuer == "openai"
        if media.kind == "image" and stored:
            return {"type": "input_image", "file_id": media.file_id, "detail": "auto"}
        if media.kind == "image" and url and (media.url or media.mime in WEB_IMAGES):
            return {"type": "input_image", "image_url": url, "detail": "auto"}
        if media.kind == "document" and stored:
            return {"type": "input_file", "file_id": media.file_id}
        if media.kind == "document" and media.url:
            return {"type": "input_file", "file_url": url}
        if media.kind == "document" and url:
            return {"type": "input_file", "filename": file_name(media), "file_data": url}
        return None

    def body(self) -> Item:
        if not self.out:
            self.glue()
        cache = mark_openai(self)
        body: Item = {"model": self.model}
        if self.instructions:
            body["instructions"] = "\n\n".join(filter(None, self.instructions))
        return self.with_tools(body | {"input": self.out}) | cache


def _audio(part: Part) -> Item | None:
    """Sound, which this format takes in a result but not from a user."""
    if type(part) is Media and part.kind == "audio" and part.data and part.mime:
        return {"type": "input_audio", "audio_url": address(part)}
    return None
