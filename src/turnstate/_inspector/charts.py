"""Charts as shapes in a box of 1,000 by 100, which the page stretches. Labels are plain HTML."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from .._analysis.figures import Point
from .._assembly.report import LAYERS

COLUMNS = 200
_HEADROOM = 5
"""Appending leaves the chart at this many times the largest request, which must stay legible."""


class Series(NamedTuple):
    label: str
    style: str
    values: Sequence[float]


class Shape(NamedTuple):
    label: str
    style: str
    path: str


class Column(NamedTuple):
    request: int
    title: str
    rebuilt: bool
    broke: bool


class Chart(NamedTuple):
    title: str
    areas: list[Shape]
    lines: list[Shape]
    levels: list[str]
    requests: int
    columns: list[Column]


def sample(sizes: Sequence[float]) -> list[tuple[int, range]]:
    """At most `COLUMNS` stretches, each with the index of its largest value."""
    count = min(len(sizes), COLUMNS)
    edges = [n * len(sizes) // max(count, 1) for n in range(count + 1)]
    return [(max(range(a, b), key=sizes.__getitem__), range(a, b)) for a, b in pairwise(edges)]


def draw(
    title: str,
    count: int,
    *,
    areas: Sequence[Series] = (),
    lines: Sequence[Series] = (),
    columns: Sequence[Column] = (),
    most: float = math.inf,
    percent: bool = False,
) -> Chart:
    """`areas` are stacked. `count` is the number of requests that the values stand for."""
    stacks = [list(accumulate(column)) for column in zip(*(a.values for a in areas), strict=True)]
    peaks = [*(stack[-1] for stack in stacks), *(v for line in lines for v in line.values)]
    step = _round_up(min(max(peaks, default=0), most) / 4 or 1)

    def height(value: float) -> str:
        return f"{max(100 - 25 * value / step, -1000):.1f}"

    def area(values: list[float]) -> str:
        width = 1000 / len(values)
        edge = (f"V{height(v)}H{(n + 1) * width:.1f}" for n, v in enumerate(values))
        return f"M0 100{''.join(edge)}V100Z"

    def line(values: Sequence[float]) -> str:
        width = 1000 / len(values)
        middle = (f"L{(n + 0.5) * width:.1f} {height(v)}" for n, v in enumerate(values))
        return f"M0 {height(values[0])}{''.join(middle)}H1000"

    return Chart(
        title,
        [Shape(a.label, a.style, area([s[n] for s in stacks])) for n, a in enumerate(areas)],
        [Shape(s.label, s.style, line(s.values)) for s in lines if s.values],
        [f"{n * step * 100:.3g}%" if percent else _short(n * step) for n in range(4, -1, -1)],
        count,
        list(columns),
    )


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * m for m in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if unit * m >= value * 0.9999)


def _short(value: float) -> str:
    size, suffix = next(
        pair
        for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, ""))
        if value >= pair[0] or not pair[1]
    )
    return f"{value / size:.3g}{suffix}"


def tokens(points: list[Point], other: Series | None = None) -> Chart:
    """Against appending, with links to the requests; or against `other`, for unlogged ones."""
    picked = sample([p.tokens for p in points])
    shown = [points[n] for n, _ in picked]
    against = other or Series("appending", "append", [p.appended for p in points])
    lines = [against._replace(values=[against.values[n] for n, _ in picked])]
    if all(p.budget for p in shown):
        lines.append(Series("budget", "budget", [p.budget or 0 for p in shown]))
    layers = [Series(name, name, [p.layers.get(name, 0) for p in shown]) for name in LAYERS]
    columns = [
        Column(
            0 if other else points[n].seq,
            f"Request {n + 1:,}: {points[n].tokens:,} tokens",
            any(points[k].rebuilds for k in stretch),
            any(points[k].breaks for k in stretch),
        )
        for n, stretch in picked
    ]
    return draw(
        "Tokens in each request, by layer",
        len(points),
        areas=[layer for layer in layers if any(layer.values)],
        lines=lines,
        columns=columns,
        most=_HEADROOM * max(p.tokens for p in shown),
    )


def bill(costs: Sequence[Series]) -> Chart:
    ends = [stretch[-1] for _, stretch in sample(costs[0].values)]
    sums = [list(accumulate(series.values)) for series in costs]
    lines = [s._replace(values=[t[n] for n in ends]) for s, t in zip(costs, sums, strict=True)]
    return draw("Bill so far, with caching", len(costs[0].values), lines=lines)


def definition_share(points: list[Point]) -> Chart:
    shares = [p.share for p in points]
    lowest = [shares[n] for n, _ in sample([-share for share in shares])]
    lines = [Series("instructions, of each request", "share", lowest)]
    return draw("Definition share", len(points), lines=lines, percent=True)
