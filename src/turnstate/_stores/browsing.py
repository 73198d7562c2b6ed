"""Quick, partial reads for pages that list many sessions or chart many events."""

from collections.abc import Iterator
from typing import TypeVar

import msgspec

from .._base.data import loads
from .database import marks
from .log import Damaged, Head, Log

T = TypeVar("T")
_PAGE = 10_000


def find_sessions(
    log: Log, text: str, *, limit: int, offset: int
) -> tuple[int, list[tuple[str, str | None, int, int, int | None]]]:
    """Counts the sessions whose name or subject contains `text`, and returns one page of them.

    The latest written come first. Each row has the name, the subject, the number of events, the
    time of the last write and the time of the next expiry, both in microseconds.
    """
    where, values = "", []
    if text:
        literal = text[:500].replace("\0", "").translate({ord(c): f"!{c}" for c in "!%_"})
        like = "(lower({0}) LIKE lower(?) ESCAPE '!' OR {0} LIKE ? ESCAPE '!')"
        where = f"WHERE {like.format('name')} OR {like.format('subject')}"
        values = [f"%{literal}%"] * 4
    run = log.database.run
    total = run(f"SELECT count(*) FROM sessions {where}", values)[0][0]
    return total, run(
        f"SELECT name, subject, head, updated, due FROM sessions {where} "
        "ORDER BY updated DESC, id DESC LIMIT ? OFFSET ?",
        [*values, limit, offset],
    )


def skim(
    log: Log, head: Head, shapes: dict[str, type[T]], first: int = 1
) -> Iterator[tuple[int, float, T]]:
    """Events of some kinds, each with only the fields that its shape names. Blobs stay unread."""
    kinds, readers = list(shapes), {k: msgspec.json.Decoder(s).decode for k, s in shapes.items()}
    sql = (
        "SELECT seq, time, kind, payload FROM events WHERE session = ? AND seq BETWEEN ? AND ? "
        f"AND kind IN ({marks(kinds)}) ORDER BY seq"
    )
    for start in range(first, head.seq + 1, _PAGE):
        values = (head.id, start, min(start + _PAGE - 1, head.seq), *kinds)
        for seq, time, kind, payload in log.database.run(sql, values):
            try:
                try:
                    event = readers[kind](payload)
                except msgspec.DecodeError:  # A lone surrogate needs the slower reader.
                    event = msgspec.convert(loads(payload), shapes[kind])
            except ValueError as error:
                raise Damaged(log.database.name, seq, str(error)) from error
            yield seq, time / 1e6, event
