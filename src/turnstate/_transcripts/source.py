"""What a reader is given, and what it has to provide."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from .documents import CutShort, Node
from .runs import Run


def stem_of(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/").removesuffix(".gz")).stem


class Skipped(NamedTuple):
    """A file, or a part of one, that was left out."""

    file: str
    reason: str
    """A whole message, which starts with the file's name."""


@dataclass(frozen=True)
class Source:
    """One file, which may be inside an archive."""

    name: str
    """What messages call it."""
    documents_read: Iterator[Node]
    skipped: list[Skipped]
    format: str | None = None
    """The wire format that the user named, if any."""
    beside: frozenset[str] = frozenset()
    """The names, without folder or extension, of all the files that are being read."""

    @property
    def stem(self) -> str:
        """A name for a run that has no id."""
        return "stdin" if self.name == "standard input" else stem_of(self.name)

    def documents(self, *, growing: bool = False) -> Iterator[Node]:
        """The file's JSON values, of which there is at least one. They can be read only once.

        Pass `growing` for a log that a program appends to, whose last line may be half written.
        """
        try:
            yield from self.documents_read
        except CutShort as error:
            if not growing:
                raise
            self.skip(f"{error.place}: the last line is only half written")

    def entries(self) -> Iterator[Node]:
        """The objects of a log that a program appends to, one on each line."""
        for node in self.documents(growing=True):
            if not isinstance(node.value, dict):
                raise node.error(f"an entry must be an object, not {node.value!r:.60}")
            yield node

    def skip(self, reason: object) -> None:
        """Notes that a part of the file was left out. `reason` is usually `node.error(...)`."""
        self.skipped.append(Skipped(self.name, str(reason)))


class Reader(NamedTuple):
    name: str
    description: str
    """Completes "This file holds ...", such as "a Claude Code log"."""
    recognises: Callable[[Sequence[Any]], bool]
    """Takes the file's first JSON values: at least one, of any type. It must not raise."""
    read: Callable[[Source], Iterator[Run]]
