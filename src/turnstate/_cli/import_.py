from collections.abc import Iterator
from dataclasses import replace

import click

from .._analysis.transfer import Imported, import_runs
from .._transcripts.reading import iter_runs
from .._transcripts.runs import Run
from .._transcripts.source import Skipped
from .options import Location, files_argument, input_format_option, json_option, store_argument
from .output import count, print_json, print_table, printable, progress, say


@click.command("import")
@store_argument
@files_argument
@click.option("--session", metavar="ID", help="The session's id, for a single run.")
@click.option("--prefix", default="", help="Put this before each session's id.")
@input_format_option
@json_option
def import_(
    path: Location,
    files: tuple[str, ...],
    session: str | None,
    prefix: str,
    format: str | None,
    as_json: bool,
) -> None:
    """Import transcripts into a store, as one session for each conversation.

    FILE is a transcript, an agent's log or a folder of them; "-" is standard input. Running the
    command again adds only what is new.
    """
    skipped: list[Skipped] = []
    with progress("Importing") as advance:
        runs = iter_runs(files, format, skipped=skipped, progress=advance)
        results = import_runs(path, _renamed(runs, session, prefix))
    for skip in skipped:
        click.echo(f"Skipped {printable(skip.reason)}", err=True)
    if as_json:
        print_json([result._asdict() for result in results])
        return
    print_table(
        ["Session", "Format", ">Events", "Result"],
        [[r.session, r.format, f"{r.events:,}", _outcome(r)] for r in results],
    )
    say()
    say(f"Imported {count(sum(result.new for result in results), 'session')} into {path}.")


def _renamed(runs: Iterator[Run], session: str | None, prefix: str) -> Iterator[Run]:
    if session:
        only = next(runs)
        if others := sum(1 for _ in runs):
            raise click.UsageError(
                f"--session names one run, and there are {others + 1}; use --prefix"
            )
        runs = iter([replace(only, id=session)])
    for run in runs:
        parent, continues = (name and prefix + name for name in (run.parent, run.continues))
        yield replace(run, id=f"{prefix}{run.id}", parent=parent, continues=continues)


def _outcome(result: Imported) -> str:
    if result.new:
        return "imported"
    return f"{count(result.added, 'event')} added" if result.added else "already there"
