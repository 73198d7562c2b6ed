from dataclasses import asdict
from itertools import groupby

import click

from .._analysis.transfer import existing
from .._base.errors import NotFound
from .._session.internals import log_of
from .._session.memory.search import render
from .._session.store import open as open_store
from .options import Location, json_option, session_argument, store_argument
from .output import print_json, say


@click.command()
@store_argument
@session_argument
@click.argument("query")
@click.option(
    "--tokens",
    type=click.IntRange(min=1),
    default=1_000,
    show_default=True,
    help="The most tokens that the results may take.",
)
@click.option(
    "--subject",
    "by_subject",
    is_flag=True,
    help="Take SESSION as a person's id, and search all of their sessions.",
)
@json_option
def search(
    path: Location, session: str, query: str, tokens: int, by_subject: bool, as_json: bool
) -> None:
    """Search the messages of a session, or of all a person's sessions, by their words."""
    with open_store(path, create=False) as store:
        if not by_subject:
            hits = existing(store, session).search(query, tokens=tokens)
        elif log_of(store).sessions(session):
            hits = store.search(query, subject=session, tokens=tokens)
        else:
            raise NotFound(f"{path} has no subject {session!r}; `turnstate sessions` lists them")
    if as_json:
        print_json([asdict(hit) | {"time": hit.time.isoformat()} for hit in hits])
        return
    if not hits:
        say("Nothing was found.")
    several = by_subject or any(hit.session != session for hit in hits)
    for name, found in groupby(hits, key=lambda hit: hit.session):
        if several:
            say(f"Session {name!r}")
        for line in render(list(found)).splitlines():
            say(line)
