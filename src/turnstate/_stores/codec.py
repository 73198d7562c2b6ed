"""An event as a row, and back. Long strings are taken out, to be stored once by their hash."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec

from .._base.data import dumps, encodable, loads, refer, resolve
from .._base.errors import InvalidInput
from .._events.kinds import KINDS, Instructed, Record, Requested
from .splitting import split

BLOB_CHARS = 4096
_RESTATED = (Instructed.kind, Requested.kind)
"""The kinds that have the system prompt, which may come again on each call with a small change."""
_RESTATED_CHARS = 1024
_LONGEST_SPLIT = 2**20
MAX_EVENT_BYTES = 256 * 2**20

_DECODERS = {kind: msgspec.json.Decoder(payload) for kind, payload in KINDS.items()}


class Row(NamedTuple):
    seq: int
    kind: str
    time: int
    """Microseconds since 1970."""
    target: int | None
    packed: int
    """1 if the payload refers to blobs."""
    checksum: int
    payload: str


def microseconds(at: float) -> int:
    return round(at * 1_000_000)


def _checksum(seq: int, kind: str, time: int, payload: bytes) -> int:
    return zlib.crc32(payload, zlib.crc32(f"{seq} {kind} {time}".encode()))


def blob_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pack(
    value: Any, earlier: Callable[[], Sequence[str]] | None = None
) -> tuple[bytes, dict[str, bytes]]:
    """The JSON to store for `value`, and the blobs that it refers to.

    `earlier` gives the texts of the blobs with which its strings may have parts in common.
    """
    data, blobs = dumps(value), {}
    shortest = _RESTATED_CHARS if earlier else BLOB_CHARS
    if len(data) > MAX_EVENT_BYTES:
        raise InvalidInput(f"an event of {len(data):,} bytes is over the limit of 256 MiB")

    def keep(text: str) -> str:
        blob = text.encode("utf-8", "surrogatepass")
        name = blob_hash(blob)
        blobs[name] = blob
        return name

    def take_out(text: str) -> str | None:
        if len(text) < shortest:
            return None
        if not earlier or len(text) > _LONGEST_SPLIT or encodable(text) != text:
            return keep(text)
        parts = split(text, earlier())
        if len(parts) == 1 or 2 * sum(len(part) for part, known in parts if known) < len(text):
            return keep(text)
        places, rest = [], ""
        for part, known in parts:
            if known or len(part) >= shortest:
                places.append(f"{len(rest)}:{keep(part)}")
            else:
                rest += part
        return f"{','.join(places)}|{rest}"

    if len(data) >= shortest and _may_hold_string(data, shortest):
        referring = refer(msgspec.to_builtins(value), take_out)
        if blobs:
            data = dumps(referring)
    return data, blobs


def _may_hold_string(data: bytes, chars: int) -> bool:
    """Whether JSON may have a string this long. It saves a walk over a great many short ones."""
    data, step = data.replace(b'\\"', b"''"), chars // 2
    return any(data.find(b'"', at, at + step) < 0 for at in range(0, len(data) - step, step))


def _text_of(name: str, blob: Callable[[str], bytes]) -> str:
    """For a blob's hash, or for "offset:hash,...|text", which puts blobs into a text."""
    places, bar, rest = name.partition("|")
    if not bar:
        return blob(name).decode("utf-8", "surrogatepass")
    parts, done = [], 0
    for place in places.split(","):
        offset, _, part = place.partition(":")
        parts += [rest[done : int(offset)], _text_of(part, blob)]
        done = int(offset)
    return "".join([*parts, rest[done:]])


def to_row(
    record: Record, earlier: Callable[[], Sequence[str]] = tuple
) -> tuple[Row, dict[str, bytes]]:
    seq, payload, time = record.seq, record.payload, microseconds(record.at)
    data, blobs = pack(payload, cache(earlier) if payload.kind in _RESTATED else None)
    check = _checksum(seq, payload.kind, time, data)
    row = Row(seq, payload.kind, time, payload.target, int(bool(blobs)), check, data.decode())
    return row, blobs


def from_row(row: Row, blob: Callable[[str], bytes]) -> Record:
    """Raises ValueError, with the cause, if the row is not as it was written."""
    data = row.payload.encode() if isinstance(row.payload, str) else b""
    if _checksum(row.seq, row.kind, row.time, data) != row.checksum:
        raise ValueError("its checksum does not match its content")
    if row.kind not in KINDS:
        raise ValueError(f"its kind, {row.kind!r}, is from a newer release of turnstate")
    if not row.packed:
        try:
            return Record(row.seq, row.time / 1e6, _DECODERS[row.kind].decode(data))
        except msgspec.DecodeError:
            pass  # A lone surrogate needs the slower reader.
    value = loads(data)
    if row.packed:
        value = resolve(value, lambda name: _text_of(name, blob))
    return Record(row.seq, row.time / 1e6, msgspec.convert(value, KINDS[row.kind]))
