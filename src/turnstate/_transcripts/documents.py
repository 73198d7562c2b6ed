"""The JSON values in a text, each able to say on which line it stands."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from .._base.data import MAX_DEPTH
from .._base.errors import InvalidInput
from .files import Text

_decode = json.JSONDecoder().raw_decode
# Files that were joined with `cat` have a byte order mark before each one's first value.
_GAP = re.compile(r"[\s\ufeff]*")
_PUNCTUATION = re.compile(r"[\s:,]*")


@dataclass(frozen=True)
class Node:
    """A value and the way to it. Its line is worked out only when an error needs it."""

    value: Any
    file: str
    text: str
    start: int
    """Where the outermost value that holds this one begins in `text`."""
    path: tuple[int | str, ...] = ()
    lines_before: int = 0
    """How many lines of the file come before `text`."""

    def child(self, key: int | str) -> "Node":
        return Node(
            self.value[key], self.file, self.text, self.start, (*self.path, key), self.lines_before
        )

    def children(self) -> list["Node"]:
        return [self.child(index) for index in range(len(self.value))]

    @property
    def place(self) -> str:
        offset = self.start
        for key in self.path:
            offset = dict(_members(self.text, offset))[key]
        return f"{self.file}, line {self.lines_before + _line(self.text, offset)}"

    def error(self, cause: object) -> InvalidInput:
        return InvalidInput(f"{self.place}: {cause}")


class CutShort(InvalidInput):
    """The last line of a file is not finished."""

    place = ""


def stream(file: BinaryIO, name: str) -> Iterator[Node]:
    """One JSON value, or several in a row: JSON Lines, or indented values as `jq` prints them.

    JSON Lines are held one line at a time. Anything else has to be held whole.
    """
    text = Text(file, name)
    before = 0
    while line := text.line():
        try:
            nodes = list(_parse(line, name, before))
        except InvalidInput:
            rest = text.rest()
            try:
                yield from _parse(line + rest, name, before)
            except InvalidInput as error:
                if not before or line.endswith("\n"):
                    raise
                cut = CutShort(str(error))
                cut.place = f"{name}, line {before + 1}"
                raise cut from None
            return
        yield from nodes
        before += line.count("\n")


def _parse(text: str, file: str, lines_before: int) -> Iterator[Node]:
    start = _skip(_GAP, text, 0)
    while start < len(text):
        unread = Node(None, file, text, start, (), lines_before)
        try:
            value, end = _decode(text, start)
        except json.JSONDecodeError as error:
            raise _explain(error, unread) from None
        except RecursionError:
            raise unread.error(f"the JSON is nested more than {MAX_DEPTH} levels deep") from None
        except ValueError:
            raise unread.error("a number has too many digits") from None
        yield Node(value, file, text, start, (), lines_before)
        start = _skip(_GAP, text, end)


def _explain(error: json.JSONDecodeError, node: Node) -> InvalidInput:
    # The parser notices a line that was cut short only at the start of the next one.
    read = node.text[node.start : error.pos]
    at_next_line = read.endswith("\n") and "\n" not in read.rstrip() and len(read.rstrip()) > 1
    if at_next_line or error.pos == len(node.text):
        return node.error("the JSON that starts here is cut short")
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    if node.text[error.pos] == "\n":
        cause = "the line ends inside a string"
    found = node.text[error.pos : error.pos + 20].partition("\n")[0]
    line = node.lines_before + error.lineno
    return InvalidInput(
        f"{node.file}, line {line}, column {error.colno}: not valid JSON"
        f" ({cause[0].lower()}{cause[1:]}{f', at {found!r}' if found else ''})"
    )


def _members(text: str, start: int) -> Iterator[tuple[int | str, int]]:
    """The key or index of each member of the object or array at `start`, and where it begins."""
    offset, index = _skip(_PUNCTUATION, text, start + 1), 0
    while text[offset] not in "]}":
        key: int | str = index
        if text[start] == "{":
            key, offset = _decode(text, offset)
            offset = _skip(_PUNCTUATION, text, offset)
        yield key, offset
        offset, index = _skip(_PUNCTUATION, text, _decode(text, offset)[1]), index + 1


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
