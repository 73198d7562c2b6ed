"""Reading what a subject's other sessions share.

A subject may have thousands of sessions, and few of them still have the last word on anything. The
store's index names those, so nothing is kept in memory, and another process's write or erasure
takes effect at once.
"""

import msgspec

from .._base.data import loads
from .._state.shares import Shares, shares
from .._stores import share_index
from .._stores.log import Damaged
from .journal import Journal


def subject_shares(journal: Journal, subject: str) -> list[tuple[str, Shares]]:
    """Oldest session first. One whose values have all been replaced may be left out."""
    log, now, found = journal.log, journal.clock(), []
    for name, cached in share_index.holders(log.database, subject, journal.name, now):
        if cached is None:
            held = shares(Journal(log, name, journal.clock).refresh().state)
        else:
            held = msgspec.convert(loads(cached), Shares)
        if held.until is None or now < held.until:
            found.append((name, held))
    return found


def list_older_shares(journal: Journal, subject: str) -> None:
    """Adds the sessions of an earlier release to the index. Until then, every turn reads them."""
    log = journal.log
    for name in share_index.unlisted(log.database, subject):
        other = Journal(log, name, journal.clock)
        with log.database.writing(name):
            try:
                head, state = other.refresh()
            except Damaged:  # What it had cached can still be read.
                continue
            other.share(head, state)
