"""Putting runs together from a log that an agent wrote entry by entry."""

from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default
from typing import Any

from .._formats import history_key
from .documents import Node
from .runs import Call, Run, make_run


def field(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None if there is none."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string(value: Any, *path: str) -> str | None:
    found = field(value, *path)
    return found if isinstance(found, str) and found else None


@dataclass
class Thread:
    """One agent's conversation. Each summary or rewind ends a run and starts the next."""

    id: str
    format: str
    parent: str | None = None
    title: str | None = None
    head: dict[str, Any] = default(default_factory=dict)
    """The body's other fields, such as its instructions."""
    history: list[Any] = default(default_factory=list)
    calls: list[Call] = default(default_factory=list)
    _times: list[float | None] = default(default_factory=list)
    _starts: list[int] = default(default_factory=list)
    _node: Node | None = None
    _inherited: int = 0
    _made: int = 0

    @property
    def answered(self) -> int:
        """The length of the history up to and including the start of its last reply."""
        return self._starts[-1] + 1 if self._starts else 0

    def add(self, node: Node, item: Any, time: float | None, call: Call | None = None) -> None:
        """Appends a wire message. `call` is given with the first message of each reply."""
        self._node = self._node or node
        if call:
            self.calls.append(call)
            self._starts.append(len(self.history))
        self.history.append(item)
        self._times.append(time)

    def inherit(self) -> None:
        """Marks all that is there so far as a copy, whose calls another run accounts for."""
        self._inherited = len(self.history)
        self.calls = [call._replace(usage=None) for call in self.calls]

    def restart(self, keep: int = 0) -> Iterator[Run]:
        """Gives the run so far, if it has anything new. The next starts with `keep` messages."""
        if self._node and len(self.history) > self._inherited:
            self._made += 1
            yield make_run(
                self._node,
                self._name(self._made),
                self.format,
                {**self.head, history_key(self.format): self.history},
                times=self._times,
                calls=self.calls,
                parent=self.parent,
                continues=self._name(self._made - 1) if self._made > 1 else None,
                inherited=self._inherited,
                title=self.title,
            )
        self.history, self._times, self._node = self.history[:keep], self._times[:keep], None
        self._starts = [start for start in self._starts if start < keep]
        self.calls = self.calls[: len(self._starts)]
        self.inherit()

    def _name(self, number: int) -> str:
        # The first has no number, so that it keeps its id when the log grows.
        return self.id if number == 1 else f"{self.id}-{number}"
