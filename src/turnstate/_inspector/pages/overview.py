"""A session's charts and totals."""

from ..._analysis import figures
from .. import charts
from ..charts import Series
from .query import MOST_ROWS, Values
from .session import Session


def view(session: Session) -> Values:
    every = figures.points(session.log, session.head)
    points = [point for point in every if not point.side]
    if not points:
        return {"totals": None}
    bills = [
        Series("appending", "append", [p.appended_bill for p in points]),
        Series("as sent", "turnstate", [p.bill for p in points]),
    ]
    latest = [(seq, p.seq) for p in points for seq in p.rebuilds][: -MOST_ROWS - 1 : -1]
    rebuilds = session.log.pick(session.head.id, [seq for seq, _ in latest])
    return {
        "totals": figures.totals(points),
        "side": figures.totals([point for point in every if point.side]),
        "budget": points[-1].budget,
        "tokens": charts.tokens(points),
        "others": [charts.bill(bills), charts.definition_share(points)],
        "rebuilds": [(rebuilds[seq], request) for seq, request in latest],
    }
