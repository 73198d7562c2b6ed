"""What a run's requests cost by the provider's count, and by our estimate with nothing cut."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from .._analysis.figures import Point, points
from .._events.kinds import Usage
from .._formats.price_list import list_price
from .._session.internals import log_of
from .._session.store import Store
from .._stores.browsing import skim


class _Event(Struct):
    """The fields of a request and of its reply that a bill needs."""

    model: str = ""
    request: int | None = None
    usage: Usage | None = None


@dataclass
class Spending:
    requests: list[Point] = field(default_factory=list)
    usages: list[Usage] = field(default_factory=list)
    dollars: float = 0
    """At list prices, for the requests with reported usage and a listed model."""
    unlisted: set[str] = field(default_factory=set)
    input_dollars: float = 0
    """Estimated in the same way as `uncut_dollars`, so that the two can be compared."""
    uncut_dollars: float = 0


def spending(store: Store, first: Mapping[str, int]) -> Spending:
    """`first` gives the request from which each session counts."""
    log, spent = log_of(store), Spending()
    for session, start in first.items():
        head = log.head(session)
        events = list(skim(log, head, {"request": _Event, "assistant": _Event}, start))
        asked = {seq: (at, event.model) for seq, at, event in events}
        replies = {event.request: event.usage for _, _, event in events}
        for point in points(log, head):
            if point.seq in replies and point.seq in asked:  # A refused request is not billed.
                _add(spent, point, replies[point.seq], *asked[point.seq])
    return spent


def _add(spent: Spending, point: Point, usage: Usage | None, at: float, model: str) -> None:
    spent.requests.append(point)
    if usage and usage.input is not None:
        spent.usages.append(usage)
    tokens = (usage and usage.input) or point.tokens
    price = list_price(model, at=at, tokens=tokens)
    uncut = list_price(model, at=at, tokens=tokens + point.appended - point.tokens)
    if price is None or uncut is None:
        spent.unlisted.add(model)
        return
    spent.input_dollars += point.bill * price.input / 1e6
    spent.uncut_dollars += point.appended_bill * uncut.input / 1e6
    if usage and usage.input is not None:
        spent.dollars += price.of(usage)
