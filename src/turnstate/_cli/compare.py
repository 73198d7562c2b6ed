import itertools
import math
import textwrap
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .._analysis.baselines import Limits
from .._analysis.billing import HOUR_WRITE, Rate, Terms
from .._analysis.compare import Tally
from .._analysis.exposure import Exposure
from .._analysis.findings import Findings
from .._analysis.sample import sample
from .._analysis.study import SWEEP, study
from .._base.extras import extra
from .._settings.recipe import Prices
from .._transcripts.files import require_apart, writing
from .._transcripts.reading import iter_runs
from .._transcripts.runs import Run
from .._transcripts.source import Skipped
from .options import PATH, STORE, Location, files_argument, input_format_option, json_option
from .output import count, print_json, print_table, printable, progress, say

_USUAL = Prices()
_SAMPLE = 1000
_LISTED = 20
_DOLLARS = click.FloatRange(min=0, max=10**6)


@click.command(context_settings={"show_default": True})
@files_argument
@click.option(
    "--budget",
    type=click.IntRange(min=1, max=10**9),
    metavar="TOKENS",
    help="The most input tokens that one request may have.",
)
@click.option(
    "--history",
    type=click.IntRange(min=1, max=10**9),
    metavar="TOKENS",
    help="The same, not counting instructions and tools. With neither, several values are tried.",
)
@click.option("--requests", type=PATH, help="Write turnstate's requests to this JSONL file.")
@click.option("--store", type=STORE, help="Keep each run as a session in this store.")
@click.option("--html", type=PATH, help="Write a self-contained HTML report to this file.")
@click.option(
    "--cache-read",
    type=click.FloatRange(min=0),
    metavar="PRICE",
    show_default=f"the model's, or {_USUAL.read:g}",
    help="The price of cached input, as a multiple of plain input.",
)
@click.option(
    "--cache-write",
    type=click.FloatRange(min=0),
    metavar="PRICE",
    show_default=f"the model's, or {_USUAL.write:g}; {HOUR_WRITE:g} for a run cached for an hour",
    help="The price of input written to the cache, as a multiple of plain input.",
)
@click.option(
    "--cache-minimum",
    type=click.IntRange(min=0),
    metavar="TOKENS",
    default=_USUAL.minimum,
    help="The fewest tokens that the provider will cache.",
)
@click.option(
    "--price",
    type=(_DOLLARS, _DOLLARS),
    metavar="INPUT OUTPUT",
    show_default="the model's list price",
    help="US dollars for a million tokens of input, and of output.",
)
@click.option(
    "--head",
    type=click.IntRange(min=0, max=10**9),
    metavar="TOKENS",
    show_default="worked out from the log's usage",
    help="The size of the instructions and tools that the log leaves out.",
)
@click.option(
    "--sample",
    "sampled",
    type=click.IntRange(min=1),
    metavar="CALLS",
    show_default=f"{_SAMPLE:,} when several values are tried, or else all",
    help="Replay only a random sample of runs, with about this many calls.",
)
@input_format_option
@json_option
def compare(
    files: tuple[str, ...],
    budget: int | None,
    history: int | None,
    requests: Path | None,
    store: Location | None,
    html: Path | None,
    cache_read: float | None,
    cache_write: float | None,
    cache_minimum: int,
    price: tuple[float, float] | None,
    head: int | None,
    sampled: int | None,
    format: str | None,
    as_json: bool,
) -> None:
    """Find out from your own logs whether turnstate saves money, and with what setting.

    Replays the recorded runs in each FILE or folder call by call, beside resending all history and
    two simple ways to cut it. No model is called. "-" is standard input.
    """
    settings = [Limits(budget, history)] if budget or history else SWEEP
    if len(settings) > 1:
        if requests or store:
            raise click.UsageError("--requests and --store need '--budget' or '--history'.")
        sampled = sampled or _SAMPLE
    if price and any(map(math.isnan, price)):
        raise click.BadParameter("each must be a number.", param_hint="--price")
    rate = Rate(*price) if price else None
    terms = Terms(read=cache_read, write=cache_write, minimum=cache_minimum, rate=rate, head=head)
    prices = terms.given(_USUAL)
    require_apart(requests, store, *files)
    require_apart(html, requests, store, *files)
    skipped: list[Skipped] = []
    with ExitStack() as outputs:
        # Both come first, so that neither can fail after the store has been written.
        if html:
            with extra("ui"):
                from .._inspector.comparison import report
        page = outputs.enter_context(writing(html)) if html else None
        runs: Iterable[Run] = iter_runs(files, format, skipped=skipped)
        census, expected = None, None
        if sampled:
            with progress("Reading files") as advance:
                found = iter_runs(files, format, skipped=skipped, progress=advance)
                runs, census, calls = sample(found, sampled, terms)
            expected = calls * len(settings)
        with progress("Replaying calls") as advance:
            done = itertools.count(1)
            result = study(
                runs,
                settings,
                terms,
                requests=requests,
                store=store,
                tick=lambda: advance(next(done), expected),
            )
        result.census = census
        findings = Findings(result)
        if page:
            page.write(report(findings, skipped))
    if as_json:
        print_json(_document(findings, prices, skipped))
    else:
        _print(findings, skipped)


