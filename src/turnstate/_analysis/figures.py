"""The figures of a session's requests, read from its events without rebuilding any body."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from msgspec import Struct

from .._assembly.cache import usual_prices
from .._events.kinds import Caching
from .._formats.models import LONG_WRITES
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
    caching: Caching | None = None


class _Rebuild(Struct):
    before: int
    after: int


class _Rewind(Struct):
    before: int
    resumes: bool = False
    side: bool = False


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
    side: bool = False
    """It was a call beside the conversation, such as one for a title."""
    model: str = ""
    at: float = 0
    cached: int = 0
    """The tokens that it was expected to read from the cache."""
    breaks: tuple[str, ...] = ()
    """Why it could not read all of the request before, as in `Caching.breaks`."""
    recorded: bool = True
    """False if it was stored without its `breaks`, so that these are only the evident ones."""

    @property
    def share(self) -> float:
        return self.layers.get("instructions", 0) / max(self.tokens, 1)


class _Course(NamedTuple):
    """What one line of the log has come to. A line that is resumed goes on from its own."""

    cuts: tuple[tuple[int, _Rebuild], ...] = ()
    rebuilds: tuple[int, ...] = ()
    """Those since its last request."""
    asked: tuple[str, str, str] | None = None
    at: float = 0.0
    appended: int = 0


def points(log: Log, head: Head) -> list[Point]:
    found: list[Point] = []
    line, left, side = _Course(), dict[int, _Course](), False
    undone: list[_Rebuild] = []
    given: Prices | None = None
    usual, removed = cache(usual_prices), 0
    for seq, at, event in skim(log, head, _SHAPES):
        match event:
            case _Request(purpose="reply"):
                asked = (event.format, event.model, event.head)
                prices = given or _for_lifetime(usual(event.format, event.model), event.caching)
                if event.caching and not (event.caching.ttl or event.caching.head_ttl):
                    prices = replace(prices, write=1)  # Without a mark, nothing is written.
                breaks = _breaks(event, line, at - line.at > prices.ttl)
                tokens = sum(event.layers.values())
                if line.cuts and not (cut := line.cuts[-1][1]).after:
                    # What a caller's own summary saved shows only in the next request.
                    cut.after = min(tokens, cut.before)
                    removed -= cut.after
                whole = max(tokens + removed, tokens)
                shared = _shared_by_appending(event, line, breaks, whole - tokens)
                point = Point(
                    seq=seq,
                    layers=event.layers,
                    tokens=tokens,
                    budget=event.budget,
                    bill=_bill(tokens, event.cached, prices),
                    appended=whole,
                    appended_bill=_bill(whole, shared, prices),
                    rebuilds=line.rebuilds,
                    side=side,
                    model=event.model,
                    at=at,
                    cached=event.cached,
                    breaks=breaks,
                    recorded=event.caching is not None,
                )
                found.append(point)
                line, undone = _Course(line.cuts, (), asked, at, whole), []
            case _Rebuild():
                # One that an edit undid is logged again, and is not another rebuild.
                new = () if event in undone else (seq,)
                line = line._replace(cuts=(*line.cuts, (seq, event)), rebuilds=line.rebuilds + new)
                removed += event.before - event.after
            case _Rewind():
                left[seq], side = line, event.side
                undone = [cut for n, cut in line.cuts if n >= event.before]
                if event.resumes and event.before in left:
                    line = left[event.before]
                else:
                    cuts = tuple(pair for pair in line.cuts if pair[0] < event.before)
                    line = _Course() if side else line._replace(cuts=cuts)
                removed = sum(cut.before - cut.after for _, cut in line.cuts)
            case _Expiry():
                line, left, removed = _Course(rebuilds=line.rebuilds), {}, 0
            case _Recipe():
                given = recipe_from(event.recipe).prices
    return found


def _for_lifetime(prices: Prices, caching: Caching | None) -> Prices:
    if not caching or caching.ttl in (0, prices.ttl):
        return prices
    return replace(prices, ttl=caching.ttl, write=LONG_WRITES.get(int(caching.ttl), prices.write))


def _breaks(event: _Request, line: _Course, paused: bool) -> tuple[str, ...]:
    if event.caching:
        found = event.caching.breaks
        if line.rebuilds and "rebuild" not in found:  # One made between requests is an "edit".
            return tuple("rebuild" if cause == "edit" else cause for cause in found)
        return found
    if line.asked is None:
        return ()
    evident = {
        "model": line.asked[:2] != (event.format, event.model),
        "tool_changed": line.asked[0] == event.format and line.asked[2] != event.head,
        "pause": paused,
        "rebuild": bool(line.rebuilds),
    }
    return tuple(cause for cause, holds in evident.items() if holds)


def _shared_by_appending(
    event: _Request, line: _Course, breaks: tuple[str, ...], removed: int
) -> int:
    """Appending is spared the breaks that rebuilds cause, and suffers all the others too."""
    if not removed:
        return event.cached
    if breaks == ("rebuild",) or (event.caching and not breaks):
        return line.appended
    head = event.layers.get("tools", 0) + event.layers.get("instructions", 0)
    return event.cached + (removed if event.cached > head else 0)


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
