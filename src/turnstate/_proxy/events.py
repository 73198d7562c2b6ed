"""The events of a streamed reply, read from chunks that may end anywhere."""

import re
from contextlib import suppress

from .._base.data import dumps, loads
from .._formats.record import Json
from .._formats.replies.splicing import frame

_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_MARK = re.compile(rb'\\.?|["{}]', re.DOTALL)
_LAST = ("message_stop", "response.completed", "response.incomplete", "response.failed", "error")


class Reader:
    def __init__(self) -> None:
        self._rest = bytearray()
        self.ending = False
        """A reason for stopping has come, on which a client may act. Usage can still follow."""
        self.ended = False
        """The protocol's last event has come."""

    def feed(self, chunk: bytes) -> list[Json]:
        """The JSON objects of the events that this chunk completes."""
        found = []
        for data in self._split(chunk):
            self.ended |= data.strip() == b"[DONE]"
            with suppress(ValueError, RecursionError):  # Comments, and the word above.
                if isinstance(event := loads(data), dict):
                    found.append(event)
                    self.ended |= event.get("type") in _LAST
                    self.ending |= _gives_reason(event)
        return found

    def _split(self, chunk: bytes) -> list[bytes]:
        raise NotImplementedError


def _gives_reason(event: Json) -> bool:
    match event:
        case {"choices": [{"finish_reason": str(reason)}, *_]}:
            return bool(reason)
        case {"candidates": [{"finishReason": str(reason)}, *_]}:
            return reason not in ("", "FINISH_REASON_UNSPECIFIED")
    return False


class EventReader(Reader):
    """Server-sent events."""

    def _split(self, chunk: bytes) -> list[bytes]:
        searched = max(len(self._rest) - 3, 0)
        self._rest += chunk
        if not _END.search(self._rest, searched):
            return []
        *whole, rest = _END.split(bytes(self._rest))
        self._rest = bytearray(rest)
        return [
            b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:"))
            for event in whole
        ]


class ArrayReader(Reader):
    """One JSON array that grows, which is how Gemini streams without `alt=sse`."""

    def __init__(self) -> None:
        super().__init__()
        self._read, self._depth, self._quoted = 0, 0, False

    def _split(self, chunk: bytes) -> list[bytes]:
        self._rest += chunk
        found, start, read = [], 0, len(self._rest)
        for at, mark in [(m.start(), m[0]) for m in _MARK.finditer(self._rest, self._read)]:
            if mark == b"\\":  # What it escapes is in the next chunk.
                read = at
            elif mark == b'"':
                self._quoted = not self._quoted
            elif mark == b"{" and not self._quoted:
                start = start if self._depth else at
                self._depth += 1
            elif mark == b"}" and not self._quoted:
                self._depth -= 1
                if not self._depth:
                    found.append(bytes(self._rest[start : at + 1]))
                    start = at + 1
        del self._rest[:start]
        self._read = read - start
        return found


class Writer:
    """Writes events in the form in which a reader found them."""

    def __init__(self, reader: Reader) -> None:
        self._array, self._before = isinstance(reader, ArrayReader), b"["

    def write(self, events: list[Json]) -> bytes:
        data = b""
        for event in events:
            data += self._before + dumps(event) if self._array else frame(event)
            self._before = b",\n"
        return data

    def end(self, last_frame: bytes = b"") -> bytes:
        if not self._array:
            return last_frame
        return b"[]" if self._before == b"[" else b"]"

    def refusal(self, status: int, data: bytes) -> bytes:
        """Ends the stream with the error in a response's body."""
        error: object = {"type": "api_error", "message": f"the provider answered with {status}"}
        with suppress(ValueError, LookupError, TypeError):
            error = loads(data)["error"]
        return self.write([{"type": "error", "error": error}]) + self.end()
