"""The one shape that every wire format is read into.

A `Message` keeps the wire data that it came from, so its own format gets it back whole. Its parts
are a reading of that data, for counting, curating and converting to another format. Parts know
where they lie in the wire data, so that one piece of code can edit a message of any format.
"""

from typing import Any, Literal

from msgspec import Struct

from .._events.kinds import Role, Usage

Path = tuple[int | str, ...]
"""Keys and indexes that lead from `Message.items` to a value."""

_LONGEST_NAME = 64


class Text(Struct, frozen=True, tag=True):
    text: str
    at: Path = ()
    """The string itself, where other parts point at their block."""
    block: Path = ()
    """The block that holds it; empty where it is a message's whole content."""
    parsed: bool = False
    """The wire holds a JSON value, and `text` is that value written out."""


class Media(Struct, frozen=True, tag=True):
    kind: Literal["image", "document", "audio", "video"]
    mime: str | None = None
    data: str | None = None
    """Base64."""
    url: str | None = None
    file_id: str | None = None
    """Means something only to the provider that issued it."""
    name: str | None = None
    at: Path = ()
    issuer: str | None = None
    """Whose `file_id` it is: "openai", "anthropic" or "gemini"."""


class Opaque(Struct, frozen=True, tag=True):
    """A block that only its own format understands: a server tool's trace, or a new kind."""

    name: str
    block: Any
    at: Path = ()


class Reasoning(Struct, frozen=True, tag=True):
    text: str
    sealed: int = 0
    """Characters of encrypted reasoning that the provider will turn back into input."""
    at: Path = ()
    replayable: bool = True
    """False for Anthropic thinking that lacks its signature."""


class ToolCall(Struct, frozen=True, tag="Call"):  # Stored snapshots hold the tag.
    id: str | None
    name: str
    arguments: str
    """JSON text as the model wrote it, or `json.dumps` of an object. It may not parse."""
    at: Path = ()
    id_at: Path = ()
    name_at: Path = ()
    arguments_at: Path = ()
    parsed: bool = False
    """The wire holds the arguments as an object."""
    kind: str = "function"
    """The wire's name for any other sort of call, which its result has to match."""
    sealed: int = 0
    """Characters of the thought signature that has to stay on the call."""
    origin: dict[str, Any] | None = None
    """Its `toolset_name`, `namespace` and `caller`, if it has any of them."""


class Result(Struct, frozen=True, tag=True):
    call_id: str | None
    name: str | None
    parts: tuple[Text | Media | Opaque, ...]
    error: bool = False
    at: Path = ()
    id_at: Path = ()
    content_at: Path = ()
    """Empty where the content has a fixed structure that a string cannot replace."""


Part = Text | Media | Opaque | Reasoning | ToolCall | Result


class Message(Struct, frozen=True):
    """What one party said. A message with the role "tool" has exactly one part, a `Result`."""

    role: Role
    format: str
    """A wire format, or "plain" for content that came from no provider."""
    items: list[Any]
    parts: tuple[Part, ...]
    joined: bool = False
    """It shared one wire message with the message before it."""

    @property
    def content(self) -> tuple[Part, ...]:
        """The parts, or for a tool message the parts of its result."""
        first = self.parts[0] if self.parts else None
        return first.parts if isinstance(first, Result) else self.parts

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if isinstance(part, Text) and part.text)

    @property
    def speaker(self) -> str | None:
        """The `name` that tells its author from others in the same role, if it has one."""
        first = self.items[0] if self.items else None
        if not isinstance(first, dict):
            return None
        # On a call or a result that is an item of its own, a name is that of the tool.
        own = "role" in first or (self.format == "plain" and self.role != "tool")
        name = first.get("name") if own else None
        return name.strip()[:_LONGEST_NAME] or None if isinstance(name, str) else None

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def result(self) -> Result:
        result = self.parts[0]
        assert isinstance(result, Result)
        return result


class Turn(Struct, frozen=True):
    """A message in its place in a request."""

    message: Message
    seq: int = 0
    """Its event, for errors and reports; 0 for text that the assembler wrote."""
    ids: tuple[str, ...] = ()
    """An id for each of its calls, or the id of the call that it answers. They are unique in the
    request and the same in every request; each is the message's own id wherever that is unique."""
    tool: str | None = None
    """For a result, the name of the tool that was called."""
    model: str | None = None
    """The model that wrote it, where known."""
    unbound: bool = False
    """Something before it has changed since it was written, which voids thinking bound to that."""
    paused: bool = False
    """The provider stopped it early, and goes on with it when it is sent back."""


class Draft(Struct, frozen=True, kw_only=True):
    """A request before it has a wire format.

    Every call in `turns` is answered once. The results follow the assistant turn that made the
    calls, or the last of several assistant turns in a row.
    """

    format: str
    model: str
    system: list[Turn]
    turns: list[Turn]
    tools: list[Any] = []
    """Already in this format's shape."""
    params: dict[str, Any] = {}
    marks: tuple[int, ...] = ()
    """Where a cached prefix should end, as numbers of leading turns, in rising order: 0 is after
    the tools and instructions, `len(turns)` is the end. At most three."""
    cache_key: str | None = None
    open: bool = False
    """It is a transcript, not a request: it may end with the assistant, or with its calls."""


class Encoded(Struct, kw_only=True):
    body: dict[str, Any]
    """May share objects with the draft; whoever hands it out copies it."""
    added: list[str] = []
    """Text that the format's rules forced in, one entry for each message or block added."""
    omitted: list[tuple[int, str]] = []
    """An event, and the name of a part of it that this format could not take."""
    silent: list[int] = []
    """Events of which nothing was left to send."""


class Outcome(Struct, frozen=True, kw_only=True):
    """A provider's response, whole or gathered from a stream."""

    message: Message
    """Without unfinished calls or unfinished reasoning."""
    usage: Usage | None = None
    finish: str | None = None
    interrupted: bool = False
    error: Any = None
    """An error that arrived in place of a response, or inside a stream."""


class Overflow(Struct, frozen=True):
    """A provider's word that the input was too long, with its figures where it gave them."""

    counted: int | None = None
    limit: int | None = None
