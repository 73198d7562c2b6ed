from dataclasses import replace

import click

from .._analysis.transfer import import_runs
from .._transcripts.reading import read_runs
from .options import Location, files_argument, input_format_option, json_option, store_argument
from .output import count, print_json, print_table, progress, say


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

    Imports everything or nothing, and is safe to repeat. "-" is standard input.
    """
    runs = read_runs(files, format)
    if session and len(runs) > 1:
        raise click.UsageError(f"--session names one run, and there are {len(runs)}; use --prefix")
    runs = [replace(run, id=f"{prefix}{session or run.id}") for run in runs]
    with progress("Importing") as advance:
        results = import_runs(path, runs, advance)
    if as_json:
        print_json([result._asdict() for result in results])
        return
    print_table(
        ["Session", "Format", ">Events", "Result"],
        [
            [r.session, r.format, f"{r.events:,}", "imported" if r.new else "already there"]
            for r in results
        ],
    )
    say()
    say(f"Imported {count(sum(result.new for result in results), 'session')} into {path}.")
