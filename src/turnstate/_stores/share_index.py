"""What each session shares with its subject's others, and which of them has the last word.

A writer touches only its own session's rows, so a subject's sessions never wait for each other.
"""

from collections.abc import Mapping

from .codec import microseconds
from .database import Database

_UNLISTED = 0
"""The item of a session from before there was an index, which may share anything."""
_PAGE = 500
_NEXT = "SELECT item FROM share_index WHERE subject = ? AND item > {} ORDER BY item LIMIT 1"
_NEWEST = (
    "SELECT session FROM share_index i WHERE subject = ? AND i.item = items.item "
    "AND (until IS NULL OR until > ?) AND (SELECT name FROM sessions WHERE id = session) <> ? "
    "ORDER BY stamp DESC, session DESC LIMIT 1"
)
# It hops from each item to the next, so that the older values of an item are never read.
_HOLDERS = (
    f"WITH RECURSIVE items (item) AS (SELECT ({_NEXT.format(_UNLISTED)}) UNION ALL "
    f"SELECT ({_NEXT.format('items.item')}) FROM items WHERE item IS NOT NULL), "
    f"holders (holder) AS (SELECT ({_NEWEST}) FROM items UNION "
    f"SELECT session FROM share_index WHERE subject = ? AND item = {_UNLISTED}) "
)
_READ = (
    "SELECT (SELECT name FROM sessions WHERE id = holder), "
    "(SELECT payload FROM shares WHERE session = holder) "
    "FROM holders WHERE holder IS NOT NULL ORDER BY holder"
)


def keep(
    database: Database,
    subject: str,
    session: int,
    payload: bytes,
    stamps: Mapping[int, int],
    until: float | None,
) -> None:
    """`stamps` says how new each item's value is. The caller is inside `database.writing`."""
    database.run(
        "INSERT INTO shares VALUES (?, ?) "
        "ON CONFLICT (session) DO UPDATE SET payload = excluded.payload",
        (session, payload.decode()),
    )
    database.run("DELETE FROM share_index WHERE session = ?", (session,))
    ends = None if until is None else microseconds(until)
    rows = [(subject, item, stamp, session, ends) for item, stamp in stamps.items()]
    for start in range(0, len(rows), _PAGE):
        page = rows[start : start + _PAGE]
        sql = "INSERT INTO share_index VALUES " + ", ".join(["(?, ?, ?, ?, ?)"] * len(page))
        database.run(sql, [value for row in page for value in row])


def holders(database: Database, subject: str, but: str, now: float) -> list[tuple[str, str | None]]:
    """The sessions other than `but` that have the newest unexpired value of something.

    Each comes as its name and what it shares (None if that is not cached), oldest first. There may
    be more of them than are needed.
    """
    if database.outdated:
        every = "WITH holders (holder) AS (SELECT id FROM sessions WHERE subject = ?) "
        rows = database.run(every + _READ, (subject,))
    else:
        values = (subject, subject, subject, microseconds(now), but, subject)
        rows = database.run(_HOLDERS + _READ, values)
    return [(name, payload) for name, payload in rows if name != but]


def list_all(database: Database) -> None:
    """Starts the index of sessions that were copied without one."""
    database.run(
        f"INSERT INTO share_index SELECT subject, {_UNLISTED}, 0, id, NULL FROM sessions "
        "WHERE subject IS NOT NULL"
    )


def unlisted(database: Database, subject: str) -> list[str]:
    sql = (
        "SELECT (SELECT name FROM sessions WHERE id = session) FROM share_index "
        f"WHERE subject = ? AND item = {_UNLISTED} ORDER BY stamp, session"
    )
    return [name for (name,) in database.run(sql, (subject,))]
