"""Arguments and options that several commands take."""

from pathlib import Path

import click

from .._formats import FORMATS

PATH = click.Path(dir_okay=False, path_type=Path)

files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)
store_argument = click.argument("path", metavar="STORE", type=PATH)
session_argument = click.argument("session")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, on one line.")
input_format_option = click.option(
    "--format", type=click.Choice(FORMATS), help="The files' format.  [default: detected]"
)
