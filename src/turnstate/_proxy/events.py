"""Server-sent events, read from chunks that may end anywhere."""

import re
from contextlib import suppress

from .._base.data import loads
from .._formats.record import Json

_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


class EventReader:
    def __init__(self) -> None:
        self._rest = b""

    def feed(self, chunk: bytes) -> list[Json]:
        """The JSON objects of the events that this chunk completes."""
        *whole, self._rest = _END.split(self._rest + chunk)
        found = []
        for event in whole:
            data = [line[5:] for line in event.splitlines() if line.startswith(b"data:")]
            with suppress(ValueError):  # Comments, and the word that ends some streams.
                found.append(loads(b"\n".join(data)))
        return [value for value in found if isinstance(value, dict)]
