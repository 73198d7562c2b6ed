import os
from dataclasses import replace
from typing import Any

import click

from .._base.extras import extra
from .._stores.opening import is_postgres_url
from .options import Location, port_option, store_argument
from .output import say
from .proxy_options import proxy_options, settings_of


@click.command(context_settings={"show_default": True})
@store_argument
@port_option(default=8643)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    help="The address to listen on. One that others can reach needs TURNSTATE_PROXY_TOKEN.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    default=1,
    help="How many processes answer. More than one needs a Postgres store.",
)
@proxy_options
def serve(path: Location, port: int, host: str, workers: int, **options: Any) -> None:
    """Serve a proxy that logs model calls and keeps them within a limit."""
    with extra("proxy"):
        from .._base.access import LOOPBACK, is_loopback
        from .._proxy import serving
        from .._proxy.server import Proxy

    where, token = os.fspath(path), os.environ.get("TURNSTATE_PROXY_TOKEN") or None
    if token is None and not is_loopback(host):
        raise click.UsageError(
            f"others could reach {host!r}, so it needs a token: set TURNSTATE_PROXY_TOKEN"
        )
    if workers > 1 and not is_postgres_url(where):
        raise click.UsageError("several workers need a Postgres store")
    # On every address, the names by which the machine is reached are not known.
    hosts = ["*"] if host in ("0.0.0.0", "::") else [*LOOPBACK, host]
    settings = replace(settings_of(**options), token=token, hosts=hosts)
    listener, url = serving.listen(host, port)
    with listener, serving.opened(where) as store:
        proxy = Proxy(store, settings)  # Bad settings fail here, and not in every worker.
        say(f"The proxy is at {url} (Ctrl-C stops it)")
        if workers == 1:
            serving.serve(proxy, listener)
        else:
            serving.serve_workers(where, settings, listener, workers)
