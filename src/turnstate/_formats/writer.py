"""What writing a request has in common across formats: the walk, call ids, glue and the account."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from .._base.errors import CannotCarry
from .continuing import is_continued, unbroken
from .media import describe
from .models import quirks
from .names import call_id, tool_name
from .params import setting, settings
from .parts import Draft, Encoded, Media, Message, Opaque, Part, Reasoning, Text, ToolCall, Turn
from .paths import put
from .registry import send_rules, wire_format
from .sendable import admitted, label, may_continue, native, sendable
from .speakers import NOBODY, labelled, with_label
from .ties import HISTORY, pins

USER_GLUE = "Continue."
ASSISTANT_GLUE = "OK."
FAILED = "Error"
"""Stands for an error result that says nothing."""

Item = dict[str, Any]


class Outgoing(NamedTuple):
    """A call as it went into the request."""

    id: str | None
    name: str
    kind: str = "function"
    origin: Item | None = None

    def repeated(self, key: str) -> Item:
        """A field of the call that its result has to repeat, if the call has it."""
        return {key: self.origin[key]} if self.origin and key in self.origin else {}


def words(parts: Iterable[Part]) -> str:
    return "\n\n".join([part.text for part in parts if type(part) is Text and part.text])


def encode(draft: Draft) -> Encoded:
    """The keyword arguments of the official SDK's call, and what it took to make them valid."""
    return wire_format(draft.format).writer(draft).write()


