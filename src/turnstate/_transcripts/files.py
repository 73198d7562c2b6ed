"""Text from a file however it was saved, and files that appear whole or not at all."""

import codecs
import gzip
import io
import os
import secrets
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .._base.errors import InvalidInput

MAX_BYTES = 512 * 2**20
"""The size of one file, before and after decompression."""

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


def read_text(path: str) -> str:
    """The text of a file, or of standard input for "-", with "\\n" for every line ending."""
    name = name_of(path)
    try:
        if path == "-":
            data = _limited(sys.stdin.buffer, name)
        else:
            with open(path, "rb") as file:
                data = _limited(file, name)
        if data.startswith(b"\x1f\x8b"):
            data = _limited(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"{name}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InvalidInput(f"{name}: cannot be read ({error.strerror})") from None
    return _decode(data, name).replace("\r\n", "\n").replace("\r", "\n")


def _limited(file: BinaryIO | gzip.GzipFile, name: str) -> bytes:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        limit = f"{MAX_BYTES // 2**20} MiB"
        raise InvalidInput(f"{name}: holds more than {limit}; split it into several files")
    return data


def _decode(data: bytes, name: str) -> str:
    encoding = _encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InvalidInput(
            f"{name}, line {line}: byte 0x{data[error.start]:02x} is not {encoding.upper()} text;"
            " a transcript is JSON saved as UTF-8 or UTF-16"
        ) from None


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
        if output and other and other != "-" and output.resolve() == Path(other).resolve():
            raise InvalidInput(f"{output}: writing it would overwrite {other}; name another file")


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
