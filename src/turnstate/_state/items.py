"""The entries of the working set, and how a request shows them."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from .delimit import delimited, pointing, written
from .steps import Entry

_VOLATILE = ("todo", "artifact", "draft", "progress", "found", "retrieved", "state", "move")
_TAGS = {
    "state": ("state", "what the application knows now"),
    "move": ("move", "the application has decided what your reply must do"),
    "artifact": ("artifact", "in force now"),
    "summary": (
        "summary",
        "checked notes on the earlier conversation; a later one outranks an earlier",
    ),
    "fact": ("facts", "what the user has said about themselves"),
    "found": ("found", "earlier messages that may bear on the next one"),
    "endings": ("found", "how earlier conversations with this user ended"),
    "retrieved": ("retrieved", "looked up for this turn"),
}
_WHOLE = ("artifact", "summary", "found", "endings", "retrieved", "state", "move")
"""These are not indented, so only tags of their own show where each ends."""
OPTIONAL = ("summary", "fact", "endings", "found")
"""A request can do without these, if it must."""
_LABELS = {
    "constraint": "Constraint",
    "decision": "Decision",
    "todo": "To do",
    "lesson": "Lesson",
    "finding": "Finding",
}


Space = Literal[
    "entry",
    "draft",
    "plan",
    "progress",
    "summary",
    "fact",
    "found",
    "endings",
    "retrieved",
    "state",
    "move",
]
_SPACES: dict[str, Space] = {space: space for space in get_args(Space)}


class Key(NamedTuple):
    """Finds an item. Tasks, constraints and all else that `chat.work` sets share the space "entry".

    Each other sort has a space of its own, so no name that a caller picks can collide with one.
    """

    space: Space
    name: str = ""


DRAFT, SUMMARY, MOVE = Key("draft"), Key("summary"), Key("move")


def key_of(sort: str, name: str) -> Key:
    return Key(_SPACES.get(sort, "entry"), name)


class Statement(NamedTuple):
    event: int
    quote: str | None


class Item(Struct, frozen=True, kw_only=True):
    name: str = ""
    sort: str
    text: str
    why: str | None = None
    by: str = "application"
    credit: str = ""
    """Who said it and when, if a model noticed it."""
    seq: int
    position: int
    statements: tuple[Statement, ...] = ()
    sources: tuple[int, ...] = ()
    """Events that it repeats, all of which must still stand."""
    also: tuple[int, ...] = ()
    """Other events whose content it shows."""
    former: tuple[str, ...] = ()
    """Its last few values, for `check` to look for."""

    @property
    def key(self) -> Key:
        return key_of(self.sort, self.name)

    @property
    def is_entry(self) -> bool:
        """Whether it was set through `chat.work` or the model's tool for notes."""
        return self.sort not in _SPACES

    @property
    def title(self) -> str:
        """What an error calls it."""
        return self.name if self.is_entry else f"{self.sort} {self.name}".strip()

    @property
    def is_rule(self) -> bool:
        """Only what the application itself wrote gets the system role."""
        return self.sort == "constraint" and self.by == "application" and not self.statements

    @property
    def volatile(self) -> bool:
        return self.sort in _VOLATILE

    @property
    def line(self) -> str:
        if self.sort == "artifact":
            return f"Artifact {self.name}, latest version{self._reason}:\n{self.text}"
        if self.sort in _WHOLE:
            return self.text
        label = "Task: " if self.sort == "task" else ""
        if self.sort in _LABELS:
            label = f"{_LABELS[self.sort]} {self.name}: "
        # Indented, a value's further lines cannot pass for entries of their own.
        return "\n  ".join(f"{label}{self.text}{self._reason}".splitlines())

    @property
    def _reason(self) -> str:
        notes = [f"why: {self.why}"] if self.why else []
        if self.by == "model":  # A model can note a constraint only by quoting the user.
            author = "the user" if self.sort == "constraint" else "the assistant"
            notes.append(f"from {self.credit or author}")
        return f" ({'; '.join(notes)})" if notes else ""


class ApprovedPlan(Struct, frozen=True):
    """The approved plan."""

    revision: int
    steps: tuple[str, ...]
    done: frozenset[int] = frozenset()


class Group(NamedTuple):
    """Entries that are sent as one message, just before the step at or after `position`."""

    position: int
    volatile: bool
    layer: str
    entry: Entry


class Shown(Struct, frozen=True):
    rules: Entry | None = None
    groups: tuple[Group, ...] = ()


def show(items: Iterable[Item]) -> Shown:
    ordered = sorted(items, key=lambda item: (_place(item), item.seq))
    rules = [item.line for item in sorted(ordered, key=lambda item: item.name) if item.is_rule]
    groups = []
    for (position, volatile, _, tag), some in groupby(
        (i for i in ordered if not i.is_rule), _place
    ):
        first, *others = some
        entry = delimited(*tag, "\n".join(item.line for item in (first, *others)))
        if first.sort == "found" and not others:
            entry = pointing(entry, first.text, f"{first.seq}.0")
        groups.append(Group(position, volatile, _layer(tag[0], volatile), entry))
    return Shown(written("system", "\n".join(rules)) if rules else None, tuple(groups))


def _layer(tag: str, volatile: bool) -> str:
    own = {"summary": "summary", "facts": "facts", "found": "search"}
    return own.get(tag, "tail" if volatile else "carried")


def _place(item: Item) -> tuple[int, bool, int, tuple[str, str]]:
    tag = _TAGS.get(item.sort, ("working-set", "in force now"))
    return item.position, item.volatile, item.seq if item.sort in _WHOLE else 0, tag
