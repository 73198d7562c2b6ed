import json
import os
from pathlib import Path
from typing import Any

import click

from .._analysis.transfer import event_data, existing, usual_format
from .._base.errors import NotFound
from .._formats import FORMATS
from .._session.admin.exporting import has_vault
from .._session.inputs import name_of
from .._session.internals import log_of
from .._session.store import open as open_store
from .._transcripts.files import require_apart, writing
from .options import PATH, Location, json_option, store_argument
from .output import indented_json


@click.command()
@store_argument
@click.argument("session", required=False)
@click.option("--subject", help="Export all the data about this person instead.")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="The transcript's format.  [default: the one last used]",
)
@click.option("--events", is_flag=True, help="Write the raw log instead, one event per line.")
@click.option("-o", "--output", type=PATH, help="Write to this file, not to standard output.")
@json_option
def export(
    path: Location,
    session: str | None,
    subject: str | None,
    format: str | None,
    events: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Export a session's transcript or events, or all the data about one person.

    A transcript is the whole conversation, with nothing cut for size; `import` reads it back.
    With --subject, the real values of masked data are included if TURNSTATE_VAULT_KEY is set.
    """
    if (session is None) == (subject is None):
        raise click.UsageError("give either SESSION or --subject")
    if subject is not None and (events or format):
        raise click.UsageError("--subject takes neither --events nor --format")
    if events and format:
        raise click.UsageError("--events writes the log as it is, so it takes no --format")
    require_apart(output, path)
    write = json.dumps if as_json else indented_json
    if session is None:
        text = write(_held_on(path, subject or ""))
    else:
        with open_store(path, create=False) as store:
            chat = existing(store, session)
            if events:
                log = [event_data(event) for event in chat.events()]
                text = json.dumps(log) if as_json else "\n".join(map(json.dumps, log))
            else:
                text = write(chat.transcript(format or usual_format(chat)))
    data = f"{text}\n".encode()
    if output is None:
        click.echo(data, nl=False)
        return
    with writing(output) as file:
        file.write(data)


def _held_on(path: Location, subject: str) -> dict[str, Any]:
    with open_store(path, create=False) as store:
        # A mistyped subject must not read as a person of whom nothing is kept.
        if not log_of(store).sessions(name_of("subject", subject)):
            raise NotFound(f"{path} has no subject {subject!r}; `turnstate sessions` lists them")
        # Never an argument, which other users and the shell's history can see. And a store that
        # has no vault must not be given one by a key that was meant for another.
        key = os.environ.get("TURNSTATE_VAULT_KEY")
        if not key or not has_vault(log_of(store)):
            return store.export(subject)
    with open_store(path, create=False, vault_key=key) as store:
        return store.export(subject)
