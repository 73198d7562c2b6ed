from dataclasses import asdict

import click

from .._session.store import open as open_store
from .._stores.purging import UNFINISHED
from .options import Location, json_option, store_argument
from .output import count, print_json, progress, say


@click.command()
@store_argument
@json_option
def verify(path: Location, as_json: bool) -> None:
    """Check a store for damage, by reading every event and replaying every request.

    Exits with 1 if anything is damaged, or if erased data may still be on disk.
    """
    with open_store(path, create=False) as store, progress("Verifying"):
        problems = store.verify()
    if as_json:
        print_json({"ok": not problems, "problems": [asdict(problem) for problem in problems]})
    elif problems:
        for problem in problems:
            say(str(problem))
        if damage := [problem for problem in problems if problem.cause != UNFINISHED]:
            say(f"{path} is damaged: {count(len(damage), 'problem')}.")
    else:
        say(f"{path} is sound: every event reads, and every request replays to the same bytes.")
    if problems:
        raise SystemExit(1)
