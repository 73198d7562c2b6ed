"""Reading what a subject's other sessions share.

A subject may have thousands of sessions, and few of the older ones still hold anything in force.
So those are read once and kept, less what has been replaced. Before each use the store says whether
any of them has changed, so that another process's write or erasure takes effect at once.
"""

from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from .._base.data import loads
from .._state.shares import Shares, shares, without_replaced
from .._stores.log import Log
from .journal import Journal

_NEWEST = 8
"""How many sessions are always read, because they are the likeliest to be written to."""
_MOST_KEPT = 256


class _Older(NamedTuple):
    through: int = 0
    """The id of the last of these sessions."""
    mark: tuple[int, ...] = ()
    found: tuple[tuple[str, Shares], ...] = ()
    without: str | None = None
    """The session that asked, if it is among these: its own state stands for it."""


_kept: WeakKeyDictionary[Log, dict[str, _Older]] = WeakKeyDictionary()
_keeping = Lock()


def subject_shares(journal: Journal, subject: str) -> list[tuple[str, Shares]]:
    """Oldest session first. A fact that a later one has replaced for good may be left out."""
    log, own = journal.log, journal.name
    with _keeping:
        older = _kept.setdefault(log, {}).pop(subject, _Older())
    if older.through and not _holds(older, journal, subject):
        older = _Older()
    rows = log.shares(subject, older.through)
    if len(rows) > 2 * _NEWEST:
        older = _extended(older, journal, subject, rows[-_NEWEST - 1][0])
        rows = log.shares(subject, older.through)
    if older.through:
        with _keeping:
            kept = _kept[log]
            kept[subject] = older
            if len(kept) > _MOST_KEPT:
                del kept[next(iter(kept))]
    now = journal.clock()
    found = [*older.found, *_read(journal, rows)]
    return [(s, held) for s, held in found if s != own and (held.until is None or now < held.until)]


def _holds(older: _Older, journal: Journal, subject: str) -> bool:
    if older.without not in (None, journal.name):
        return False
    if older.without is None and 0 < journal.log.head(journal.name).id <= older.through:
        return False
    return older.mark == journal.log.shares_mark(subject, older.through, journal.name)


def _extended(older: _Older, journal: Journal, subject: str, through: int) -> _Older:
    log = journal.log
    # The mark comes first, so that a write in between makes it stale rather than going unseen.
    mark = log.shares_mark(subject, through, journal.name)
    if older.through and not _holds(older, journal, subject):
        older = _Older()
    rows = [row for row in log.shares(subject, older.through) if row[0] <= through]
    without = journal.name if any(row[1] == journal.name for row in rows) else older.without
    return _Older(through, mark, without_replaced([*older.found, *_read(journal, rows)]), without)


def _read(journal: Journal, rows: list[tuple[int, str, str | None]]) -> list[tuple[str, Shares]]:
    found = []
    for _, name, cached in rows:
        if name == journal.name:
            continue
        if cached is None:
            found.append((name, shares(Journal(journal.log, name, journal.clock).refresh().state)))
        elif cached != "{}":
            found.append((name, msgspec.convert(loads(cached), Shares)))
    return found
