"""The JSON files in a zip archive, unpacked as they are read and never written to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, BinaryIO

from .._base.errors import InvalidInput

MAX_UNPACKED = 2 * 2**30
"""The size of all the files that are read from one archive."""

Opener = Callable[[], AbstractContextManager[BinaryIO]]

_LOG = re.compile(r"\.(json|jsonl|ndjson|traj)$", re.IGNORECASE)
_EXPORT = re.compile(r"(^|/)conversations(-\d+)?\.json$")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, UnicodeError, NotImplementedError)


def is_zip(path: str) -> bool:
    if not os.path.isfile(path):  # Looking into a pipe would use up its first bytes.
        return False
    try:
        with open(path, "rb") as file:
            return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    except OSError:
        return False


def members(path: str) -> Iterator[tuple[str, Opener]]:
    """Each file's name and how to open it. A bad archive is one file that fails to open."""
    try:
        with _explained(path):
            archive = zipfile.ZipFile(path)
        with archive:
            for entry in _chosen(archive, path):
                name = f"{path}/{entry.filename}"
                yield name, partial(_opened, archive, entry, name)
    except InvalidInput as error:
        yield path, partial(_refuse, error)


def _refuse(error: InvalidInput) -> AbstractContextManager[BinaryIO]:
    raise error


def _chosen(archive: zipfile.ZipFile, path: str) -> list[zipfile.ZipInfo]:
    logs = [
        entry
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename)
        if _LOG.search(entry.filename) and not entry.filename.startswith("__MACOSX/")
    ]
    if not logs:
        raise InvalidInput(
            f"{path}: the archive holds no JSON file; if it holds other archives, unpack it first"
        )
    # The other files of a data export describe the account.
    chosen = [entry for entry in logs if _EXPORT.search(entry.filename)] or logs
    # While it unpacks, zipfile stops at the declared size, so a false one cannot get past this.
    if sum(entry.file_size for entry in chosen) > MAX_UNPACKED:
        raise InvalidInput(
            f"{path}: its JSON files unpack to more than {MAX_UNPACKED / 2**30:g} GiB;"
            " unpack it and name the folder"
        )
    return chosen


@contextmanager
def _opened(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Iterator[BinaryIO]:
    if entry.flag_bits & 1:
        raise InvalidInput(f"{name}: it is protected by a password; unpack the archive first")
    # zipfile puts no bound on what one step of the other methods unpacks.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput(f"{name}: it is not compressed with deflate; unpack the archive first")
    with _explained(name):
        file = archive.open(entry)
    with file, io.BufferedReader(_Unpacking(file.read, name)) as buffered:
        if buffered.peek(2).startswith(b"\x1f\x8b"):  # Its real size is declared nowhere.
            raise InvalidInput(f"{name}: it is compressed twice; unpack the archive first")
        yield buffered


class _Unpacking(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes], name: str) -> None:
        self._read, self._name = read, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained(self._name):
            data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InvalidInput(f"{name}: the zip data is damaged or cut short ({error})") from None
