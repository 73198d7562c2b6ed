"""Checking the small arguments that many calls share."""

import math
from datetime import datetime
from typing import Protocol

from .._base.data import encodable
from .._base.errors import InvalidInput

MAX_NAME = 512
_LAST_SECOND = 253_402_214_400  # The last day that a datetime can show.

Time = datetime | str | float


class _Numbered(Protocol):
    @property
    def seq(self) -> int: ...


EventRef = _Numbered | int


def name_of(what: str, value: object) -> str:
    """An id, a key or a name: text that every database can index."""
    if not isinstance(value, str) or not value:
        raise InvalidInput(f"{what} must be a string that is not empty, not {value!r:.60}")
    if len(value) > MAX_NAME:
        raise InvalidInput(f"{what} has {len(value):,} characters; the limit is {MAX_NAME}")
    if "\0" in value or encodable(value) != value:
        raise InvalidInput(f"{what} {value!r:.60} holds a NUL or a lone surrogate")
    return str.__str__(value)


def text_of(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be a string, not {type(value).__name__}")
    return str.__str__(value)


def optional_text(what: str, value: object) -> str | None:
    return None if value is None else text_of(what, value)


def number_of(event: EventRef) -> int:
    seq = getattr(event, "seq", event)
    if isinstance(seq, bool) or not isinstance(seq, int):
        raise InvalidInput(f"expected an event or its number, not {event!r:.60}")
    return seq


def moment(time: Time) -> float:
    """Seconds since 1970. A time without a zone is local, as it is everywhere in Python."""
    try:
        if isinstance(time, str):
            time = datetime.fromisoformat(time)
        seconds = time.timestamp() if isinstance(time, datetime) else float(time)
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not 0 <= seconds <= _LAST_SECOND:
        raise InvalidInput(
            f"time must be a datetime, an ISO 8601 string or seconds since 1970, not {time!r:.60}"
        )
    return seconds
