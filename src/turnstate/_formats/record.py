"""`WireFormat`: all that the rest of turnstate needs to know about one provider's API.

Each format has a folder whose `__init__.py` fills in one record, and `_formats/__init__.py`
registers it. Code outside that folder asks the record, and never compares a format's name. The
defaults describe an API with no special rules, so a format states only where it differs.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .._events.kinds import Role
from .models import MediaLimits, PriceTable
from .parts import Message, Part, Path, Result, Turn
from .paths import put

if TYPE_CHECKING:
    from .replies.reading import Reading
    from .replies.splicing import Splice
    from .writer import Writer

Json = dict[str, Any]
Items = list[Any]
ScriptedCalls = list[tuple[str, str, Json]]
"""The id, name and arguments of each tool call."""


@dataclass(frozen=True, kw_only=True)
class MessageRules:
    """How wire messages are read, and how one is made from content blocks."""

    read: Callable[[Role, Items], tuple[Part, ...]]
    divide: Callable[[Json], list[tuple[Role, Any]]]
    """Cuts one wire message into a piece for each party that speaks in it."""
    add_text: Callable[[Role, Items, str], Items]
    """Adds text to a message that has none."""
    instructions: Callable[[Json], Any] = lambda body: None
    """The item that stands for a request's top-level system prompt, if it has one."""
    expand: Callable[[Any], Any] = lambda history: history
    """Spells out the shorthands that the API takes in place of a list of messages."""
    text_block: Callable[[Role, str], Json] = lambda role, text: {"type": "text", "text": text}
    enclose: Callable[[Role, Items], Json] = lambda role, blocks: {"role": role, "content": blocks}
    """The wire message that holds these content blocks."""
    system_role: bool = True
    """A wire message can say that it is from the system."""
    runs: bool = False
    """One reply can be several items in a row."""


@dataclass(frozen=True, kw_only=True)
class EditRules:
    """What an edit must do besides changing the value at a part's path."""

    drop_emptied: Callable[[Items, set[int]], Items] = lambda items, edited: items
    """Removes those of the items at these indexes that have lost their last block."""
    drop_reasoning: Callable[[Items], Items] | None = None
    """For a format in which removing the reasoning blocks is not enough."""
    set_result: Callable[[Items, Result, str], Items] = lambda items, result, text: put(
        items, result.content_at, text
    )
    """Replaces all of a result's content with text."""
    result_value: Callable[[str, bool], Any] | None = None
    """For results that must be objects: the object for a text, given whether it is an error."""


@dataclass(frozen=True, kw_only=True)
class SendRules:
    """What the provider accepts in the history of a request."""

    call_id: re.Pattern[str] = re.compile(r".+", re.DOTALL)
    make_id: Callable[[str], str] = lambda letters: f"call_{letters}"
    """Makes an allowed call id from 24 letters and digits."""
    not_in_name: re.Pattern[str] = re.compile(r"[^A-Za-z0-9_-]")
    """The characters that the name in a tool call cannot have."""
    longest_name: int = 64
    takes_reasoning: Callable[[Turn, str, str, bool, bool], bool] = lambda *_: True
    """Whether a turn's reasoning may go back. It is given the turn, the format, the model, and
    the `stored` and `continued` of `sendable`."""
    refused: Callable[[Message], list[tuple[Path, str | None]]] = lambda message: []
    """The blocks of one of its own messages that it does not take back, each with its name in the
    report. A block that held nothing has no name."""
    names: bool = False
    """A message has a `name` field that the model sees. Otherwise the name goes into its text."""
    empty_text: bool = False
    """It takes a message whose text is empty."""
    system_in_place: bool = False
    """One of its own system messages can stay where it is, and so leaves earlier thinking valid."""
    binds_thinking: bool = False
    """Thinking is signed together with the tools and all else that came before it."""
    unsigned: re.Pattern[str] | None = None
    """Matches the whole of a first block of the system prompt that the provider takes off before
    it checks signatures or looks in its cache."""
    media_limits: Callable[[str], MediaLimits | None] = lambda model: None
    """The limits on images and bytes for a model, if they are known."""
    pauses: tuple[str, ...] = ()
    """The stop reasons after which a reply is sent back as it is, for the model to go on with."""
    ends_paused: Callable[[Message], bool] = lambda message: False
    """Whether a reply shows that it was paused, for one whose stop reason is not known."""
    takes_prefill: Callable[[str, Json], bool] = lambda model, params: False
    """Whether a model with these settings goes on with an assistant's text that ends a request."""
    pins: Callable[[Message], list[str]] = lambda message: []
    """Names for what one of its messages keeps in force, such as a setting or `ties.HISTORY`. The
    latest message to give each name stays in every request."""
    compaction_first: bool = False
    """The model sees nothing that comes before a compaction."""
    must_lead: Callable[[Message], bool] = lambda message: False
    """Whether a message holds a compaction that may stand nowhere but first."""
    stays_open: Callable[[Json], bool] = lambda block: False
    """Whether the conversation may go on after this call or result, with a result still to come."""
    piecemeal: bool = True
    """A caller may hand over one reply as several messages in a row."""


