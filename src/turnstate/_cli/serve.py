import os
from dataclasses import replace
from typing import Any

import click

from .._base.extras import extra
from .._proxy.listener import listen
from .._proxy.settings import CACHE_BYTES
from .._stores.opening import is_postgres_url
from .listening import access_at, address_options
from .options import Location, store_argument
from .output import say
from .proxy_options import proxy_options, settings_of

_TOKEN = "TURNSTATE_PROXY_TOKEN"


@click.command(context_settings={"show_default": True})
@store_argument
@address_options(8643, _TOKEN)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    default=1,
    help="How many processes answer. More than one needs a Postgres store.",
)
@click.option(
    "--cache-bytes",
    type=click.IntRange(min=0),
    metavar="N",
    default=CACHE_BYTES,
    help="About how much memory each process may use to keep recent sessions ready.",
)
@proxy_options
def serve(
    path: Location, port: int, host: str, workers: int, cache_bytes: int, **options: Any
) -> None:
    """Serve a proxy that logs model calls and keeps them within a limit."""
    with extra("proxy"):
        from .._proxy import serving
        from .._proxy.server import Proxy

    where, (token, hosts) = os.fspath(path), access_at(host, _TOKEN)
    if workers > 1 and not is_postgres_url(where):
        raise click.UsageError("several workers need a Postgres store")
    settings = replace(settings_of(**options), token=token, hosts=hosts)
    listener, url = listen(host, port)
    with listener, serving.opened(where, cache_bytes) as store:
        proxy = Proxy(store, settings)  # Bad settings fail here, and not in every worker.
        say(f"The proxy is at {url} (Ctrl-C stops it)")
        if workers == 1:
            serving.serve(proxy, listener)
        else:
            serving.serve_workers(where, cache_bytes, settings, listener, workers)
