"""The entries of the working set, and how a request shows them."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from .delimit import delimited, written
from .steps import Entry

_VOLATILE = ("todo", "artifact", "draft", "progress")
_LABELS = {
    "constraint": "Constraint",
    "decision": "Decision",
    "todo": "To do",
    "lesson": "Lesson",
    "finding": "Finding",
}


class Statement(NamedTuple):
    event: int
    quote: str | None


class Item(Struct, frozen=True, kw_only=True):
    name: str
    sort: str
    text: str
    why: str | None = None
    by: str = "application"
    seq: int
    position: int
    statements: tuple[Statement, ...] = ()
    former: tuple[str, ...] = ()
    """Its last few values, for `check` to look for."""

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
        label = "Task: " if self.sort == "task" else ""
        if self.sort in _LABELS:
            label = f"{_LABELS[self.sort]} {self.name}: "
        # Indented, a value's further lines cannot pass for entries of their own.
        return "\n  ".join(f"{label}{self.text}{self._reason}".splitlines())

    @property
    def _reason(self) -> str:
        notes = [f"why: {self.why}"] if self.why else []
        notes += ["from the assistant"] if self.by == "model" else []
        return f" ({'; '.join(notes)})" if notes else ""


class Plan(Struct, frozen=True):
    """The approved plan."""

    revision: int
    steps: tuple[str, ...]
    done: frozenset[int] = frozenset()


class Group(NamedTuple):
    """Entries that are sent as one message, just before the step at or after `position`."""

    position: int
    volatile: bool
    entry: Entry


class Shown(Struct, frozen=True):
    rules: Entry | None = None
    groups: tuple[Group, ...] = ()


def show(items: Iterable[Item]) -> Shown:
    ordered = sorted(items, key=lambda item: (item.position, item.volatile, item.seq))
    rules = [item.line for item in sorted(ordered, key=lambda item: item.name) if item.is_rule]
    groups = []
    for (position, volatile, alone), some in groupby((i for i in ordered if not i.is_rule), _place):
        text = "\n".join(item.line for item in some)
        entry = delimited("artifact" if alone else "working-set", "in force now", text)
        groups.append(Group(position, volatile, entry))
    return Shown(written("system", "\n".join(rules)) if rules else None, tuple(groups))


def _place(item: Item) -> tuple[int, bool, int]:
    # An artifact is not indented, so only tags of its own show where it ends.
    return item.position, item.volatile, item.seq if item.sort == "artifact" else 0
