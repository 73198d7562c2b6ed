import os
import shlex
import shutil
import sys
from typing import Any

import click

from .._base.extras import extra
from .options import STORE, Location
from .output import printable
from .proxy_options import proxy_options, settings_of


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--store",
    "path",
    type=STORE,
    metavar="STORE",
    help="Where to keep the log.  [default: turnstate/sessions.db in your data folder]",
)
@proxy_options
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(path: Location | None, command: tuple[str, ...], **options: Any) -> None:
    """Run claude, codex, opencode or any COMMAND through a proxy of its own.

    For example: turnstate run -- claude
    """
    with extra("proxy"):
        from .._proxy.launch import launch, own_store
        from .._proxy.serving import opened

    if options["recall"] is None:
        options["recall"] = not options["observe"]
    settings = settings_of(**options)
    if not (program := shutil.which(command[0])):
        _tell(f"there is no program {command[0]!r} to run")
        sys.exit(127)
    path = path or own_store()
    with opened(os.fspath(path)) as store:
        outcome = launch(store, settings, [program, *command[1:]])
    _tell(f"To see each request: turnstate ui {shlex.quote(str(path))}")
    sys.exit(outcome.status)


def _tell(line: str) -> None:
    """Standard output is the agent's."""
    click.echo(printable(f"turnstate: {line}"), err=True)
