"""The command line: a module for each command, which parses, calls the library and prints."""

import io
import sys
from typing import Any

import click

from .._base.errors import TurnstateError
from .audit import audit
from .compare import compare
from .diagnose import diagnose
from .erase import erase, expire, redact
from .export import export
from .facts import facts
from .import_ import import_
from .log import log
from .move import move
from .output import printable
from .recall import recall
from .run import run
from .search import search
from .serve import serve
from .sessions import sessions
from .show import show
from .ui import ui
from .verify import verify


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except (TurnstateError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="turnstate")
def main() -> None:
    """Measure what your conversations with a model cost, and inspect their logs.

    \b
    Start with:
    turnstate compare ~/.claude/projects   (what you would save, from your own logs)
    turnstate run -- claude                (or codex, opencode, or any command)
    turnstate ui                           (what each request of that run held)
    """
    # A terminal's encoding may lack characters that a log holds.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


for command in (
    run,
    serve,
    compare,
    import_,
    export,
    sessions,
    log,
    search,
    recall,
    show,
    facts,
    diagnose,
    audit,
    verify,
    ui,
    erase,
    redact,
    expire,
    move,
):
    # Left to itself, click cuts the summary off at the end of the line.
    command.short_help = (command.help or "").partition("\n")[0]
    main.add_command(command)
