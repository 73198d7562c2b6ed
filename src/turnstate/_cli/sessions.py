import click

from .._session.store import open as open_store
from .options import Location, json_option, store_argument
from .output import print_json, print_table, say, when


@click.command()
@store_argument
@json_option
def sessions(path: Location, as_json: bool) -> None:
    """List the sessions of a store, oldest first."""
    with open_store(path, create=False) as store:
        found = store.sessions()
    if as_json:
        print_json(
            [
                {
                    "id": s.id,
                    "subject": s.subject,
                    "events": s.events,
                    "created": s.created.isoformat(),
                    "updated": s.updated.isoformat(),
                }
                for s in found
            ]
        )
    elif found:
        print_table(
            ["Session", "Subject", ">Events", "Updated (UTC)"],
            [[s.id, s.subject or "", f"{s.events:,}", when(s.updated)] for s in found],
        )
    else:
        say(f"{path} has no sessions.")
