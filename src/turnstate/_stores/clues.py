"""An index of keyed hashes, each of which leads to one reply in one session."""

from collections.abc import Iterable
from typing import NamedTuple

from .log import Log

_MOST = 16
WHOLE = "="
"""Starts the trail of a clue that was made from more than its own reply."""
DERIVED = " "
"""In any other trail, what follows this comes from the content of other messages."""


class Clue(NamedTuple):
    name: str
    session: int
    seq: int
    trail: str


def keep(log: Log, session: int, seq: int, trails: dict[str, str]) -> None:
    for clue, trail in trails.items():
        sql = "INSERT INTO clues VALUES (?, 0, ?, ?, ?) ON CONFLICT DO NOTHING"
        log.database.run(sql, (clue, session, seq, trail))


def find(log: Log, clue: str, *, taken: bool) -> list[Clue]:
    """Those of the newest sessions. A clue is taken once a call has gone on from its reply."""
    rows = log.database.run(
        "SELECT (SELECT name FROM sessions WHERE id = session), session, seq, trail FROM clues "
        "WHERE clue = ? AND taken = ? ORDER BY session DESC, seq DESC LIMIT ?",
        (clue, int(taken), _MOST),
    )
    return [Clue(*row) for row in rows]


def take(log: Log, found: Clue, sequel: str) -> None:
    """`sequel` stands for the message that followed the reply."""
    log.database.run(
        "UPDATE clues SET taken = 1, trail = CASE WHEN trail = ? THEN ? ELSE trail END "
        "WHERE session = ? AND seq = ? AND taken = 0",
        (WHOLE, WHOLE + sequel, found.session, found.seq),
    )


def forget(log: Log, session: int, events: Iterable[int]) -> None:
    """Removes all that may have been computed from these events.

    What rests on another reply alone stays. Without it the caller's next list would start a new
    session, and bring the removed content back.
    """
    run = log.database.run
    run("DELETE FROM clues WHERE session = ? AND substr(trail, 1, 1) = ?", (session, WHOLE))
    for seq in events:
        run("DELETE FROM clues WHERE session = ? AND seq = ?", (session, seq))
    sql = "SELECT clue, taken, seq, trail FROM clues WHERE session = ?"
    for clue, taken, seq, trail in run(sql, (session,)):
        if DERIVED in trail:
            run(
                "UPDATE clues SET trail = ? "
                "WHERE clue = ? AND taken = ? AND session = ? AND seq = ?",
                (trail.partition(DERIVED)[0], clue, taken, session, seq),
            )
