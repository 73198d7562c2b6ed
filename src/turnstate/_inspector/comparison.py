"""The result of `turnstate compare` as one page. It holds figures and run ids, and no messages."""

import base64
import hashlib
import math
from collections.abc import Sequence
from itertools import groupby, product
from typing import NamedTuple

from markupsafe import Markup

from .._analysis.compare import LABELS, Tally
from .._analysis.findings import Findings
from .._analysis.verdict import options
from .._transcripts.source import Skipped
from . import charts
from .charts import Chart, Series
from .rendering import render, static

_SCATTER_STYLE = b"""
.scatter { width: 100%; max-width: 46rem; font-size: 12px; }
.scatter text { fill: var(--soft); } .scatter circle { fill: var(--c); }
.scatter text[class] { fill: color-mix(in srgb, var(--c) 70%, currentColor); }
"""
_LEFT, _TOP, _WIDTH, _HEIGHT = 50, 15, 520, 240
_LETTER, _LINE, _RADIUS = 7.5, 15, 5
_RIGHT = 610


class Dot(NamedTuple):
    x: float
    y: float
    history: int
    title: str


class Label(NamedTuple):
    x: float
    y: float
    """The left end of the text's baseline."""
    text: str
    style: str

    def box(self) -> "_Box":
        return _Box(self.x, self.y - _LINE + 2, self.x + _LETTER * len(self.text), self.y + 2)


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, other: "_Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def meets(self, other: "_Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Scatter(NamedTuple):
    dots: dict[str, list[Dot]]
    labels: list[Label]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]


def report(findings: Findings, skipped: Sequence[Skipped]) -> bytes:
    study, limits, style = findings.study, findings.limits, static("style.css") + _SCATTER_STYLE
    largest = [(run.id, run.tallies[limits]) for run in study.largest]
    return render(
        "comparison",
        style=Markup(style.decode()),
        style_hash=base64.b64encode(hashlib.sha256(style).digest()).decode(),
        labels=LABELS,
        findings=findings,
        scatter=_cost_against_loss(findings) if findings.swept else None,
        runs=[(run.id, run.tallies[limits]) for run in study.runs],
        charted=[(name, _charts(tally)) for name, tally in largest if tally.calls],
        exposure=study.exposures.by_kind(),
        skipped=[file for file, _ in skipped],  # A reason may quote the file.
    )


def _cost_against_loss(findings: Findings) -> Scatter:
    tried = options(findings.study.totals)
    widest = math.ceil(max(0.04, *(option.loss for option in tried)) * 25) / 25
    highest = math.ceil(max(1, *(option.price for option in tried)) * 5) / 5

    def x(loss: float) -> float:
        return round(_LEFT + _WIDTH * max(loss, 0) / widest, 1)

    def y(price: float) -> float:
        return round(_TOP + _HEIGHT * (1 - price / highest), 1)

    dots: dict[str, list[Dot]] = {name: [] for name in LABELS}
    dots["append"].append(Dot(x(0), y(1), 0, "Appending"))
    for option in tried:
        history = option.limits.history or 0
        dots[option.name].append(Dot(x(option.loss), y(option.price), history, str(option)))
    quarters = [n / 4 for n in range(5)]
    return Scatter(
        dots,
        _labels(dots),
        [(x(q * widest), f"{q * widest:.0%}") for q in quarters],
        [(y(q * highest), f"{q * highest:.0%}") for q in quarters],
    )


def _labels(dots: dict[str, list[Dot]]) -> list[Label]:
    """Each in the first free place beside its dot. With none, the dot's tooltip has to do."""
    spots = [dot for series in dots.values() for dot in series]
    taken = [_Box(d.x - _RADIUS, d.y - _RADIUS, d.x + _RADIUS, d.y + _RADIUS) for d in spots]
    labels = []
    for style in ("turnstate", "clear", "window"):
        # Large histories often cut nothing, and so share one spot.
        for (x, y), together in groupby(dots[style], lambda dot: (round(dot.x), round(dot.y))):
            sizes = [dot.history // 1000 for dot in together]
            text = f"{sizes[0]}k" if len(sizes) == 1 else f"{sizes[0]}k to {sizes[-1]}k"
            sides = x + _RADIUS + 4, x - _RADIUS - 4 - _LETTER * len(text)
            for down, left in product((-8, 4, 18), sides):
                box = (label := Label(left, y + down, text, style)).box()
                inside = _Box(_LEFT, 0, _RIGHT, _TOP + _HEIGHT + 4).holds(box)
                if inside and not any(map(box.meets, taken)):
                    labels.append(label)
                    taken.append(box)
                    break
    return labels


def _charts(tally: Tally) -> list[Chart]:
    picked = [tally.each[n] for n, _ in charts.sample([c["turnstate"].tokens for c in tally.each])]
    sizes = [Series(label, key, [c[key].tokens for c in picked]) for key, label in LABELS.items()]
    bills = [Series(label, key, [c[key].bill for c in tally.each]) for key, label in LABELS.items()]
    limit = Series("budget", "budget", [tally.room] * len(picked))
    return [
        charts.draw("Tokens in each request", tally.calls, lines=[*sizes, limit]),
        charts.bill(bills),
    ]
