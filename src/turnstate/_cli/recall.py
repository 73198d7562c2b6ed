from pathlib import Path

import click
from msgspec.structs import replace

from .._analysis.transfer import existing
from .._formats.media import decoded, file_name
from .._session.internals import journal_of
from .._session.messages import reading, recalling
from .._session.store import open as open_store
from .options import Location, json_option, session_argument, store_argument
from .output import print_json, printable, say

_GO_ON = "\n[{left:,} more characters; run the same command with --offset {end}]"


@click.command()
@store_argument
@session_argument
@click.argument("number")
@click.option(
    "--offset", type=click.IntRange(min=0), default=0, help="The character to start from."
)
@click.option(
    "--save-media",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the message's images and other files into this folder.",
)
@json_option
def recall(
    path: Location, session: str, number: str, offset: int, folder: Path | None, as_json: bool
) -> None:
    """Print a message that a request shortened or left out. NUMBER is 12 or '#12'.

    A long message comes in parts that fit the session's budget. Each says how to get the next.
    """
    with open_store(path, create=False) as store:
        journal = journal_of(existing(store, session))
        found = reading.recall(journal, number)
        tokens, meter = recalling.share(journal, journal.current().state)
    text, _, end = recalling.page(found._replace(media=[]), offset, tokens, meter, _GO_ON)
    saved = _save(found, folder) if folder else []
    if as_json:
        rest = end if end < len(found.text) else None
        words = found.text[offset:end]
        print_json({"event": found.seq, "text": words, "next_offset": rest, "saved": saved})
        return
    for line in text.replace("\r\n", "\n").split("\n"):
        click.echo("\t".join(map(printable, line.split("\t"))))  # Code needs its tabs.
    for file in saved:
        say(f"[saved {file}]")
    if not folder and any(media.data and offset <= at < end for at, media in found.media):
        say("[To get the images or files, add --save-media FOLDER]")


def _save(found: reading.Recalled, folder: Path) -> list[str]:
    """The names are ours, since one from the log could lead out of the folder."""
    files = {
        folder / file_name(replace(media, name=f"{found.seq}-{n}")): decoded(media.data)
        for n, (_, media) in enumerate(found.media, 1)
        if media.data
    }
    for file, data in files.items():
        if file.exists() and file.read_bytes() != data:
            raise click.ClickException(printable(f"{file} already exists, with other content"))
    for file, data in files.items():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return list(map(str, files))
