"""The list of sessions."""

from contextlib import suppress

from ..._base.errors import Erased
from ..._session.internals import clock_of, log_of
from ..._session.store import Store
from ..._stores.browsing import find_sessions
from ..._stores.codec import microseconds
from ..after_expiry import UnexpiredSession
from .query import PAGE, Query, Values, number


def view(store: Store, query: Query) -> Values:
    search, page = query.get("q", "").strip(), max(number(query, "page"), 1)
    log, clock = log_of(store), clock_of(store)
    total, found = find_sessions(log, search, limit=PAGE, offset=(page - 1) * PAGE)
    rows, now = [], microseconds(clock())
    for name, subject, length, updated, due in found:
        with suppress(Erased):
            if due is not None and due <= now:
                UnexpiredSession(log, name, clock)
            rows.append((name, subject, length, updated))
    return {
        "rows": rows,
        "expired": len(found) - len(rows),
        "total": total,
        "q": search,
        "page": page,
        "pages": -(-total // PAGE),
    }
