import os

import click

from .._session.admin.to_postgres import move as move_store
from .options import STORE, Location, json_option
from .output import count, print_json, progress, say


@click.command()
@click.argument("path", metavar="SQLITE", type=STORE)
@click.argument("url", metavar="URL", type=STORE)
@json_option
def move(path: Location, url: Location, as_json: bool) -> None:
    """Copy a SQLite store into a new Postgres store.

    Moves everything or nothing, and verifies the copy. The file is left as it is.
    """
    with progress("Moving"):
        moved = move_store(os.fspath(path), os.fspath(url))
    if as_json:
        print_json(moved._asdict())
        return
    say(f"Moved {count(moved.sessions, 'session')} and {count(moved.events, 'event')} to {url}.")
    say(f"Every request replays there. Delete {path} when you have switched over.")
