from typing import Literal

import click

from .._analysis.transfer import event_data, existing
from .._analysis.wording import brief, tag, words
from .._session.internals import journal_of
from .._session.store import open as open_store
from .options import Location, json_option, session_argument, store_argument
from .output import print_json, say, when


@click.command()
@store_argument
@session_argument
@click.option(
    "--audience",
    type=click.Choice(["operator", "user"]),
    default="operator",
    show_default=True,
    help="'operator' prints every event; 'user' only the conversation.",
)
@click.option("--full", is_flag=True, help="Print the whole text of each event.")
@json_option
def log(
    path: Location, session: str, audience: Literal["operator", "user"], full: bool, as_json: bool
) -> None:
    """Print the events of a session, with times in UTC."""
    with open_store(path, create=False) as store:
        chat = existing(store, session)
        events, journal = chat.timeline(audience=audience), journal_of(chat)
        standing = journal.standing(journal.log.head(session))
    if as_json:
        rows = [event_data(e) | {"status": e.status, "text": e.text} for e in events]
        if audience == "user":  # The raw data holds reasoning, calls and uncorrected text.
            rows = [{key: value for key, value in row.items() if key != "data"} for row in rows]
        print_json(rows)
        return
    for event in events:
        status = f"[{tag(event, standing)}] " if event.status else ""
        head = f"{event.seq:>5}  {when(event.time)}  {event.kind:<12}  {status}"
        text = event.text if audience == "user" else words(event)
        if not full:
            say(head + brief(text))
            continue
        say(head.rstrip())
        for line in text.replace("\r\n", "\n").split("\n"):
            say(f"       | {line.expandtabs()}")
