import textwrap
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .._analysis import compare as analysis
from .._analysis.baselines import Limits
from .._analysis.exposure import Exposure, exposure
from .._analysis.verdict import method, verdict
from .._base.extras import extra
from .._settings.recipe import Prices
from .._transcripts.files import require_apart, writing
from .._transcripts.reading import read_runs
from .._transcripts.runs import Run
from .options import PATH, STORE, Location, files_argument, input_format_option, json_option
from .output import count, print_json, print_table, progress, say

_USUAL = Prices()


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
    help="The same, not counting instructions and tools. Give this, --budget or both.",
)
@click.option("--requests", type=PATH, help="Write turnstate's requests to this JSONL file.")
@click.option("--store", type=STORE, help="Keep each run as a session in this store.")
@click.option("--html", type=PATH, help="Write a self-contained HTML report to this file.")
@click.option(
    "--cache-read",
    type=click.FloatRange(min=0),
    metavar="PRICE",
    default=_USUAL.read,
    help="The price of cached input, as a multiple of plain input.",
)
@click.option(
    "--cache-write",
    type=click.FloatRange(min=0),
    metavar="PRICE",
    show_default=f"{_USUAL.write:g}, or {analysis.HOUR_WRITE:g} for a run cached for an hour",
    help="The price of input written to the cache, as a multiple of plain input.",
)
@click.option(
    "--cache-minimum",
    type=click.IntRange(min=0),
    metavar="TOKENS",
    default=_USUAL.minimum,
    help="The fewest tokens that the provider will cache.",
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
    cache_read: float,
    cache_write: float | None,
    cache_minimum: int,
    format: str | None,
    as_json: bool,
) -> None:
    """Compare the cost of turnstate, resending all history and two simple ways to cut it.

    Replays the recorded runs in each FILE call by call. No model is called. "-" is standard input.
    """
    if budget is None and history is None:
        raise click.UsageError("Missing option '--budget' or '--history'.")
    limits = Limits(budget, history)
    write, hour_write = (
        (_USUAL.write, analysis.HOUR_WRITE) if cache_write is None else (cache_write, cache_write)
    )
    prices = Prices(read=cache_read, write=write, minimum=cache_minimum)
    require_apart(requests, store, *files)
    runs = read_runs(files, format)
    require_apart(html, requests, store, *files)
    with ExitStack() as outputs:
        # Both come first, so that neither can fail after the store has been written.
        if html:
            with extra("ui"):
                from .._inspector.comparison import report
        page = outputs.enter_context(writing(html)) if html else None
        advance = outputs.enter_context(progress("Replaying calls"))
        tallies = analysis.compare(
            runs,
            limits,
            prices,
            hour_write=hour_write,
            requests=requests,
            store=store,
            progress=advance,
        )
        if page:
            page.write(report(runs, tallies, limits, prices))
    total = sum(tallies, analysis.NOTHING)
    outcome = verdict(total)
    if as_json:
        print_json(
            {
                "budget": budget,
                "history": history,
                "prices": {"read": cache_read, "write": write, "minimum": cache_minimum},
                **_data(total),
                "verdict": outcome._asdict(),
                "exposure": _exposure_data(runs),
                "runs": [
                    {"id": run.id, "file": run.node.file, "format": run.format, **_data(tally)}
                    | {"exposure": _exposure_data([run]), "prices": asdict(tally.prices or prices)}
                    for run, tally in zip(runs, tallies, strict=True)
                ],
            }
        )
        return
    say(f"{count(len(runs), 'run')}, {count(total.calls, 'call')}, {limits}")
    say()
    print_table(
        ["", ">Tokens", ">Share", ">Cached bill", ">Share", ">Over budget"],
        [_row(total, name) for name in analysis.LABELS],
    )
    for paragraph in (outcome.text, method(tallies, prices)):
        click.echo("\n" + textwrap.fill(paragraph, 76))
    say()
    _print_exposure(exposure(runs))


def _print_exposure(kinds: dict[str, Exposure]) -> None:
    if not kinds:
        say("The built-in detectors found no personal data. They do not look for names.")
        return
    print_table(
        ["Personal data", ">Values", ">Mentions", ">Sent by appending"],
        [[kind, *(f"{figure:,}" for figure in figures)] for kind, figures in kinds.items()],
    )


def _exposure_data(runs: list[Run]) -> dict[str, dict[str, int]]:
    return {kind: figures._asdict() for kind, figures in exposure(runs).items()}


def _row(total: analysis.Tally, name: str) -> list[str]:
    cost, (tokens, bill) = total.costs[name], total.shares(name)
    figures = f"{cost.tokens:,} {tokens:.0%} {cost.bill:,.0f} {bill:.0%} {cost.over:,}"
    return [analysis.LABELS[name], *figures.split()]


def _data(tally: analysis.Tally) -> dict[str, Any]:
    strategies = {}
    for name, cost in tally.costs.items():
        tokens, bill = tally.shares(name)
        strategies[name] = asdict(cost) | {
            "bill": round(cost.bill, 2),
            "tokens_share": round(tokens, 4),
            "bill_share": round(bill, 4),
        }
    return {"calls": tally.calls, "strategies": strategies}
