"""Quick, partial reads for pages that list many sessions or chart many events."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar
from unicodedata import normalize

import msgspec

from .._base.data import loads
from .database import marks
from .listing import NOT_FOR_FACTS
from .log import Damaged, Head, Log

T = TypeVar("T")
_PAGE = 10_000


class Listed(NamedTuple):
    """A session in a list. Times are in microseconds."""

    id: int
    name: str
    subject: str | None
    events: int
    updated: int
    due: int | None
    """When expiry will next have something to do."""
    forked_at: int | None
    sub_agents: int


def find_sessions(
    log: Log, text: str, parent: int, *, size: int, page: int = 1
) -> tuple[int, int, list[Listed]]:
    """Returns a count of sessions, the number of the nearest page that exists, and that page.

    They are those whose name or subject contains `text`; without it, the sub-agents of `parent`;
    and without either, all that are not sub-agents. Those with the latest message come first.
    """
    run = log.database.run
    top = f"(parent IS NULL OR forked_at IS NOT NULL) AND {NOT_FOR_FACTS}"
    where = "parent = ? AND forked_at IS NULL" if parent else top
    values = [parent] if parent else []
    matches = _matching(log, text) if text else []
    total = (
        len(matches) if text else run(f"SELECT count(*) FROM sessions WHERE {where}", values)[0][0]
    )
    page = max(min(page, -(-total // size)), 1)
    start = (page - 1) * size
    ids = matches[start : start + size]
    if not text:
        sql = (
            f"SELECT id FROM sessions WHERE {where} ORDER BY updated DESC, id DESC LIMIT ? OFFSET ?"
        )
        ids = [key for (key,) in run(sql, [*values, size, start])]
    sql = (
        "SELECT id, name, subject, head, updated, due, forked_at, "
        "(SELECT count(*) FROM sessions c WHERE c.parent = s.id AND c.forked_at IS NULL) "
        f"FROM sessions s WHERE id IN ({marks(ids)}) ORDER BY updated DESC, id DESC"
    )
    return total, page, [Listed(*row) for row in run(sql, ids)] if ids else []


def fact_holders(log: Log, text: str, most: int) -> dict[str, str]:
    """For subjects that contain `text` and have been given facts, a session that shows them."""
    wanted = _folded(text)
    # Of a subject's two, the one that cannot expire comes first.
    sql = f"SELECT subject, name FROM sessions WHERE NOT {NOT_FOR_FACTS} ORDER BY subject, name"
    found: dict[str, str] = {}
    for subject, name in log.database.run(sql):
        if len(found) < most and wanted in _folded(subject):
            found.setdefault(subject, name)
    return found


def _matching(log: Log, text: str) -> list[int]:
    """SQLite knows the case of ASCII letters only, and Postgres of those in its locale."""
    wanted = _folded(text)
    sql = f"SELECT updated, id, name, subject FROM sessions WHERE {NOT_FOR_FACTS}"
    rows = log.database.run(sql)
    found = [
        (updated, key)
        for updated, key, name, subject in rows
        if wanted in _folded(name) or (subject and wanted in _folded(subject))
    ]
    return [key for _, key in sorted(found, reverse=True)]


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Turkish pairs its dotted and dotless letters i in another way than other languages do.
    return normalize("NFKC", text).casefold().replace("i\u0307", "i").replace("\u0131", "i")


def earliest(log: Log, session: int, kind: str, most: int) -> list[int]:
    """The numbers of the first events of a kind, among the session's first thousand."""
    sql = (
        "SELECT seq FROM events WHERE session = ? AND seq <= 1000 AND kind = ? ORDER BY seq LIMIT ?"
    )
    return [seq for (seq,) in log.database.run(sql, (session, kind, most))]


def count_erasures(log: Log) -> tuple[int, int]:
    """How many sessions were erased, and how often something was erased from those that remain."""
    sql = "SELECT (SELECT count(*) FROM erasures), coalesce(sum(epoch), 0) FROM sessions"
    whole, in_part = log.database.run(sql)[0]
    return int(whole), int(in_part)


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
