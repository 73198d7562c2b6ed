"""What is in force in a session: all that the next request is made from.

Theory of operation
-------------------

The log is the truth, and a `State` is what you get by applying its events in order (`fold.apply`).
Nothing else changes a state, so any process can rebuild one, and a snapshot is only a shortcut. A
rewind is the one event that is not applied on top: the log is folded again without what it undid.

A state holds three kinds of content, and a request is those laid end to end.

- `instructions` come first.
- `steps` are the messages that are still sent as messages. A step is a user's message, or a reply
  with the results of its calls. It stays or leaves whole, so no call loses its result. Steps
  that share an id, such as a server tool's call and its later result, do so together (`ties`).
- `pages` are the digest of the steps that have left, and `work` is the working set: named values,
  the plan, the summary, facts and the like.

Order comes from positions. A step's position is the number of its first event, and a page or an
item of the working set has the position of the step that it stands before. New things get the last
position, where they cost the provider's cache nothing.

Whatever changes something that was already sent calls `touch` with its position. That is all the
bookkeeping that the cache needs: `edited` is the first position that differs from the latest
request, and signed thinking after it is marked as no longer valid. Whatever takes an event out
calls `leave` with the reason, from which a request explains what it does not hold.

Under a budget a state does not grow with the log, because rebuilds remove steps and bound the
digest, and old reasons are merged. A state that others can see is never changed: a write folds into
a `clone`, which shares all values and copies only the containers.

What does not belong here: I/O, the clock, a provider's name, and any choice of what should leave.
The curator makes that choice, and it arrives as a `Rebuilt` event like any other.
"""

from bisect import bisect_left
from collections.abc import Iterable
from copy import copy
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from .._events.kinds import Change, Declared, FactValue, KnownValue, Line, Note, Requested, Span
from .._formats import send_rules
from .._settings.recipe import Recipe
from .digest import Page, introduced
from .gauge import Gauge
from .items import ApprovedPlan, Item, Key, Shown
from .steps import Entry, OpenCall, Step
from .ties import Ties

HEAD = 0
"""The position of the tools and instructions, which come before every step."""

_MOST_SPANS = 64
_CONTAINERS = (
    "instructions",
    "steps",
    "pages",
    "work",
    "facts",
    "declared",
    "values",
    "read",
    "again",
    "setbacks",
    "threads",
    "open",
    "ids",
    "gone",
    "heads",
    "gauges",
)


class Block(Struct, frozen=True):
    """A named block of instructions."""

    entry: Entry
    version: str | None


class Asked(Struct, frozen=True):
    """The latest request."""

    seq: int
    at: float
    payload: Requested
    settled: int


class HeldLine(Struct, frozen=True):
    event: int
    index: int
    line: Line
    day: str = ""
    """When the messages that it cites were said, as a request shows it."""


class Day(Struct, frozen=True, array_like=True):
    """A run of messages that were said on one day, which is counted from 1970 in UTC."""

    first: int
    last: int
    number: int


class HeldFact(Struct, frozen=True):
    event: int
    by: str
    value: FactValue


class HeldChange(Struct, frozen=True):
    event: int
    stamp: int
    change: Change


class Values(Struct, frozen=True):
    version: int
    fields: dict[str, tuple[HeldChange, ...]]
    """Each field's value, last; before it, those that would return if its evidence went."""


