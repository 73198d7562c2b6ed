"""The kinds of event. This module is the stored format: fields are added, never changed.

A field that equals its default is not stored, so a default can never change either.
Events refer to each other by number.
"""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec import Struct

from .._base.ranges import Range

Role = Literal["system", "user", "assistant", "tool"]
Section = Literal["story", "excerpts", "status"]
Author = Literal["application", "rule", "model"]


class Usage(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The token counts that the provider reported for one reply.

    A count is None if the provider did not report it.
    """

    input: int | None = None
    """All input tokens, including those read from or written to the cache, for every provider."""
    output: int | None = None
    """The tokens that the model wrote, including its reasoning."""
    cache_read: int | None = None
    """The input tokens that were read from the provider's cache."""
    cache_write: int | None = None
    """The input tokens that were written to the provider's cache."""


class Payload(Struct, frozen=True, omit_defaults=True, kw_only=True):
    kind: ClassVar[str]
    for_model: ClassVar[bool] = False
    """Whether it is content that a request could hold, and not only a record."""

    @property
    def target(self) -> int | None:
        """The earlier event whose standing this one changes. Stores index it."""
        return None

    @property
    def content(self) -> Any:
        """The data whose strings a stored request may point to instead of copying them."""
        return None


class KnownValue(Struct, frozen=True, kw_only=True):
    """Enough to recognise a value that the application named, and not the value itself."""

    label: str
    salt: str
    length: int
    digest: str
    one_word: bool


class Configured(Payload, frozen=True, kw_only=True):
    kind = "recipe"
    recipe: dict[str, Any]
    subject: str | None = None
    needs: list[str] = []
    """The recipe's functions without which a process must not carry on."""
    salt: str | None = None
    """What makes a value's placeholder the same on every turn, and another for another person."""
    known: list[KnownValue] = []
    """In the order in which they were given. Later events only add to them."""


class Wire(Payload, frozen=True, kw_only=True):
    """Content kept exactly as its format wrote it; "plain" content came from no provider."""

    for_model = True
    format: str = "plain"
    items: list[Any]

    @property
    def content(self) -> Any:
        return self.items


class Instructed(Wire, frozen=True, kw_only=True):
    """One named block of instructions. With no items, the block is withdrawn."""

    kind = "instructions"
    role: ClassVar[Role] = "system"
    name: str
    version: str | None = None


class HandedOff(Instructed, frozen=True, kw_only=True):
    kind = "handoff"
    to: str


class Said(Wire, frozen=True, kw_only=True):
    """A message. One tool result is one event."""

    role: ClassVar[Role]
    joined: bool = False
    """It shared one wire message with the event before it."""
    recap: bool = False
    """The caller put it in the place of older messages, which it sums up."""


class SystemSaid(Said, frozen=True, kw_only=True):
    kind = "system"
    role = "system"


class UserSaid(Said, frozen=True, kw_only=True):
    kind = "user"
    role = "user"


class AssistantSaid(Said, frozen=True, kw_only=True):
    kind = "assistant"
    role = "assistant"
    request: int | None = None
    usage: Usage | None = None
    model: str | None = None
    """The model that an imported log names. Other replies have it in their request."""
    finish: str | None = None
    interrupted: bool = False
    withheld: str | None = None
    """Why nobody may see it."""
    unseen: bool = False
    """It calls the recall tool, and the caller was given it without those calls."""
    follows: list[int] = []
    """Earlier replies that only recalled, which the caller was given as the start of this one."""
    mark: str | None = None
    """If it is unseen or follows others, the `Tombstone.mark` of what the caller was given."""


class Loan(Struct, frozen=True):
    """A message of another of the subject's sessions, of which an event holds a copy."""

    session: str
    event: int
    mark: int
    """A checksum of the words that it had."""


class ToolSaid(Said, frozen=True, kw_only=True):
    kind = "tool_result"
    role = "tool"
    denied: bool = False
    sources: list[int] = []
    """The events whose content this result repeats. If one of them goes, it goes."""
    repair: int | None = None
    """The event whose call never finished; this result was written to stand in."""
    unseen: bool = False
    """turnstate answered the call by itself, so no caller's list has this result."""
    loans: list[Loan] = []
    """The messages of other sessions that it repeats. Its call is then among its `sources`."""


class Refusal(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A model refused a request of this estimated size as too long."""

    model: str
    estimate: int
    counted: int | None = None
    """The provider's own count of the input, where its error gave one."""
    limit: int | None = None


class Failed(Payload, frozen=True, kw_only=True):
    kind = "failure"
    request: int
    error: str
    overflow: Refusal | None = None

    @property
    def target(self) -> int | None:
        return self.request if self.overflow else None


class Excluded(Payload, frozen=True, kw_only=True):
    kind = "exclusion"
    event: int
    reason: str = "excluded"
    """Or, for a reply, "withheld" or "replaced", which also hide it from the person; or
    "dropped", for what a caller put into its list for one call only."""
    why: str | None = None

    @property
    def target(self) -> int:
        return self.event


class Corrected(Wire, frozen=True, kw_only=True):
    kind = "correction"
    event: int
    role: Role
    why: str | None = None

    @property
    def target(self) -> int:
        return self.event


class Revised(Corrected, frozen=True, kw_only=True):
    """The caller's own list now has other content for a message, such as a result left blank.

    Requests follow the caller. Unlike a correction, it does not say that the original was wrong.
    """

    kind = "revision"


class Rewound(Payload, frozen=True, kw_only=True):
    """Events from `before` up to this one no longer count."""

    kind = "rewind"
    before: int
    why: str | None = None
    branch: bool = False
    """A caller's list went another way, and may come back to the line that ends here."""
    resumes: bool = False
    """It comes back to such a line: all is as it was just before `before`, whatever came since."""
    side: bool = False
    """What follows is a call beside the conversation, such as one for its title."""

    @property
    def target(self) -> int:
        return self.before


class Forked(Payload, frozen=True, kw_only=True):
    """The events before this one are copies from another session."""

    kind = "fork"
    parent: str
    at: int


class Struck(Payload, frozen=True, kw_only=True):
    """Some words of a message stated a value that has been replaced."""

    kind = "strike"
    event: int
    quote: str
    fact: str | None = None
    """The name of the fact that had the value. The message's other facts then stay.

    If it is empty, all of them stay.
    """

    @property
    def target(self) -> int:
        return self.event


class Noted(Payload, frozen=True, kw_only=True):
    """An entry of the working set gets a value."""

    kind = "work"
    for_model = True
    name: str
    sort: str
    text: str
    why: str | None = None
    source: int | None = None
    quote: str | None = None
    by: Author = "application"
    said_by: str | None = None
    """If a model noticed it: "user", "assistant" or "tool", whichever wrote its source."""
    said_at: float | None = None


class Cleared(Payload, frozen=True, kw_only=True):
    kind = "work_end"
    name: str
    done: bool = False
    why: str | None = None


class ThreadOpened(Payload, frozen=True, kw_only=True):
    kind = "thread"
    name: str


class ThreadClosed(Payload, frozen=True, kw_only=True):
    """The steps after `opened`, up to `last`, leave."""

    kind = "thread_end"
    opened: int
    last: int
    outcome: Literal["concluded", "abandoned"]

    @property
    def target(self) -> int:
        return self.opened


class Proposed(Payload, frozen=True, kw_only=True):
    kind = "plan"
    for_model = True
    revision: int
    steps: list[str]
    by: Author = "application"


class Approved(Payload, frozen=True, kw_only=True):
    kind = "plan_approval"
    for_model = True
    revision: int
    steps: list[str]
    by: str | None = None


class Completed(Payload, frozen=True, kw_only=True):
    kind = "plan_step"
    for_model = True
    revision: int
    step: int
    by: Author = "application"


class Stub(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What stands for part of a message in later requests."""

    event: int
    why: str
    text: str | None = None
    arguments: dict[str, str] = {}
    """Shorter arguments, as JSON text, by the position of the call in the message."""
    reasoning: bool = True
    """False once the message's reasoning is no longer sent."""
    source: int | None = None
    """The event whose content `text` repeats, if that is another. If it goes, this goes."""


class Note(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What the digest keeps of one message, call or result: a heading and some of its lines."""

    event: int
    step: int
    sort: str
    """What it is a note of, which decides how long it is worth keeping."""
    text: str
    subject: str | None = None
    """A fingerprint of the call: a later result for the same one supersedes this."""
    section: Section = "story"
    """The story is shown where it happened. The other sections follow all of it."""
    file: str | None = None
    """A fingerprint of the path that it is about."""
    times: int = 1
    """How many calls it counts."""
    cites: tuple[int, ...] = ()
    """Other events that it draws on. If one of them goes, it goes."""
    in_call: bool = False
    """Its first line opens a call as JSON, and the rest are strings from its last argument."""
    parked: bool = False
    """It is not sent, and is kept for the next rebuild. Such notes come last in theirs."""

    @property
    def events(self) -> tuple[int, ...]:
        return self.event, *self.cites


class Rebuilt(Payload, frozen=True, kw_only=True):
    """Curation: what left the request, what stands for it, why, and who decided."""

    kind = "rebuild"
    why: str
    by: Author = "rule"
    curator: str = "digest-1"
    """The name of the curator that chose it."""
    dropped: list[Range] = []
    stubs: list[Stub] = []
    notes: list[Note] = []
    shed: bool = False
    """The summary, facts and hits leave too, until there is room for them again."""
    since: int | None = None
    """The notes also take the place of the digest's notes from this step on."""
    end: int | None = None
    """The position of the notes that are no part of the story."""
    before: int
    after: int
    """The size of the request in tokens, before and after."""
    cost: int = 0
    """What writing the new prefix costs over reading the old, in tokens at the plain price."""
    saving: int = 0
    """What each later request is expected to save, in the same unit."""

    @property
    def content(self) -> Any:
        return [[stub.text for stub in self.stubs], [note.text for note in self.notes]]


class Provided(Payload, frozen=True, kw_only=True):
    """Context under a name, in place of any before it: a retrieved item, search hits, a fact."""

    kind = "context"
    for_model = True
    name: str
    sort: str
    text: str | None = None
    """None takes it away."""
    sources: list[int] = []
    """The events that it repeats. If one of them goes, it goes."""
    origin: str | None = None
    """Where it came from, if that is outside this log."""
    loans: list[Loan] = []
    """The messages of other sessions that it repeats. Erasing one of them erases it."""

    @property
    def content(self) -> Any:
        return self.text


class Answered(Payload, frozen=True, kw_only=True):
    """A model's reply to one of our own requests, which is no part of the conversation."""

    kind = "answer"
    request: int
    format: str
    items: list[Any]
    usage: Usage | None = None
    finish: str | None = None


class Setback(Payload, frozen=True, kw_only=True):
    """A model-backed step came to nothing, and will wait before it is tried again."""

    kind = "setback"
    purpose: str
    request: int | None = None
    why: str


class Rejected(Struct, frozen=True):
    text: str
    why: str


class Derived(Payload, frozen=True, kw_only=True):
    """What a model-backed step made of the messages that it read."""

    request: int | None = None
    through: int = 0
    """The last event that it read; 0 if it read nothing new."""
    rejected: list[Rejected] = []

    @property
    def purpose(self) -> str:
        return self.kind


class Line(Struct, frozen=True, omit_defaults=True, kw_only=True):
    text: str
    cites: tuple[int, ...]
    tokens: int
    obligation: bool = False
    """It records a request, a promise or a consent."""
    by: Author = "model"
    level: int = 0
    """How many times its stretch has been written again, shorter, from the originals."""
    change: bool = False
    """It changes or withdraws something that may have been said earlier."""


class Summarised(Derived, frozen=True, kw_only=True):
    kind = "summary"
    for_model = True
    lines: list[Line] = []
    retired: list[tuple[int, int]] = []
    """Earlier lines that leave, each as its event and its index there."""

    @property
    def purpose(self) -> str:
        return "summary" if self.through else "condense"


class FactValue(Struct, frozen=True, omit_defaults=True, kw_only=True):
    name: str
    text: str | None = None
    """None records that the fact was removed."""
    event: int | None = None
    quote: str | None = None
    at: float
    """When it was said, which decides between sessions."""
    quoted: bool = False
    """The text is the user's own words, since the model's wording could not be confirmed."""
    adds: bool = False
    """It still states the value that it replaced."""
    vital: bool = False
    pinned: bool = False
    until: float | None = None


class FactsFound(Derived, frozen=True, kw_only=True):
    kind = "facts"
    facts: list[FactValue] = []
    by: Author = "model"


class Noticed(Derived, frozen=True, kw_only=True):
    """Messages were read for changes to the working set. Those are the events just before it."""

    kind = "notice"


class Declared(Payload, frozen=True, kw_only=True):
    """What any process needs in order to show a typed state, without its class."""

    kind = "state_schema"
    name: str
    version: int = 1
    scope: Literal["session", "subject"] = "session"
    fields: list[str]
    defaults: dict[str, Any] = {}
    hidden: list[str] = []
    protected: list[str] = []
    update: bool = False
    share: float = 0.25


class Change(Struct, frozen=True, omit_defaults=True, kw_only=True):
    value: Any
    event: int | None = None
    quote: str | None = None


class Changed(Derived, frozen=True, kw_only=True):
    """New values for some fields of a typed state; or with none, a patch that was refused."""

    kind = "state"
    name: str
    version: int = 1
    stamp: int = 0
    """Orders changes across a subject's sessions."""
    changes: dict[str, Change] = {}
    by: Literal["application", "model", "migration"] = "application"
    why: str | None = None

    @property
    def purpose(self) -> str:
        return f"state:{self.name}"


class Moved(Payload, frozen=True, kw_only=True):
    """What the application's policy chose for this turn, and the states that it chose from."""

    kind = "move"
    for_model = True
    name: str
    text: str
    why: str | None = None
    states: dict[str, Any] = {}
    retry: bool = False
    """It is the same move again, after a guard withheld the reply."""


class Missed(Payload, frozen=True, kw_only=True):
    """The application says that the latest reply forgot something. It is only for diagnosis."""

    kind = "miss"
    fact: str
    source: int | None = None
    """The event in which it was said."""


class Described(Payload, frozen=True, kw_only=True):
    """The session's whole title and metadata. The latest one holds, even if it was rewound."""

    kind = "description"
    title: str | None = None
    metadata: dict[str, Any] = {}


class Expired(Payload, frozen=True, kw_only=True):
    """Nothing of the conversation before this reaches a request again. No rewind undoes it."""

    kind = "expiry"

    @property
    def target(self) -> int:
        return 1


class Tombstone(Payload, frozen=True, kw_only=True):
    """It stands where an event was."""

    kind = "tombstone"
    was: str
    reason: Literal["erased", "expired"]
    mark: str | None = None
    """For a message: 16 bits of a keyed hash, by which `sync` knows it in a caller's list."""


class Scrubbed(Payload, frozen=True, kw_only=True):
    """Earlier events were taken out of the log, or lost some of their content."""

    kind = "erasure"
    reason: Literal["erased", "expired"]
    events: list[Range]


class Span(NamedTuple):
    """Why a run of events is not in a request, or not whole."""

    first: int
    last: int
    reason: str
    by: int | None = None
    """The event that decided it."""


class Caching(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a request left in the provider's cache, and why it could not read the one before."""

    ttl: float = 0
    """The seconds for which all of it stays cached, or 0 if a mark was needed and none was set."""
    head_ttl: float = 0
    """The same for its tools and instructions."""
    only_end: bool = False
    """The provider needs marks, and there was none before the last message."""
    tools: int = 0
    """How many tools it had."""
    order: str = ""
    """A fingerprint of the tools in their order. The next two are fingerprints too."""
    schema: str = ""
    instructions: str = ""
    breaks: tuple[str, ...] = ()
    """Any of model, tool_added, tool_removed, tool_changed, tools_reordered, schema, no_mark,
    pause, instructions, rebuild and edit. A rebuild made between requests counts as an edit."""


class Requested(Payload, frozen=True, kw_only=True):
    """A request, stored as its difference from an earlier one (see `delta`)."""

    kind = "request"
    purpose: str = "reply"
    format: str
    model: str
    base: int | None = None
    lists: dict[str, list[Any]]
    check: str
    """A fingerprint of the body's bytes."""
    head: str
    """A fingerprint of the tools."""
    estimate: int
    """The counter's figure before anything learned from usage was applied."""
    layers: dict[str, int]
    budget: int | None = None
    cached: int = 0
    rebuild: int | None = None
    recall: str | None = None
    """What its digest said of getting messages back, which may be empty."""
    labels: bool = False
    """Whether speakers' names would have gone into the text of a format with no field for them."""
    caching: Caching | None = None


class Record(Struct, frozen=True):
    """One event of one session."""

    seq: int
    at: float
    """Seconds since 1970, UTC."""
    payload: Payload


SAID: dict[Role, type[Said]] = {
    said.role: said for said in (SystemSaid, UserSaid, AssistantSaid, ToolSaid)
}


def _with_kind(base: type[Payload]) -> Iterator[type[Payload]]:
    for payload in base.__subclasses__():
        if "kind" in vars(payload):
            yield payload
        yield from _with_kind(payload)


KINDS = {payload.kind: payload for payload in _with_kind(Payload)}
