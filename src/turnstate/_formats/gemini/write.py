"""Writing Gemini requests."""

from typing import Any

from ..blocks import either, spelled
from ..parts import Media, Message, Text, ToolCall, Turn
from ..paths import get, put, remove
from ..values import as_object
from ..writer import FAILED, Item, Outgoing, Writer, words
from .read import CALL, SIGNATURE, response

SKIP_SIGNATURE = "skip_thought_signature_validator"
_FORMAT = "gemini"
_USUAL_TYPES = {"image": "image/jpeg", "document": "application/pdf"}


def _tidy(items: list[Item]) -> list[Item]:
    """Without fieldless parts, or contents that have no parts."""
    kept = []
    for item in items:
        parts = item.get("parts") or ()
        for part in parts:
            if not part or None in part.values():
                filled = [p for p in parts if any(value is not None for value in p.values())]
                item = item if len(filled) == len(parts) else {**item, "parts": filled}
                break
        if item.get("parts"):
            kept.append(item)
    return kept


def _as_user(item: Item) -> Item:
    return item if item.get("role") == "user" else {**item, "role": "user"}


def _merged(items: list[Item]) -> Item:
    return {**items[0], "parts": [part for item in items for part in item["parts"]]}


def _has_call(item: Item) -> bool:
    return any(either(part, *CALL) for part in item["parts"])


class GeminiWriter(Writer):
    def head(self, system: list[tuple[Turn, Message]]) -> None:
        self.instructions = [message for _, message in system]
        self.step = 0
        """Where the latest run of model contents starts."""
        self.asked: list[Outgoing] = []
        self.answers: list[tuple[Outgoing, Item, bool]] = []
        """The step's responses so far, and whether each came in this format."""

    def system(self, turn: Turn, message: Message) -> None:
        self.instructions.append(message)

    def text_message(self, role: str, text: str) -> Item:
        return {"role": role, "parts": [{"text": text}]}

    def text_block(self, text: str) -> Item:
        return {"text": text}

    def user(self, turn: Turn, message: Message) -> None:
        if message.format != _FORMAT:
            self.out.append({"role": "user", "parts": [self.block(turn, p) for p in message.parts]})
            return
        # Never joined to function responses again: what follows them in one content can fail.
        self.out += [_as_user(item) for item in _tidy(message.items)]

    def wire_id(self, id: str, call: ToolCall, own: bool) -> str | None:
        return None if own and call.id is None else super().wire_id(id, call, own)

    def assistant(self, turn: Turn, message: Message) -> None:
        self.prompt(turn)
        if self.last != "assistant":
            self.step, self.asked, self.answers = len(self.out), [], []
        calls = self.calls(turn, message)
        if message.format == _FORMAT:
            items = self.own_items(message, calls)
            if calls and not self.asked and self.quirks.checks_signatures:
                items = _signed(items, calls[0][0])
            items = _tidy(items)
        else:
            parts = [self.text_block(text)] if (text := words(message.parts)) else []
            for call, sent in calls:
                function = {"id": sent.id, "name": sent.name, "args": as_object(call.arguments)}
                parts.append({"functionCall": function, "thoughtSignature": SKIP_SIGNATURE})
            items = [{"role": "model", "parts": parts}]
        self.asked += [sent for _, sent in calls]
        alone = self.step == len(self.out)
        self.out += items
        # Calls must come straight after the user and straight before their responses. The one
        # exception that the API makes is for several contents of calls in a row.
        several = len(self.out) - self.step > 1
        if self.asked and several and not (alone and all(map(_has_call, items))):
            self.out[self.step :] = [_merged(self.out[self.step :])]

    def tool(self, turn: Turn, message: Message) -> None:
        sent = self.answered(turn, message)
        own = message.format == _FORMAT
        item = self.own_response(message, sent) if own else self.response(turn, message, sent)
        if self.last != "tool":
            self.answers = []
            self.out.append(item)
        self.answers.append((sent, item, own and sent.id is not None))
        if len(self.answers) > 1 and not self.waiting:
            answers = self.answers
            if not all(own for _, _, own in answers):
                # By identity: calls without ids can be equal.
                order = {id(sent): n for n, sent in enumerate(self.asked)}
                answers = sorted(answers, key=lambda answer: order.get(id(answer[0]), 0))
            self.out[-1] = _merged([item for _, item, _ in answers])

    def own_response(self, message: Message, sent: Outgoing) -> Item:
        result, items = message.result, message.items
        if sent.id is not None and sent.id != result.call_id:
            items = put(items, result.id_at, sent.id)
        elif sent.id != result.call_id:
            items = remove(items, [result.id_at])
        holder = result.id_at[:-1]
        if sent.name != result.name:
            items = put(items, (*holder, "name"), sent.name)
        if not isinstance(get(items, holder).get("response"), dict):
            items = put(items, result.content_at, response(words(result.parts), False))
        return _as_user(items[0])

    def response(self, turn: Turn, message: Message, sent: Outgoing) -> Item:
        result = message.result
        value: Any = words(result.parts)
        first = result.parts[0] if result.parts else None
        if type(first) is Text and first.parsed and message.format == "plain":
            value = get(message.items, first.at)
        if result.error and value == "":
            value = FAILED
            self.encoded.added.append(FAILED)
        if not isinstance(value, dict) or (result.error and "error" not in value):
            value = {"error" if result.error else "output": value}
        function: Item = {} if sent.id is None else {"id": sent.id}
        function |= {"name": sent.name, "response": value}
        if media := [self.block(turn, part) for part in result.parts if type(part) is not Text]:
            function["parts"] = media
        return {"role": "user", "parts": [{"functionResponse": function}]}

    def media_block(self, media: Media) -> Item | None:
        if media.data and media.mime:
            return {"inlineData": {"mimeType": media.mime, "data": media.data}}
        if uri := media.file_id if media.issuer == _FORMAT else media.url:
            mime = media.mime or _USUAL_TYPES.get(media.kind)
            return {"fileData": {"fileUri": uri} | ({"mimeType": mime} if mime else {})}
        return None

    def system_instruction(self) -> Any:
        pieces = [
            _tidy(message.items) if message.format == _FORMAT else []
            for message in self.instructions
        ]
        texts = [words(message.parts) for message in self.instructions]
        if not any(pieces):
            return "\n\n".join(filter(None, texts))
        contents = [
            item
            for items, text in zip(pieces, texts, strict=True)
            for item in items or [{"parts": [{"text": text}]}]
        ]
        return contents[0] if len(contents) == 1 else _merged(contents)

    def body(self) -> Item:
        self.close()
        config = {"system_instruction": self.system_instruction()} if self.instructions else {}
        config = self.with_tools(config)
        return {"model": self.model, "contents": self.out} | ({"config": config} if config else {})


def _signed(items: list[Item], first: ToolCall) -> list[Item]:
    """Newer models check a step's first call for a signature, which older ones did not write."""
    if first.sealed:
        return items
    part = get(items, first.at)
    key = SIGNATURE[CALL.index(spelled(part, *CALL))]
    return put(items, (*first.at, key), SKIP_SIGNATURE)
