"""Writing Anthropic requests."""

from typing import Any

from msgspec.structs import replace

from ..._base.errors import InvalidInput
from ..images import image_size
from ..media import PDF, WEB_IMAGES, describe
from ..models import anthropic_media
from ..parts import Media, Message, Opaque, Text, Turn
from ..paths import put, without
from ..sendable import binds_thinking, sendable
from ..ties import HISTORY, pins
from ..values import as_object, blank
from ..writer import FAILED, Item, Writer, words
from .cache import as_blocks, mark

MAX_TOKENS = 4096
_FORMAT = "anthropic"
_SAMPLING = ("temperature", "top_p", "top_k")
_LONGEST_SIDE = 8000


class AnthropicWriter(Writer):
    def head(self, system: list[tuple[Turn, Message]]) -> None:
        self.instructions: list[str | list[Item]] = []
        self.images: list[tuple[Turn, Media]] = []
        self.in_place: set[int] = set()
        """The positions of the system turns that stay among the messages."""
        self.expired: set[int] = set()
        """The positions of those that were for one turn, which is over."""
        self.controls: list[Item] = []
        """System messages that wait for the next place where one may stand."""
        self.built = False
        """The last assistant message was built from parts."""
        for turn, message in system:
            self.hoist(turn, message)

    def turns(self) -> list[Turn]:
        turns = self.draft.turns
        if not any(turn.message.role == "system" for turn in turns):
            return turns
        live = [
            (n, turn.message)
            for n, turn in enumerate(turns)
            if sendable(turn, _FORMAT, self.model)[0].parts
        ]
        previous, hoisted = "", 0
        for k, (n, message) in enumerate(live):
            if message.role != "system":
                previous = message.role
                continue
            roles = (live[later][1].role for later in range(k, len(live)))
            following = next((role for role in roles if role != "system"), "assistant")
            legal = previous in ("user", "tool") and following == "assistant"
            if legal and message.format == _FORMAT and self.quirks.system_turns:
                self.in_place.add(n)
            elif _for_one_turn(message) and any(m.role == "assistant" for _, m in live[k:]):
                self.expired.add(n)
                hoisted = n
            elif words(message.parts):
                hoisted = n
        if not binds_thinking(_FORMAT, self.model):
            return turns
        # Thinking from before a hoisted turn is bound to a system prompt that is now gone.
        return [replace(turn, unbound=True) for turn in turns[:hoisted]] + turns[hoisted:]

    def system(self, turn: Turn, message: Message) -> None:
        position = len(self.ends) - 1
        if position in self.in_place:
            self.place_controls()
            item = message.items[0]
            self.out.append(item if "content" in item else {**item, "content": []})
            self.last = "system"
        elif position in self.expired:
            self.hoist(turn, replace(message, parts=tuple(_controls(message))))
        else:
            self.hoist(turn, message)

    def hoist(self, turn: Turn, message: Message) -> None:
        """Words join the system prompt. Changes to the tools or the effort cannot, so they wait."""
        own = message.format == _FORMAT
        controls = _controls(message) if own and self.quirks.system_turns else []
        if controls:
            blocks = [part.block for part in controls if part.name != "output_config"]
            self.controls.append({**without(message.items[0], "clear_at"), "content": blocks})
        self.omit(turn, [part for part in message.parts if part not in controls])
        content = message.items[0].get("content") if own and words(message.parts) else None
        if isinstance(content, list):
            content = [block for block in content if block["type"] == "text"]
        if content := content or words(message.parts):
            self.instructions.append(content)
        elif not controls:
            self.encoded.silent.append(turn.seq)

    def place_controls(self) -> None:
        if self.controls and self.last in ("user", "tool", "system"):
            self.out += self.controls
            self.controls, self.last = [], "system"

    def user(self, turn: Turn, message: Message) -> None:
        self.note_images(turn, message)
        if message.format != _FORMAT:
            self.out.append({"role": "user", "content": self.content(turn, message.parts)})
        elif message.joined and self.last == "tool":
            self.extend(message.items[0])
        else:
            self.out.append(message.items[0])

    def extend(self, item: Item) -> None:
        first = self.out[-1]
        self.out[-1] = {
            **first,
            "content": as_blocks(first["content"]) + as_blocks(item["content"]),
        }

    def assistant(self, turn: Turn, message: Message) -> None:
        own = message.format == _FORMAT
        # Older models take a conversation that opens with the assistant's greeting.
        greets = self.quirks.assistant_first and _greets(turn)
        if self.last or not (own and (greets or HISTORY in pins(message))):
            self.prompt(turn)
        self.place_controls()
        interrupts = bool(self.waiting)
        item = self.own_reply(turn, message) if own else self.built_reply(turn, message)
        if interrupts and (self.built or not own):
            self.extend(item)
        else:
            self.out.append(item)
        self.built = not own

    def own_reply(self, turn: Turn, message: Message) -> Item:
        calls = self.calls(turn, message)
        items = self.own_items(message, calls)
        for call, _ in calls:
            if not call.parsed:
                items = put(items, call.arguments_at, as_object(call.arguments))
        if "stop_reason" in items[0]:  # A whole response, whose other fields are not input.
            return {"role": "assistant", "content": items[0]["content"]}
        return items[0]

    def built_reply(self, turn: Turn, message: Message) -> Item:
        text, calls = words(message.parts), self.calls(turn, message)
        if not calls:
            return self.text_message("assistant", text)
        blocks = [self.text_block(text)] if text else []
        for call, sent in calls:
            arguments = as_object(call.arguments)
            blocks.append(
                {"type": "tool_use", "id": sent.id, "name": sent.name, "input": arguments}
            )
        return {"role": "assistant", "content": blocks}

    def tool(self, turn: Turn, message: Message) -> None:
        self.note_images(turn, message)
        sent, result = self.answered(turn, message), message.result
        if message.format == _FORMAT:
            item = self.own_result(message, sent)
        else:
            block: Item = {"type": "tool_result", "tool_use_id": sent.id}
            block |= sent.repeated("toolset_name")
            if result.parts:
                block["content"] = self.content(turn, result.parts)
            if result.error:
                block["is_error"] = True
            item = {"role": "user", "content": [block]}
        content = item["content"][0].get("content")
        if not content or (type(content) is str and blank(content)):
            if result.error:  # An error without content is refused.
                item = put(item, ("content", 0, "content"), FAILED)
                self.encoded.added.append(FAILED)
            elif content:
                item = put(item, ("content", 0), without(item["content"][0], "content"))
        if self.last == "tool":
            self.extend(item)
        else:
            self.out.append(item)

    def media_block(self, media: Media) -> Item | None:
        if media.kind not in ("image", "document"):
            return None
        source: Item
        if media.issuer == _FORMAT:
            source = {"type": "file", "file_id": media.file_id}
        elif media.url and (media.kind == "image" or media.mime in (PDF, None)):
            source = {"type": "url", "url": media.url}
        elif media.data and media.mime in (WEB_IMAGES if media.kind == "image" else (PDF,)):
            source = {"type": "base64", "media_type": media.mime, "data": media.data}
        else:
            return None
        return {"type": media.kind, "source": source}

    def note_images(self, turn: Turn, message: Message) -> None:
        for part in message.content:
            if type(part) is Media and part.kind == "image":
                self.images.append((turn, part))

    def check_images(self) -> None:
        _, most, few, side_if_many = anthropic_media(self.model)
        if len(self.images) > most:
            thing = f"one of {len(self.images)} images, where a request takes {most}"
            raise self.cannot(self.images[0][0], thing)
        side = side_if_many if side_if_many and len(self.images) > few else _LONGEST_SIDE
        for turn, image in self.images:
            if image.data and image.mime not in WEB_IMAGES:
                raise self.cannot(turn, describe(image))
            if (longest := max(image_size(image))) > side:
                thing = f"an image {longest} pixels long, where this request takes {side}"
                raise self.cannot(turn, thing)

    def system_prompt(self) -> Any:
        if all(isinstance(content, str) for content in self.instructions):
            return "\n\n".join(map(str, self.instructions))
        return [block for content in self.instructions for block in as_blocks(content)]

    def move_sampling(self) -> None:
        """The SDK's call has no such arguments, though older models and other servers take them."""
        given = {key: self.params.pop(key) for key in _SAMPLING if key in self.params}
        given = {key: value for key, value in given.items() if value is not None}
        if "temperature" in given and not self.quirks.temperature:
            raise InvalidInput(f"params['temperature']: {self.model} does not take it")
        if given:
            self.params["extra_body"] = given | (self.params.get("extra_body") or {})

    def trim_prefill(self) -> None:
        """The API refuses a request whose last text is the assistant's and ends in white space."""
        if self.last != "assistant" or self.draft.open:
            return
        content = self.out[-1]["content"]
        if isinstance(content, str):
            self.out[-1] = {**self.out[-1], "content": content.rstrip()}
        elif content[-1].get("type") == "text":
            at = ("content", len(content) - 1, "text")
            self.out[-1] = put(self.out[-1], at, content[-1]["text"].rstrip())

    def body(self) -> Item:
        self.close()
        self.trim_prefill()
        self.place_controls()
        self.check_images()
        self.move_sampling()
        limit = self.params.pop("max_tokens", None)
        body: Item = {"model": self.model, "max_tokens": MAX_TOKENS if limit is None else limit}
        if self.instructions:
            body["system"] = self.system_prompt()
        body = self.with_tools(body | {"messages": self.out})
        return mark(body, [self.ends[min(n, len(self.ends) - 1)] for n in self.draft.marks])


def _controls(message: Message) -> list[Opaque]:
    return [part for part in message.parts if type(part) is Opaque]


def _for_one_turn(message: Message) -> bool:
    return message.format == _FORMAT and message.items[0].get("clear_at") == "next_user_message"


def _greets(turn: Turn) -> bool:
    return turn.model is None and all(type(part) is Text for part in turn.message.parts)
