"""Writing Chat Completions requests."""

from typing import Any

from ..breakpoints import mark_openai
from ..media import PDF, WEB_IMAGES, address, file_name
from ..models import family
from ..names import call_id
from ..parts import Media, Message, Part, Text, ToolCall, Turn
from ..paths import get, put, without
from ..values import blank
from ..writer import FAILED, Item, Outgoing, Writer, words
from .read import LEGACY
from .rules import CHATS, common_fields, other_maker, same_maker

_AUDIO = {"audio/wav": "wav", "audio/mpeg": "mp3"}
_SEE_NEXT = "The result is attached to the next user message."


def _name(message: Message) -> Item:
    return {"name": message.speaker} if message.speaker else {}


class ChatWriter(Writer):
    attached: tuple[Item, ...] = ()
    """Media from the results of the current step. Only a user message can hold it."""

    @property
    def for_mistral(self) -> bool:
        return family(self.model) == "mistral"

    def head(self, system: list[tuple[Turn, Message]]) -> None:
        built = False
        for turn, message in system:
            own = message.format in CHATS
            if built and not own:
                self.out[-1]["content"] += "\n\n" + words(message.parts)
            else:
                self.system(turn, message)
            built = not own

    def system(self, turn: Turn, message: Message) -> None:
        own = message.format in CHATS
        self.out.append(
            message.items[0] if own else self.text_message("system", words(message.parts))
        )

    def user(self, turn: Turn, message: Message) -> None:
        if message.format in CHATS:
            self.add_user(message.items[0])
        else:
            content = self.content(turn, message.parts)
            self.add_user({"role": "user", "content": content, **_name(message)})

    def add_user(self, item: Item) -> None:
        self.out.append(item)

    def assistant(self, turn: Turn, message: Message) -> None:
        # Nothing may come between calls and their results, not even the same speaker.
        interrupts = bool(self.waiting)
        item = self.reply(turn, message)
        if interrupts:
            self.out[-1] = self.merged(self.out[-1], item)
        else:
            self.out.append(item)

    def reply(self, turn: Turn, message: Message) -> Item:
        calls = self.calls(turn, message)
        if message.format in CHATS:
            item = self.own_reply(turn, message, calls)
        else:
            item = {"role": "assistant", "content": words(message.parts) or None, **_name(message)}
            if calls:
                item["tool_calls"] = [self.call(call, sent) for call, sent in calls]
        if calls and self.needs_reasoning() and item.get("reasoning_content") is None:
            item = {**item, "reasoning_content": ""}
        return item

    def needs_reasoning(self) -> bool:
        """DeepSeek refuses a call that lacks the field, but takes an empty one."""
        return self.quirks.at_deepseek

    def own_reply(
        self, turn: Turn, message: Message, calls: list[tuple[ToolCall, Outgoing]]
    ) -> Item:
        items = self.own_items(message, calls)
        for call, _ in calls:
            arguments = call.arguments if call.kind == "custom" else self.arguments(call, True)
            if call.parsed or arguments != call.arguments:
                items = put(items, call.arguments_at, arguments)
            wire = get(items, call.at)
            # Gemini's signature, as it is sent through Chat Completions.
            if "extra_content" in wire and not same_maker(turn, self.format, self.model):
                items = put(items, call.at, without(wire, "extra_content"))
                self.encoded.omitted.append((turn.seq, "reasoning"))
            # Mistral leaves the type out, and the others require it.
            if call.kind == "function" and not wire.get("type") and not self.for_mistral:
                items = put(items, call.at, {**get(items, call.at), "type": "function"})
        item = common_fields(items[0]) if other_maker(turn, self.model) else items[0]
        if isinstance(audio := item.get("audio"), dict) and "id" in audio:
            item = {**item, "audio": {"id": audio["id"]}}  # The provider keeps the sound.
        if item.get("tool_calls") == []:
            item = without(item, "tool_calls")
        if not calls and not item.get("content") and (refusal := words(message.parts)):
            item = {**item, "content": refusal}
        return item

    def call(self, call: ToolCall, sent: Outgoing) -> Item:
        function = {"name": sent.name, "arguments": self.arguments(call, False)}
        return {"id": sent.id, "type": "function", "function": function}

    def arguments(self, call: ToolCall, own: bool) -> str:
        return call.arguments if own or not blank(call.arguments) else "{}"

    def wire_id(self, id: str, call: ToolCall, own: bool) -> str | None:
        if own and call.kind == LEGACY:
            return None
        if self.for_mistral:
            return call_id("local-chat", id)  # Its servers apply its chat template's rule.
        # The limit on length is OpenAI's. Through a gateway, other makers take back their own ids.
        if own and id == call.id and self.format == "openai-chat" and self.quirks.via_gateway:
            return id
        return super().wire_id(id, call, own)

    def merged(self, first: Item, second: Item) -> Item:
        item = {**first, **{key: value for key, value in second.items() if first.get(key) is None}}
        contents = [content for content in (first.get("content"), second.get("content")) if content]
        if len(contents) == 2 and all(isinstance(content, str) for content in contents):
            item["content"] = "\n\n".join(contents)
        elif len(contents) == 2:
            item["content"] = [block for content in contents for block in self.blocks(content)]
        elif contents:
            item["content"] = contents[0]
        if first.get("tool_calls") and second.get("tool_calls"):
            item["tool_calls"] = first["tool_calls"] + second["tool_calls"]
        return item

    def blocks(self, content: Any) -> list[Item]:
        return [self.text_block(content)] if isinstance(content, str) else list(content)

    def tool(self, turn: Turn, message: Message) -> None:
        sent = self.answered(turn, message)
        parts = message.result.parts
        own = message.format in CHATS and (message.items[0]["role"] == "tool") == bool(sent.id)
        if own:
            item = self.own_result(message, sent)
        elif sent.id is None:
            item = {"role": "function", "name": sent.name}
        else:
            item = {"role": "tool", "tool_call_id": sent.id}
        if not (own and self.fits_result(item.get("content"), parts)):
            item = {**item, "content": self.result_text(turn, message, sent)}
        self.out.append(item)
        if self.attached and not self.waiting:
            self.last = "tool"
            self.add_user({"role": "user", "content": list(self.attached)})
            self.attached = ()

    def fits_result(self, content: Any, parts: tuple[Part, ...]) -> bool:
        if isinstance(content, str):
            return True
        wrong = (type(part) is Media or (type(part) is Text and part.parsed) for part in parts)
        return bool(parts) and not any(wrong)

    def result_text(self, turn: Turn, message: Message, sent: Outgoing) -> str:
        result = message.result
        text = words(result.parts)
        if media := [part for part in result.parts if type(part) is not Text]:
            label = f"Attached to the result of {sent.name} ({sent.id}):"
            own = message.format in CHATS
            blocks = [get(message.items, p.at) if own else self.block(turn, p) for p in media]
            self.attached += (self.text_block(label), *blocks)
            self.encoded.added += [label] if text else [label, _SEE_NEXT]
            return text or _SEE_NEXT
        if result.error and not text:
            self.encoded.added.append(FAILED)
            return FAILED
        return text

    def media_block(self, media: Media) -> Item | None:
        url = address(media)
        if media.kind == "image" and url and (media.url or media.mime in WEB_IMAGES):
            return {"type": "image_url", "image_url": {"url": url}}
        if media.kind == "audio" and media.data and media.mime in _AUDIO:
            audio = {"data": media.data, "format": _AUDIO[media.mime]}
            return {"type": "input_audio", "input_audio": audio}
        if media.kind == "document" and media.issuer == "openai":
            return {"type": "file", "file": {"file_id": media.file_id}}
        if media.data and media.mime == PDF:
            return {"type": "file", "file": {"filename": file_name(media), "file_data": url}}
        return None

    def body(self) -> Item:
        if not self.out:
            self.glue()
        cache = mark_openai(self)
        return self.with_tools({"model": self.model, "messages": self.out}) | cache
