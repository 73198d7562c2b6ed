import json
from pathlib import Path

import click

from .._analysis.files import require_apart, writing
from .._analysis.transfer import event_data, existing, usual_format
from .._formats import FORMATS
from .._session.store import open as open_store
from .options import PATH, json_option, session_argument, store_argument
from .output import indented_json


@click.command()
@store_argument
@session_argument
@click.option("--format", type=click.Choice(FORMATS), help="[default: the session's latest]")
@click.option("--events", is_flag=True, help="Write the raw log instead, an event a line.")
@click.option("-o", "--output", type=PATH, help="Write to this file, not to standard output.")
@json_option
def export(
    path: Path, session: str, format: str | None, events: bool, output: Path | None, as_json: bool
) -> None:
    """Write a session out as a transcript, or as its events.

    A transcript is the whole conversation in force, uncut; `import` reads it back.
    """
    if events and format:
        raise click.UsageError("--events writes the log as it is, so it takes no --format")
    require_apart(output, path)
    with open_store(path, create=False) as store:
        chat = existing(store, session)
        if events:
            log = [event_data(event) for event in chat.events()]
            text = json.dumps(log) if as_json else "\n".join(map(json.dumps, log))
        else:
            body = chat.transcript(format or usual_format(chat))
            text = json.dumps(body) if as_json else indented_json(body)
    data = f"{text}\n".encode()
    if output is None:
        click.echo(data, nl=False)
        return
    with writing(output) as file:
        file.write(data)
