"""What `serve` and `run` both take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from .._proxy.recipe_file import HISTORY, recipe_of
from .._proxy.settings import Settings
from .options import PATH

F = TypeVar("F", bound=Callable[..., Any])


def _number(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, type=click.IntRange(min=1), metavar="N", help=help)


def _switch(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, default=None, help=help)


def proxy_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.option(
            "--upstream",
            metavar="URL",
            help="Where to send requests. Each one's path, such as /v1/messages, is appended.",
        ),
        _number(
            "--history",
            "The most input tokens in a request, besides its instructions and tools.  "
            f"[default: {HISTORY}, unless there is a budget]",
        ),
        _number("--budget", "The most input tokens in a request, counting everything."),
        _number("--recent", "How many of the newest steps stay word for word, if they fit."),
        _switch("--search", "Bring back cut messages that match the user's latest one."),
        _switch("--mask", "Replace personal data and keys with placeholders on the way out."),
        _switch("--observe", "Forward every request unchanged, and only log it."),
        _switch("--recall/--no-recall", "Give the model a tool for reading what was cut."),
        click.option("--recipe", type=PATH, help="A TOML file of settings. Flags win over it."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def settings_of(
    upstream: str | None,
    observe: bool | None,
    recall: bool | None,
    recipe: Path | None,
    **flags: Any,
) -> Settings:
    if upstream is not None and not (
        upstream.startswith(("http://", "https://")) and _has_host(upstream)
    ):
        raise click.UsageError("--upstream must be a URL that starts with http:// or https://")
    made = recipe_of(recipe, flags)
    if observe and (made.mask or recall):
        raise click.UsageError("--observe changes no request, so it cannot mask or offer recall")
    return Settings(
        recipe=made,
        upstream=upstream and upstream.rstrip("/"),
        observe=bool(observe),
        recall=bool(recall),
    )


def _has_host(url: str) -> bool:
    try:
        return bool(urlsplit(url).hostname)
    except ValueError:
        return False
