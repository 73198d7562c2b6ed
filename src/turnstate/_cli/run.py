import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from .._analysis.figures import totals
from .._base.errors import TurnstateError
from .._base.extras import extra
from .._proxy.agents import HAVE_A_SHELL
from .._proxy.own_store import own_store
from .._proxy.spending import Spending, spending
from .options import STORE, Location
from .output import count, printable
from .proxy_options import proxy_options, settings_of


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--store",
    "path",
    type=STORE,
    metavar="STORE",
    help="Where to keep the log.  [default: turnstate/sessions.db in your data folder]",
)
@proxy_options
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(path: Location | None, command: tuple[str, ...], **options: Any) -> None:
    """Run claude, codex, opencode or any COMMAND through a proxy of its own.

    For example: turnstate run -- claude
    """
    with extra("proxy"):
        from .._proxy.launch import launch
        from .._proxy.serving import opened

    # A Postgres URL may hold a password, so no command that a model sees can name it.
    in_file = isinstance(path, Path | None)
    if options["recall"] is None and not options["observe"]:
        options["recall"] = not (in_file and Path(command[0]).stem in HAVE_A_SHELL)
    settings = replace(settings_of(**options), one_caller=True)
    if not (program := shutil.which(command[0])):
        _tell(f"There is no program {command[0]!r} to run. Install it, or give its full path.")
        sys.exit(127)
    path = path or own_store()
    if in_file and not (settings.recall or settings.observe):
        recall = [sys.executable, "-m", "turnstate", "recall", os.path.abspath(path)]
        settings = replace(settings, recall_command=shlex.join(recall))
    with opened(os.fspath(path)) as store:
        outcome = launch(store, settings, [program, *command[1:]])
        try:
            lines = list(_account(spending(store, outcome.first), settings.observe))
        except TurnstateError as error:  # The program's own status must still be passed on.
            lines = [f"The cost could not be read from the log: {error}"]
    if outcome.bypassed:
        lines.append(f"Sent on unchanged and not counted: {count(outcome.bypassed, 'request')}.")
    lines += [f"{count(n, 'warning')}: {text}" for text, n in outcome.warnings.most_common(5)]
    for line in (*lines, f"To see each request: turnstate ui {shlex.quote(str(path))}"):
        _tell(line)
    sys.exit(outcome.status)


def _account(spent: Spending, observed: bool) -> Iterator[str]:
    if not spent.requests:
        yield "No answered model call was logged."
        return
    whole, usages = totals(spent.requests), spent.usages
    sent = f"Sent {count(whole.requests, 'request')}."
    if usages:
        some = f" for {len(usages):,} of them" if len(usages) < whole.requests else ""
        yield (
            f"{sent} The provider reported {sum(u.input or 0 for u in usages):,} input tokens "
            f"({sum(u.cache_read or 0 for u in usages):,} from its cache) and "
            f"{sum(u.output or 0 for u in usages):,} output tokens{some}."
        )
    else:
        yield f"{sent} The provider reported no usage; we estimate {whole.tokens:,} input tokens."
    if spent.dollars:
        yield f"At list prices that is about {_dollars(spent.dollars)}."
    if spent.unlisted:
        names = ", ".join(sorted(spent.unlisted))
        yield f"No price is known for {names}. Prices come from the extra 'prices'."
    if observed or whole.appended == whole.tokens:
        yield "Nothing was cut, so nothing was saved."
        return
    cost = (
        f"{whole.appended_bill / whole.bill:.2f} times as much"
        if spent.unlisted
        else f"{_dollars(spent.uncut_dollars)} instead of {_dollars(spent.input_dollars)}"
    )
    yield (
        f"By our estimate, the same calls with nothing cut would have had {whole.appended:,} input "
        f"tokens instead of {whole.tokens:,}, and with caching that input would have cost {cost}."
    )


def _dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 0.1 else 4}f}"


def _tell(line: str) -> None:
    """Standard output is the agent's."""
    click.echo(printable(f"turnstate: {line}"), err=True)
