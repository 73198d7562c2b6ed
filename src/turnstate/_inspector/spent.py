"""What the provider reported for a session's requests, and their price in dollars."""

from collections.abc import Mapping

from msgspec import Struct

from .._analysis.figures import Point
from .._events.kinds import AssistantSaid, Usage
from .._formats.price_list import list_price
from .._stores.browsing import skim
from .._stores.log import Head, Log


class _Reply(Struct):
    request: int | None = None
    usage: Usage | None = None


def reported(log: Log, head: Head, first: int = 1) -> dict[int, Usage]:
    """By the number of the request, for replies from event `first` on."""
    replies = skim(log, head, {AssistantSaid.kind: _Reply}, first)
    return {reply.request: reply.usage for _, _, reply in replies if reply.request and reply.usage}


def dollars(points: list[Point], usage: Mapping[int, Usage]) -> tuple[float, float] | None:
    """As sent and by appending, with reported output. None unless every model has a list price."""
    sent = appended = 0.0
    for point in points:
        price = list_price(point.model, at=point.at, tokens=point.tokens)
        larger = list_price(point.model, at=point.at, tokens=point.appended)
        if price is None or larger is None:
            return None
        output = usage.get(point.seq, Usage()).output or 0
        sent += point.bill * price.input + output * price.output
        appended += point.appended_bill * larger.input + output * larger.output
    return sent / 1e6, appended / 1e6