class Scratch:
    """What the curator has read. A state's clones share it, and it is no part of their value."""

    reading: Any = None
    is_full: bool = False
    """Whether steps have been read ahead of a rebuild, and not only the few that one kept."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scratch)


class State(Struct, kw_only=True):
    """Values inside the containers are never changed, so `clone` need not look into them."""

    seq: int = 0
    recipe: Recipe = Recipe()
    configured: int = 0
    subject: str | None = None
    needs: tuple[str, ...] = ()
    salt: str | None = None
    known: tuple[KnownValue, ...] = ()
    active: float | None = None
    """When the latest message was said; or with none since the last expiry, the first write."""
    touched: float = 0
    """The same, but an expiry does not clear it."""
    expired: int = 0
    scrubbed: int = 0
    """The last expiry, and the last one whose derived records have been removed."""
    instructions: dict[str, Block] = {}
    ever_set: frozenset[tuple[str, str]] = frozenset()
    """The names that have had a value, by their space, for writes with `default=True`."""
    steps: list[Step] = []
    pages: list[Page] = []
    """The digest of the steps that have left."""
    parked: tuple[Note, ...] = ()
    """Notes that are not sent for now."""
    recall: str | None = None
    """What the digest says of getting messages back. Until a request sets it, it says nothing."""
    work: dict[Key, Item] = {}
    shown: Shown = Shown()
    """The working set as messages."""
    lines: tuple[HeldLine, ...] = ()
    """The summary, oldest first."""
    days: tuple[Day, ...] = ()
    user_at: float | None = None
    """When the user's latest message was said."""
    facts: dict[str, HeldFact] = {}
    declared: dict[str, Declared] = {}
    values: dict[str, Values] = {}
    """This session's own changes to each typed state."""
    read: dict[str, int] = {}
    """How far each model-backed step has read."""
    again: dict[str, tuple[int, ...]] = {}
    """For each, the messages that have been corrected since it read them."""
    setbacks: dict[str, tuple[int, int]] = {}
    """For each such step, its failures in a row, and the event of the last."""
    cut: int = 0
    """The last event that a rebuild took out."""
    plan: ApprovedPlan | None = None
    draft: int = 0
    """The revision of the latest plan to be proposed."""
    threads: dict[str, int] = {}
    """Those that are open, and the events that opened them."""
    fading: int | None = None
    """A user's message in a closed thread, which stays only while it is the live request."""
    open: dict[str, OpenCall] = {}
    ids: set[str] = field(default_factory=set)
    gone: list[Span] = []
    asked: Asked | None = None
    edited: int | None = None
    """The first position that has changed since the latest request."""
    grown: bool = False
    """Whether a message has arrived since the latest request."""
    labelled: bool = False
    """Whether a message has arrived that labels for speakers would change."""
    heads: dict[str, str] = {}
    """The tools last sent in each format."""
    gauges: dict[str, Gauge] = {}
    scratch: Scratch = field(default_factory=Scratch)

    @property
    def settled(self) -> int:
        """The position after the digest's story. Most rebuilds change nothing before it."""
        story = (page for page in reversed(self.pages) if page.section == "story")
        return next((page.position + 1 for page in story), HEAD)

    def set_pages(self, pages: Iterable[Page]) -> None:
        ordered = sorted(pages, key=lambda page: page.position)
        self.pages = introduced(ordered, self.recall)
        for old, new in zip(ordered, self.pages, strict=True):
            if old is not new:
                self.touch(new.position)

    def offer(self, recall: str | None) -> None:
        """Notes how a request lets the model get messages back."""
        if recall != self.recall:
            self.recall = recall
            self.set_pages(self.pages)

    def clone(self) -> "State":
        twin = copy(self)
        for name in _CONTAINERS:
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def entry(self, name: str) -> Item | None:
        """The entry of the working set that has this name."""
        return self.work.get(Key("entry", name))

    def index(self, position: int) -> int:
        """The index of the first step at or after a position."""
        return bisect_left(self.steps, position, key=lambda step: step.seq)

    def next_position(self) -> int:
        """Where something new can go without changing what has been sent.

        That is the end, or just before a user's new message, so that theirs is the last word.
        """
        last = self.steps[-1] if self.steps else None
        asked = self.asked.seq if self.asked else 0
        if last and last.role == "user" and last.seq > asked:
            return last.seq
        return max(last.seq if last else 0, asked) + 1

    def find(self, seq: int) -> tuple[int, Entry] | None:
        """A message in force, and the index of its step."""
        # A late result belongs to an earlier step than its number suggests.
        for index in range(self.index(seq + 1) - 1, -1, -1):
            for entry in self.steps[index].entries:
                if entry.seq == seq:
                    return index, entry
        return None

    def put(self, index: int, old: Entry, new: Entry) -> None:
        """Changes one message of a step."""
        step = self.steps[index]
        self.steps[index] = replace(
            step,
            said=tuple(new if entry is old else entry for entry in step.said),
            results=tuple(new if entry is old else entry for entry in step.results),
        )
        self.touch(step.seq, spare_thinking=any(entry is old for entry in step.results))

    def remove(self, steps: Iterable[Step]) -> None:
        """Takes out some steps and all that are tied to them. No step leaves in any other way."""
        asked = {step.seq: step for step in steps}
        if not asked:
            return
        leaving = {step.seq: step for step in Ties(self.steps).whole(asked.values())}
        for entry in (e for seq, step in leaving.items() if seq not in asked for e in step.entries):
            self.leave(entry.seq, entry.seq, "tied", self.seq)
        self.steps = [step for step in self.steps if step.seq not in leaving]
        self.open = {key: call for key, call in self.open.items() if call.step not in leaving}
        self.ids -= {key for step in leaving.values() for e in step.said for key in e.turn.ids}
        self.touch(min(leaving))
        if any(step.role == "system" for step in leaving.values()):
            self.unbind(HEAD)  # Some formats move these to the top of the request.

    def touch(self, position: int, *, spare_thinking: bool = False) -> None:
        """Notes an edit. The cache is lost from there on, and so is thinking bound to it."""
        self.edited = position if self.edited is None else min(self.edited, position)
        self.unbind(position + spare_thinking)

    def unbind(self, position: int) -> None:
        for index in range(self.index(position), len(self.steps)):
            step = self.steps[index]
            if any(not entry.turn.unbound and entry.thinks for entry in step.said):
                said = tuple(entry.changed(unbound=True) for entry in step.said)
                self.steps[index] = replace(step, said=said)

    def retool(self, format: str, head: str) -> None:
        """Notes the tools of a request. Thinking is bound to them too."""
        if self.heads.get(format, head) != head and send_rules(format).binds_thinking:
            self.unbind(HEAD)
        self.heads[format] = head

    def leave(self, first: int, last: int, reason: str, by: int | None = None) -> None:
        """Records why events are in no later request."""
        self.gone.append(Span(first, last, reason, by))
        if len(self.gone) > _MOST_SPANS:
            # The log keeps the detail; requests need not repeat it for ever.
            old, self.gone = self.gone[: _MOST_SPANS // 2], self.gone[_MOST_SPANS // 2 :]
            self.gone.insert(0, Span(min(s.first for s in old), max(s.last for s in old), "past"))