class Writer:
    """Writes one request. A format fills in a method for each role, and `body`."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft if draft.open else unbroken(draft)
        self.format = draft.format
        self.model = draft.model
        self.quirks = quirks(draft.model)
        self.params = settings(draft.format, draft.params)
        self.out: list[Item] = []
        self.ends: list[int] = []
        """The length of `out` after each number of turns."""
        self.last = ""
        """The role of the turn that was written last."""
        self.latest: Turn | None = None
        """That turn, unless it was the first: a greeting is not the start of an answer."""
        self.waiting: dict[str, Outgoing] = {}
        """Calls that are not answered yet, by their ids in the draft."""
        self.encoded = Encoded(body={})
        self.stored = setting(self.params, "store") is not False

    def write(self) -> Encoded:
        self.head([(turn, said) for turn in self.draft.system if (said := self.admit(turn)).parts])
        self.ends.append(len(self.out))
        writers: dict[str, Callable[[Turn, Message], None]] = {
            "user": self.user,
            "assistant": self.assistant,
            "tool": self.tool,
        }
        turns = self.turns()
        labels, after_name = not send_rules(self.format).names, False
        for n, turn in enumerate(turns):
            parts = turn.message.parts
            unfinished = bool(parts) and type(parts[-1]) is Reasoning
            message = self.admit(turn, unfinished and self.continues(turns, n))
            if labels and message.parts and message.role != "system":
                from_user = message.role == "user"
                if after_name and from_user and turn.seq and not turn.message.speaker:
                    message = self.set_apart(turn)
                after_name = from_user and turn.message.speaker is not None
            if message.parts and message.role == "system":
                self.system(turn, message)
            elif message.parts:
                writers[message.role](turn, message)
                opens = self.ends[-1] == self.ends[0] and HISTORY not in pins(message)
                self.latest = None if opens else turn
                self.last = message.role
            self.ends.append(len(self.out))
        self.encoded.body = self.body()
        return self.encoded

    def set_apart(self, turn: Turn) -> Message:
        """Providers join neighbours of one role, so it would pass for the last speaker's words."""
        self.encoded.added.append(NOBODY)
        apart = replace(turn, message=with_label(labelled(turn.message), NOBODY))
        return admitted(apart, self.format, self.model, stored=self.stored)[0]

    def turns(self) -> list[Turn]:
        return self.draft.turns

    def continues(self, turns: list[Turn], start: int) -> bool:
        """Whether the reasoning that ends a turn gets what it led to from the turns after it."""
        for turn in islice(turns, start, None):
            if not may_continue(turn, self.format):
                break
            message, lost = self.sendable(turn, True)
            if lost or not message.parts:
                break
            if type(message.parts[-1]) is not Reasoning:
                return True
        return False

    def sendable(self, turn: Turn, continued: bool) -> tuple[Message, tuple[str, ...]]:
        return sendable(turn, self.format, self.model, stored=self.stored, continued=continued)

    def admit(self, turn: Turn, continued: bool = False) -> Message:
        message, lost = self.sendable(turn, continued)
        if lost:
            self.encoded.omitted += [(turn.seq, name) for name in lost]
        if not message.parts:
            self.encoded.silent.append(turn.seq)
        return message

    def head(self, system: list[tuple[Turn, Message]]) -> None:
        raise NotImplementedError

    def system(self, turn: Turn, message: Message) -> None:
        raise NotImplementedError

    def user(self, turn: Turn, message: Message) -> None:
        raise NotImplementedError

    def assistant(self, turn: Turn, message: Message) -> None:
        raise NotImplementedError

    def tool(self, turn: Turn, message: Message) -> None:
        raise NotImplementedError

    def body(self) -> Item:
        raise NotImplementedError

    def text_message(self, role: str, text: str) -> Item:
        return {"role": role, "content": text}

    def glue(self, role: str = "user") -> None:
        """Adds a neutral message where the format demands one."""
        text = USER_GLUE if role == "user" else ASSISTANT_GLUE
        self.out.append(self.text_message(role, text))
        self.encoded.added.append(text)
        self.last = role

    def prompt(self, turn: Turn) -> None:
        """Makes sure that an assistant turn has something to answer, in a format that insists.

        A model's reply to a request that ended with the assistant was a reply to our glue. The
        glue stays, or the cached prefix and any thinking bound to it would be lost.
        """
        again = self.last == "assistant" and turn.model and not self.waiting
        if not self.last or (again and not self.goes_on(turn)):
            self.glue()

    def goes_on(self, following: Turn | None) -> bool:
        return self.latest is not None and is_continued(self.latest, following, self.draft)

    def close(self) -> None:
        """Ends the request on a turn that the model can answer."""
        if self.last in ("", "assistant") and not self.draft.open and not self.goes_on(None):
            self.glue()

    def wire_id(self, id: str, call: ToolCall, own: bool) -> str | None:
        return call_id(self.format, id)

    def calls(self, turn: Turn, message: Message) -> list[tuple[ToolCall, Outgoing]]:
        """The turn's calls with the ids and names to send, noted for the results to find."""
        own = native(message, self.format)
        found: list[tuple[ToolCall, Outgoing]] = []
        for call in message.parts:
            if type(call) is ToolCall:
                id = turn.ids[len(found)] if turn.ids else call.id or ""
                name = tool_name(self.format, call.name)
                sent = Outgoing(self.wire_id(id, call, own), name, call.kind if own else "function")
                sent = sent._replace(origin=call.origin) if own and call.origin else sent
                self.waiting[id] = sent
                found.append((call, sent))
        return found

    def own_items(self, message: Message, calls: list[tuple[ToolCall, Outgoing]]) -> list[Item]:
        """The message's own wire data, with the ids and names to send."""
        items = message.items
        for call, sent in calls:
            if sent.id != call.id:
                items = put(items, call.id_at, sent.id)
            if sent.name != call.name and call.name_at:
                items = put(items, call.name_at, sent.name)
        return items

    def answered(self, turn: Turn, message: Message) -> Outgoing:
        result = message.result
        id = turn.ids[0] if turn.ids else result.call_id or ""
        return self.waiting.pop(id, None) or Outgoing(
            call_id(self.format, id), tool_name(self.format, turn.tool or result.name or "")
        )

    def own_result(self, message: Message, sent: Outgoing) -> Item:
        result = message.result
        items = message.items
        if sent.id != result.call_id:
            items = put(items, result.id_at, sent.id)
        item: Item = items[0]
        return item

    def text_block(self, text: str) -> Item:
        return {"type": "text", "text": text}

    def media_block(self, media: Media) -> Item | None:
        """None where the format cannot express it."""
        raise NotImplementedError

    def block(self, turn: Turn, part: Part) -> Item:
        if type(part) is Text:
            return self.text_block(part.text)
        if isinstance(part, Media):
            if (block := self.media_block(part)) is None:
                raise self.cannot(turn, describe(part))
            return block
        assert isinstance(part, Opaque)
        raise self.cannot(turn, f"{part.name[:60]!r} block from {turn.message.format}")

    def content(self, turn: Turn, parts: tuple[Part, ...]) -> str | list[Item]:
        """Foreign content in its simplest shape."""
        if len(parts) == 1 and type(parts[0]) is Text:
            return parts[0].text
        if all(type(part) is Text for part in parts):
            return words(parts)
        return [self.block(turn, part) for part in parts]

    def cannot(self, turn: Turn, thing: str) -> CannotCarry:
        return CannotCarry(
            f"event {turn.seq} holds something that the format {self.format!r} cannot carry: "
            f"{thing}. Take the event out with chat.exclude({turn.seq}), or replace its content "
            f"with chat.correct({turn.seq}, ...)"
        )

    def omit(self, turn: Turn, parts: Iterable[Part]) -> None:
        """Accounts for what is lost when only a message's text is sent."""
        for part in parts:
            if isinstance(part, Media | Opaque | Reasoning):
                self.encoded.omitted.append((turn.seq, label(part)))

    def with_tools(self, body: Item) -> Item:
        if self.draft.tools:
            body["tools"] = self.draft.tools
        return body | self.params