def _print(findings: Findings, skipped: list[Skipped]) -> None:
    result = findings.study
    setting = "" if findings.swept else f", {findings.limits}"
    say(f"{count(len(result.runs), 'run')}, {count(findings.total.calls, 'call')}{setting}")
    say()
    print_table(*findings.strategies())
    _paragraphs(findings.advice.text)
    if lines := findings.how_to_use():
        click.echo("\n  " + "\n  ".join(lines))
    _paragraphs(*findings.checks())
    say()
    print_table(*findings.spending())
    _paragraphs(findings.method())
    say()
    _print_exposure(result.exposures.by_kind())
    if skipped:
        _paragraphs("Skipped:")
        for skip in skipped[:_LISTED]:
            say(f"  {skip.reason}")
        if len(skipped) > _LISTED:
            say(f"  and {len(skipped) - _LISTED:,} more, which --json lists")


def _paragraphs(*texts: str) -> None:
    for text in texts:
        click.echo("\n" + textwrap.fill(printable(text), 76, break_on_hyphens=False))


def _print_exposure(kinds: dict[str, Exposure]) -> None:
    if not kinds:
        say("The built-in detectors found no personal data. They do not look for names.")
        return
    print_table(
        ["Personal data", ">Values", ">Mentions", ">Sent by appending"],
        [[kind, *(f"{figure:,}" for figure in figures)] for kind, figures in kinds.items()],
    )


def _document(findings: Findings, prices: Prices, skipped: list[Skipped]) -> dict[str, Any]:
    result, limits = findings.study, findings.limits
    return {
        **limits._asdict(),
        "prices": {"read": prices.read, "write": prices.write, "minimum": prices.minimum},
        **_data(findings.total),
        "verdict": findings.advice._asdict(),
        "exposure": _exposure_data(result.exposures.by_kind()),
        "runs": [
            {"id": run.id, "file": run.file, "format": run.format, **_data(run.tallies[limits])}
            | {"exposure": _exposure_data(run.exposure), "prices": asdict(run.prices)}
            | {"head": run.head}
            for run in result.runs
        ],
        "sweep": [{**each._asdict(), **_data(total)} for each, total in result.totals.items()],
        "spending": {name: asdict(ledger) for name, ledger in findings.total.ledgers.items()},
        "sampled_from": result.census and asdict(result.census),
        "skipped": [{"file": file, "reason": reason} for file, reason in skipped],
    }


def _exposure_data(kinds: dict[str, Exposure]) -> dict[str, dict[str, int]]:
    return {kind: figures._asdict() for kind, figures in kinds.items()}


def _data(tally: Tally) -> dict[str, Any]:
    strategies = {}
    for name, cost in tally.costs.items():
        (tokens, bill), (used, said) = tally.shares(name), tally.kept(name)
        strategies[name] = asdict(cost) | {
            "bill": round(cost.bill, 2),
            "dollars": round(cost.dollars, 6) if tally.in_dollars else None,
            "tokens_share": round(tokens, 4),
            "bill_share": round(bill, 4),
            "used_kept": round(used, 4),
            "said_kept": round(said, 4),
        }
    return {
        "calls": tally.calls,
        "strategies": strategies,
        "too_small": tally.refused,
        "unpriced": dict(tally.unpriced),
        "reported": asdict(tally.reported) if tally.reported.calls else None,
    }
