"""The list of sessions."""

from typing import NamedTuple

from ..._base.errors import Erased, NotFound, StoreError
from ..._session.internals import clock_of, log_of
from ..._session.store import Store
from ..._stores.browsing import Listed, count_erasures, fact_holders, find_sessions
from ..._stores.codec import microseconds
from ..after_expiry import UnexpiredSession
from ..session_summary import Cost, cost, title
from .query import PAGE, Query, Values, number

_MOST_SUB_AGENTS = 5
_MOST_SUBJECTS = 10
_MOST_PRICED = 100_000
"""The events that one page reads for its costs, from its shortest sessions up."""


class Row(NamedTuple):
    session: Listed
    nested: bool
    more: int
    """How many of its sub-agents are not listed under it."""
    title: str
    cost: Cost | None
    too_long: bool


def mark(store: Store) -> str:
    """It changes when something that the list shows may have been erased."""
    return "-".join(map(str, count_erasures(log_of(store))))


def view(store: Store, query: Query) -> Values:
    search, parent, before = query.get("q", "").strip(), query.get("parent", ""), mark(store)
    log, clock = log_of(store), clock_of(store)
    under = log.head(parent).id if parent and "\0" not in parent else 0
    if parent and not under:
        raise NotFound(f"there is no session {parent!r}")
    total, page, found = find_sessions(log, search, under, size=PAGE, page=number(query, "page"))
    listed = []
    for session in found:
        unfold = session.sub_agents and not search
        children = find_sessions(log, "", session.id, size=_MOST_SUB_AGENTS)[2] if unfold else []
        listed.append((session, False, session.sub_agents - len(children)))
        listed += [(child, True, child.sub_agents) for child in children]
    priced, room = set(), _MOST_PRICED
    for events, key in sorted((session.events, session.id) for session, _, _ in listed):
        if (room := room - events) >= 0:
            priced.add(key)
    rows, now = [], microseconds(clock())
    for session, nested, more in listed:
        try:
            if session.due is not None and session.due <= now:
                UnexpiredSession(log, session.name, clock)
            summary = title(log, session), cost(log, session) if session.id in priced else None
        except Erased:
            continue
        except StoreError:  # One damaged session must not hide the rest. Its pages say why.
            summary = "", None
        rows.append(Row(session, nested, more, *summary, session.id not in priced))
    return {
        "rows": rows,
        "expired": len(listed) - len(rows),
        "total": total,
        "fact_holders": fact_holders(log, search, _MOST_SUBJECTS) if search else {},
        "q": search,
        "parent": parent,
        "page": page,
        "pages": -(-total // PAGE),
        "list_mark": before,
    }
