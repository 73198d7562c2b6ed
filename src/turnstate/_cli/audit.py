import os
import re
from dataclasses import asdict
from pathlib import Path

import click

from .._analysis import audit as auditing
from .._analysis.wording import brief
from .._base.errors import TurnstateError
from .._session.store import open as open_store
from .options import json_option, store_argument
from .output import count, print_json, print_table, printable, progress, say

_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


class _Failed(click.ClickException):
    exit_code = 2  # A weekly job must be able to tell this from findings.


def _period(context: click.Context, option: click.Parameter, text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,6})([mhdw])", text)):
        raise click.BadParameter("give minutes, hours, days or weeks, such as 90m, 12h, 7d or 4w")
    return int(found[1]) * _SECONDS[found[2]]


@click.command()
@store_argument
@click.option(
    "--since",
    default="7d",
    show_default=True,
    callback=_period,
    help="How far back to look, such as 12h or 7d.",
)
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    help="How many summaries to check.",
)
@click.option("--seed", type=int, help="Draw the same sample each time.")
@click.option(
    "--base-url",
    help="Also have a model at this OpenAI-compatible URL check them, using OPENAI_API_KEY.",
)
@click.option("--model", help="The name of the model to use at --base-url.")
@json_option
def audit(
    path: Path,
    since: int,
    sample: int,
    seed: int | None,
    base_url: str | None,
    model: str | None,
    as_json: bool,
) -> None:
    """Compare a sample of summaries with their messages, for inventions and omissions.

    Exits with 0 if it finds none, 1 if it finds any, and 2 after an error.
    """
    if bool(base_url) != bool(model):
        raise click.UsageError("give --base-url and --model together")
    try:
        reader = None
        if base_url and model:
            from .._analysis.endpoint import sender

            reader = auditing.Reader(model, sender(base_url, os.environ.get("OPENAI_API_KEY")))
        with open_store(path, create=False) as store, progress("Auditing"):
            result = auditing.audit(store, seconds=since, sample=sample, seed=seed, reader=reader)
    except (TurnstateError, OSError) as error:
        raise _Failed(printable(str(error))) from error
    if as_json:
        print_json(asdict(result))
    else:
        _print(result)
    for problem in result.errors:
        click.echo(printable(f"No second reading of {problem}"), err=True)
    raise SystemExit(2 if result.errors else 1 if result.findings else 0)


def _print(result: auditing.Audit) -> None:
    if not result.summaries:
        say("No summary was written in that time.")
        return
    if result.findings:
        rows = [
            [
                *(f.session, str(f.event), f.kind, f.by),
                f"{f.text} ({f.why})" if f.kind == "invention" else brief(f.text),
                ", ".join(f"#{seq}" for seq in f.sources),
            ]
            for f in result.findings
        ]
        print_table(["Session", ">Summary", "Finding", "By", "Text", "Messages"], rows)
        say()
    say(
        f"Read {result.sampled - result.skipped:,} of {result.summaries:,} summaries "
        f"({count(result.lines, 'line')}), {result.read_by_model:,} with a second reader: "
        f"{count(len(result.findings), 'finding')}."
    )
    if result.skipped:
        say(f"Skipped {result.skipped:,} whose messages have changed or gone since.")
