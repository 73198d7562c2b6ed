from dataclasses import asdict

import click

from .._analysis.transfer import existing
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
@json_option
def search(path: Location, session: str, query: str, tokens: int, as_json: bool) -> None:
    """Search a session's messages by their words, and print what a model would be shown."""
    with open_store(path, create=False) as store:
        hits = existing(store, session).search(query, tokens=tokens)
    if as_json:
        print_json([asdict(hit) | {"time": hit.time.isoformat()} for hit in hits])
        return
    for line in render(hits).splitlines() or ["Nothing was found."]:
        say(line)
