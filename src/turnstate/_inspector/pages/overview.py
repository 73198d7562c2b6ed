"""A session's charts and totals."""

from contextlib import suppress
from typing import TypeVar

from ..._analysis import figures
from ..._base.errors import Erased
from .. import charts, spent
from ..cache_breaks import LABELS, Pair
from ..charts import Series
from .query import MOST_ROWS, Values, number
from .session import Session

T = TypeVar("T")
_MOST_COMPARED = 100


def _with_all_breaks(session: Session, points: list[figures.Point]) -> list[figures.Point]:
    """The latest requests that were stored without their breaks are compared body by body."""
    found, unexpired = list(points), session.unexpired
    for n in [n for n, point in enumerate(points) if n and not point.recorded][-_MOST_COMPARED:]:
        with suppress(Erased):
            pair = Pair(unexpired, *(unexpired.request(p.seq) for p in points[n - 1 : n + 1]))
            found[n] = points[n]._replace(breaks=pair.breaks())
    return found


def _page(session: Session, name: str, rows: list[T]) -> Values:
    """Some of the rows, the latest first. The query's `name` says which page of them."""
    pages = max(-(-len(rows) // MOST_ROWS), 1)
    page = min(max(number(session.query, name), 1), pages)
    shown = rows[::-1][(page - 1) * MOST_ROWS : page * MOST_ROWS]
    return {"rows": shown, "count": len(rows), "page": page, "pages": pages}


def view(session: Session) -> Values:
    every = figures.points(session.log, session.head)
    points = _with_all_breaks(session, [point for point in every if not point.side])
    if not points:
        return {"totals": None}
    bills = [
        Series("appending", "append", [p.appended_bill for p in points]),
        Series("as sent", "turnstate", [p.bill for p in points]),
    ]
    rebuilds = _page(session, "rebuilds", [(seq, p.seq) for p in points for seq in p.rebuilds])
    usage = spent.reported(session.log, session.head)
    return {
        "totals": figures.totals(points),
        "side": figures.totals([point for point in every if point.side]),
        "budget": points[-1].budget,
        "tokens": charts.tokens(points),
        "others": [charts.bill(bills), charts.definition_share(points)],
        "rebuilds": rebuilds,
        "records": session.log.pick(session.head.id, [seq for seq, _ in rebuilds["rows"]]),
        "breaks": _page(session, "breaks", [point for point in points if point.breaks]),
        "labels": LABELS,
        "reported": {seq: u.cache_read for seq, u in usage.items() if u.cache_read is not None},
        "dollars": spent.dollars(points, usage),
    }