class ReplyReader(Protocol):
    """Reads what the provider sends back. A format's `replies` module is one."""

    def is_response(self, response: Json) -> bool: ...
    def is_chunk(self, chunk: Json) -> bool: ...
    def decode(self, response: Json) -> "Reading": ...
    def gather(self, chunks: list[Json]) -> "Reading": ...
    def compose(self, text: str, calls: ScriptedCalls) -> Json: ...


class ToolGroup(NamedTuple):
    """What one entry in a list of tools defines."""

    functions: list[Any]
    built_in: str | None = None
    """The name of any tool in it that the provider runs itself."""


@dataclass(frozen=True, kw_only=True)
class ToolRules:
    """How tools are defined."""

    write: Callable[[Json, Json, bool], Json]
    """Makes a definition from a name and description, a JSON schema, and whether it is strict."""
    function: Callable[[Json], list[Any] | None] = lambda tool: None
    """The function in a definition that has this format's shape, in a list; otherwise None."""
    built_in: Callable[[Json, str], object] = lambda tool, kind: False
    """Whether a definition with this type is one of the provider's own tools."""
    allows_type: Callable[[str], bool] = lambda kind: True
    """Whether a type that no format knows could be a new tool of this provider."""
    read_group: Callable[[Json, int, bool], ToolGroup | None] = lambda tool, at, wanted: None
    """Reads an entry that has no name and no type. It is given the entry's index, and whether
    the request is in this format."""
    write_group: Callable[[list[Json]], Json] | None = None
    """For a format that wants all functions in one entry. That entry must hold the list itself."""
    json_schema: Callable[[Json, Json, bool], Json] = lambda function, schema, own: schema
    """Turns a schema in the provider's dialect into JSON Schema. It is told whether the function
    is known to be in this format."""
    name: re.Pattern[str] = re.compile(r"[A-Za-z0-9_-]{1,128}")
    unique_names: bool = False
    strict: bool = False
    """Its definitions have OpenAI's `strict` flag."""
    lone: bool = False
    """The API takes one tool without a list around it."""


@dataclass(frozen=True, kw_only=True)
class ParamRules:
    """The settings that turnstate reads or writes itself."""

    length_keys: tuple[str, ...]
    """Every spelling of the limit on a reply's length, with the usual one first."""
    length_key: Callable[[str], str | None] = lambda model: None
    """The spelling for a model that refuses the usual one."""
    thinking_room: int = 4_000
    """Tokens to add to that limit, because a hosted model's reasoning counts against it."""
    schema_key: str
    """The setting that holds the schema of a structured answer."""
    ask_for_schema: Callable[[Json], Json]
    """The settings that ask for an answer in this JSON schema."""
    wrappers: tuple[str, ...] = ()
    """Settings that only hold other settings, which are taken out of them."""


@dataclass(frozen=True, kw_only=True)
class CacheRules:
    """How the provider's prefix cache behaves. The format's writer places the marks."""

    prices: PriceTable = ()
    automatic: bool = True
    """It caches a request that has no marks."""
    needs_marks: Callable[[str], bool] = lambda model: False
    """Whether, for this model, only a prefix that ended at a mark can be read back."""


def _never(data: Any) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Signs:
    """How to tell that data is in this format. `detect` tries the tests in the order given here."""

    rank: int = 0
    """Where data passes the same test of two formats, the lower rank wins."""
    request: Callable[[Json], bool] = _never
    message: Callable[[Json], bool] = _never
    block: Callable[[Json], bool] = _never
    """A content block that no other format has."""
    plain_message: Callable[[Json], bool] = _never
    """A message in which no block has shown a format."""
    opening: Callable[[Json], bool] = _never
    """The first message, once no message has shown a format."""
    tool: Callable[[Json], bool] = _never
    settings: Callable[[Json], bool] = _never
    hint: Callable[[Json], bool] = _never
    """A content block that is usual in this format, though other formats allow it."""
    item: Callable[[Json], bool] = _never
    """Not for `detect`: an object without a role is a whole message, and not a content block."""


@dataclass(frozen=True, kw_only=True)
class WireFormat:
    name: str
    """What users pass as `format`. It is stored with every message, so it can never change."""
    variant_of: str | None = None
    """The format whose messages and tool definitions this one shares."""
    paths: tuple[str, ...]
    """How the URL path of a request for a reply ends."""
    history_key: str
    """The key of a request that holds the conversation."""
    system_key: str | None = None
    """The key of a request that holds the system prompt; None where that is a message."""
    messages: MessageRules
    writer: "type[Writer]"
    replies: ReplyReader
    tools: ToolRules
    params: ParamRules
    splice: "type[Splice] | None" = None
    """Joins several replies into one. Without it, turnstate cannot answer a tool by itself."""
    edits: EditRules = EditRules()
    sending: SendRules = SendRules()
    cache: CacheRules = CacheRules()
    signs: Signs = Signs()

    @property
    def shape(self) -> str:
        """Formats with the same shape can send each other's messages and tools as they are."""
        return self.variant_of or self.name
