"""Writing for local chat templates: one system message, strict alternation, string content."""

from typing import Any

from msgspec.structs import replace

from ..models import family
from ..parts import Media, Message, Part, ToolCall, Turn
from ..values import as_object, as_text, parse
from ..writer import Item, words
from .rules import CHATS
from .write import ChatWriter


class LocalWriter(ChatWriter):
    def head(self, system: list[tuple[Turn, Message]]) -> None:
        self.instructions: list[Message] = []
        for turn, message in system:
            self.system(turn, message)

    def system(self, turn: Turn, message: Message) -> None:
        self.omit(turn, message.parts)
        if words(message.parts):
            self.instructions.append(message)
        else:
            self.encoded.silent.append(turn.seq)

    def user(self, turn: Turn, message: Message) -> None:
        if message.format == "openai-chat":
            for part in message.parts:
                if type(part) is Media and part.kind == "document":
                    self.block(turn, part)  # Refuses it.
        if message.format in CHATS:
            self.add_user(_flat(message.items[0], message))
        else:
            super().user(turn, message)

    def add_user(self, item: Item) -> None:
        previous = self.out[-1]["role"] if self.out else None
        if previous == "user":
            self.out[-1] = self.merged(self.out[-1], item)
            return
        if previous == "tool":
            self.glue("assistant")
        self.out.append(item)

    def assistant(self, turn: Turn, message: Message) -> None:
        self.prompt(turn)
        if any(type(part) is ToolCall and part.kind != "function" for part in message.parts):
            # Templates know one kind of call, so the message is rebuilt from its parts.
            self.omit(turn, message.parts)
            message = replace(message, format="plain")
        item = _flat(self.reply(turn, message), message)
        if self.out[-1]["role"] == "assistant":
            self.out[-1] = self.merged(self.out[-1], item)
        else:
            self.out.append(item)

    def needs_reasoning(self) -> bool:
        return family(self.model) == "deepseek"

    def arguments(self, call: ToolCall, own: bool) -> str:
        # The server parses them for the template, and fails on anything but an object.
        if isinstance(parse(call.arguments), dict):
            return call.arguments
        return as_text(as_object(call.arguments))

    def fits_result(self, content: Any, parts: tuple[Part, ...]) -> bool:
        return isinstance(content, str)

    def media_block(self, media: Media) -> Item | None:
        return None if media.kind == "document" else super().media_block(media)

    def body(self) -> Item:
        self.close()
        if self.instructions:
            first = self.instructions[0]
            item = first.items[0] if first.format in CHATS else {}
            text = "\n\n".join(words(message.parts) for message in self.instructions)
            self.out.insert(0, {**item, "role": "system", "content": text})
        return self.with_tools({"model": self.model, "messages": self.out})


def _flat(item: Item, message: Message) -> Item:
    """The item with a string as its content, unless that would lose something."""
    content = item.get("content")
    if isinstance(content, str):
        return item
    if content and any(block["type"] not in ("text", "refusal") for block in content):
        return item
    return {**item, "content": words(message.parts)}
