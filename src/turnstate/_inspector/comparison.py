"""The result of `turnstate compare` as one page. It holds figures and run ids, and no messages."""

import base64
import hashlib
from collections.abc import Sequence

from markupsafe import Markup

from .._analysis.baselines import Limits
from .._analysis.compare import LABELS, NOTHING, Tally
from .._analysis.exposure import exposure
from .._analysis.verdict import method, verdict
from .._settings.recipe import Prices
from .._transcripts.runs import Run
from . import charts
from .charts import Chart, Series
from .rendering import render, static

_CHARTED = 12


def report(runs: list[Run], tallies: Sequence[Tally], limits: Limits, prices: Prices) -> bytes:
    total, style = sum(tallies, NOTHING), static("style.css")
    named = [(run.id, tally) for run, tally in zip(runs, tallies, strict=True)]
    longest = sorted(named, key=lambda pair: -pair[1].costs["append"].tokens)[:_CHARTED]
    return render(
        "comparison",
        style=Markup(style.decode()),
        style_hash=base64.b64encode(hashlib.sha256(style).digest()).decode(),
        labels=LABELS,
        limits=str(limits),
        method=method(tallies, prices),
        total=total,
        verdict=verdict(total),
        runs=named,
        charted=[(name, _charts(tally)) for name, tally in longest if tally.calls],
        exposure=exposure(runs),
    )


def _charts(tally: Tally) -> list[Chart]:
    picked = [tally.each[n] for n, _ in charts.sample([c["turnstate"].tokens for c in tally.each])]
    sizes = [Series(label, key, [c[key].tokens for c in picked]) for key, label in LABELS.items()]
    bills = [Series(label, key, [c[key].bill for c in tally.each]) for key, label in LABELS.items()]
    limit = Series("budget", "budget", [tally.room] * len(picked))
    return [
        charts.draw("Tokens in each request", tally.calls, lines=[*sizes, limit]),
        charts.bill(bills),
    ]
