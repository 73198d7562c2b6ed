"""Arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Any

import click

from .._formats import FORMATS
from .._stores.opening import without_password

PATH = click.Path(dir_okay=False, path_type=Path)

Location = os.PathLike[str]
"""A store's path or URL, which is safe to print."""


class _Url:
    def __init__(self, url: str) -> None:
        self._url = url

    def __fspath__(self) -> str:
        return self._url

    def __str__(self) -> str:
        return without_password(self._url)


class _Store(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_url = isinstance(value, str) and "://" in value
        return _Url(value) if is_url else super().convert(value, param, ctx)


STORE = _Store(dir_okay=False, path_type=Path)

files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)
store_argument = click.argument("path", metavar="STORE", type=STORE)
session_argument = click.argument("session")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, on one line.")
input_format_option = click.option(
    "--format", type=click.Choice(FORMATS), help="The files' format.  [default: detected]"
)
