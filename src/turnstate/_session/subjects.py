"""Reading what a subject's other sessions share."""

import msgspec

from .._base.data import loads
from .._state.shares import Shares, shares
from .journal import Journal


def subject_shares(journal: Journal, subject: str) -> list[tuple[str, Shares]]:
    found = []
    for name, cached in journal.log.shares(subject):
        if name == journal.name:
            continue
        if cached is None:
            found.append((name, shares(Journal(journal.log, name, journal.clock).refresh().state)))
        elif cached != "{}":
            found.append((name, msgspec.convert(loads(cached), Shares)))
    now = journal.clock()
    return [pair for pair in found if pair[1].until is None or now < pair[1].until]
