"""Text from a file however it was saved, and files that appear whole or not at all."""

import codecs
import gzip
import io
import os
import secrets
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from .._base.errors import InvalidInput

MAX_BYTES = 512 * 2**20
"""The size, after decompression, of one line of JSON Lines or of a whole file of another kind."""

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """A file, or standard input for "-"."""
    if path == "-":
        yield sys.stdin.buffer
        return
    with _explained(path):
        file = open(path, "rb")  # noqa: SIM115
    with file:
        yield file


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"{name}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InvalidInput(f"{name}: cannot be read ({error.strerror})") from None


class _Borrowed(io.RawIOBase):
    """Lets a buffer read any file, without closing it when the buffer goes."""

    def __init__(self, file: BinaryIO | gzip.GzipFile) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Text:
    """A file's text, gzipped or not, in pieces and with "\\n" for every line ending."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._name, self._lines = name, 0
        with _explained(name):
            self._file = io.BufferedReader(_Borrowed(file))
            if self._file.peek(2).startswith(b"\x1f\x8b"):
                unzipped = gzip.GzipFile(fileobj=self._file)
                self._file = io.BufferedReader(_Borrowed(unzipped))
            self._encoding = _encoding(self._file.peek(4))

    def line(self) -> str:
        """The next line. Only UTF-8 can be split before it is decoded; the others come whole."""
        return self._take(self._file.readline) if self._encoding == "utf-8" else self.rest()

    def rest(self) -> str:
        return self._take(self._file.read)

    def _take(self, read: Callable[[int], bytes]) -> str:
        with _explained(self._name):
            data = read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            limit = f"{MAX_BYTES // 2**20} MiB"
            raise InvalidInput(
                f"{self._name}: holds more than {limit}; split it into several files"
            )
        try:
            text = data.decode(self._encoding)
        except UnicodeDecodeError as error:
            text = data[: error.start].decode(self._encoding, "replace")
            # A program that is still writing may have stopped in the middle of a character.
            if not self._lines or error.reason != "unexpected end of data":
                line = self._lines + text.count("\n") + 1
                raise InvalidInput(
                    f"{self._name}, line {line}: byte 0x{data[error.start]:02x} is not"
                    f" {self._encoding.upper()} text; a transcript is JSON saved as UTF-8 or UTF-16"
                ) from None
            text += "\ufffd"
        self._lines += text.count("\n")
        return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # JSON starts with an ASCII character, so a zero byte beside it tells UTF-16 that has no mark.
    if data[:1] == b"\0":
        return "utf-16-be"
    return "utf-16-le" if data[1:2] == b"\0" else "utf-8"


def require_apart(output: Path | None, *others: str | os.PathLike[str] | None) -> None:
    """Refuses an output that would overwrite another of the files in use."""
    for other in others:
        if not (output and other) or other == "-":
            continue
        target, used = output.resolve(), Path(other).resolve()
        if target == used:
            raise InvalidInput(f"{output}: writing it would overwrite {other}; name another file")
        # A report is never read as a log, so one from an earlier run may be replaced.
        if target.is_relative_to(used) and target.exists() and target.suffix != ".html":
            raise InvalidInput(
                f"{output}: writing it would overwrite a file in {other}, which is being read;"
                " name another file"
            )


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only when the block ends well."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".turnstate-{secrets.token_hex(6)}.part")
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o666
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be written ({error.strerror})") from None
    try:
        with open(descriptor, "wb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
