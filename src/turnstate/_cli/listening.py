"""Where `serve` and `ui` listen, and who may reach them there."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from .._base.access import LOOPBACK, is_loopback

F = TypeVar("F", bound=Callable[..., Any])


def address_options(port: int, variable: str) -> Callable[[F], F]:
    """`variable` names the environment variable that holds the token."""
    port_option = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        metavar="N",
        default=port,
        help="The port to listen on. 0 picks a free one.",
    )
    host_option = click.option(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help=f"The address to listen on. One that others can reach needs {variable}.",
    )
    return lambda command: port_option(host_option(command))


def access_at(host: str, variable: str) -> tuple[str | None, list[str]]:
    """The token that callers must send, and the names allowed in their Host header."""
    token = os.environ.get(variable) or None
    if token is None and not is_loopback(host):
        raise click.UsageError(f"others could reach {host!r}, so it needs a token: set {variable}")
    # On every address, the names by which the machine is reached are not known.
    return token, ["*"] if host in ("0.0.0.0", "::") else [*LOOPBACK, host]
