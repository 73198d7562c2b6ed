"""The figures of a session's requests, read from its events without rebuilding any body."""

from typing import Any, NamedTuple

from msgspec import Struct

from .._assembly.cache import usual_prices
from .._settings.recipe import Prices, recipe_from
from .._stores.browsing import skim
from .._stores.log import Head, Log


class _Request(Struct):
    format: str
    model: str
    head: str
    layers: dict[str, int]
    purpose: str = "reply"
    budget: int | None = None
    cached: int = 0


class _Rebuild(Struct):
    before: int
    after: int


class _Rewind(Struct):
    before: int


class _Recipe(Struct):
    recipe: dict[str, Any]


class _Expiry(Struct):
    pass


_SHAPES: dict[str, type[Any]] = {
    "request": _Request,
    "rebuild": _Rebuild,
    "rewind": _Rewind,
    "recipe": _Recipe,
    "expiry": _Expiry,
}


class Point(NamedTuple):
    """One request for a reply. Bills are in tokens at the price of plain input."""

    seq: int
    layers: dict[str, int]
    tokens: int
    budget: int | None
    bill: float
    appended: int
    """Its size with all that rebuilds have taken out put back."""
    appended_bill: float
    rebuilds: tuple[int, ...]
    """Those since the request before."""

    @property
    def share(self) -> float:
        return self.layers.get("instructions", 0) / max(self.tokens, 1)


def points(log: Log, head: Head) -> list[Point]:
    found: list[Point] = []
    removed = [(0, 0)]  # After each rebuild, the tokens taken out so far.
    rebuilds: tuple[int, ...] = ()
    given: Prices | None = None
    prices, last, last_at = Prices(), None, 0.0
    for seq, at, event in skim(log, head, _SHAPES):
        match event:
            case _Request(purpose="reply"):
                same = last == (last := (event.format, event.model, event.head))
                prices = given or (prices if same else usual_prices(event.format, event.model))
                tokens = sum(event.layers.values())
                whole = max(tokens + removed[-1][1], tokens)
                shared = min(found[-1].appended, whole) if same else 0
                appending = _bill(whole, shared if at - last_at <= prices.ttl else 0, prices)
                bill = _bill(tokens, event.cached, prices)
                found.append(
                    Point(seq, event.layers, tokens, event.budget, bill, whole, appending, rebuilds)
                )
                last_at, rebuilds = at, ()
            case _Rebuild():
                removed.append((seq, removed[-1][1] + event.before - event.after))
                rebuilds += (seq,)
            case _Rewind():
                removed = [pair for pair in removed if pair[0] < event.before]
            case _Expiry():
                removed, last = [(0, 0)], None
            case _Recipe():
                given, last = recipe_from(event.recipe).prices, None
    return found


def _bill(tokens: int, cached: int, prices: Prices) -> float:
    cached = min(cached, tokens) if cached >= prices.minimum else 0
    write = prices.write if tokens >= prices.minimum else 1
    return prices.read * cached + write * (tokens - cached)


class Totals(NamedTuple):
    requests: int
    tokens: int
    bill: float
    appended: int
    appended_bill: float
    largest: int
    rebuilds: int


def totals(found: list[Point]) -> Totals:
    return Totals(
        len(found),
        sum(p.tokens for p in found),
        sum(p.bill for p in found),
        sum(p.appended for p in found),
        sum(p.appended_bill for p in found),
        max((p.tokens for p in found), default=0),
        sum(len(p.rebuilds) for p in found),
    )
