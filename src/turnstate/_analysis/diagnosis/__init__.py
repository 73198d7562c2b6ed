"""Finding out which kind of memory failed, from what each request held. It only reads."""

from collections.abc import Iterable

from ..._session.journal import Journal
from .cases import flagged, probed
from .past import Past
from .verdict import Diagnosis, conclude

__all__ = ["Diagnosis", "diagnose"]


def diagnose(journals: Iterable[Journal], *, probe: bool = False, copies: bool = True) -> Diagnosis:
    """Without `copies`, what a fork took over from its parent is left to the parent."""
    cases, shares = [], []
    for journal in journals:
        with journal.log.database.reading():
            past = Past(journal)
            after = 0 if copies else past.forked
            cases += probed(past, after) if probe else flagged(past, after)
            shares.append([past.share(r) for r in past.requests if r.seq > after])
    return conclude(cases, shares, probe)
