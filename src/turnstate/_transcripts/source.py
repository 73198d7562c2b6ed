"""What a reader is given, and what it has to provide."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from .documents import CutShort, Node
from .runs import Run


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

    @property
    def stem(self) -> str:
        """A name for a run that has no id."""
        if self.name == "standard input":
            return "stdin"
        return PurePosixPath(self.name.replace("\\", "/").removesuffix(".gz")).stem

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
