from contextlib import suppress

import click

from .._base.extras import extra
from .._proxy.listener import listen
from .._proxy.own_store import own_store_path
from .._session.store import open as open_store
from .listening import access_at, address_options
from .options import STORE, Location
from .output import say

_TOKEN = "TURNSTATE_UI_TOKEN"


@click.command(context_settings={"show_default": True})
@click.argument("path", metavar="[STORE]", type=STORE, required=False)
@address_options(8642, _TOKEN)
def ui(path: Location | None, port: int, host: str) -> None:
    """Serve read-only web pages that show what each request held, and why.

    Without a STORE, it shows the log that `turnstate run` keeps.
    """
    with extra("ui"):
        import uvicorn

        from .._inspector.server import app

    token, hosts = access_at(host, _TOKEN)
    if path is None and not own_store_path().exists():
        raise click.UsageError("`turnstate run` has logged nothing yet, so name a STORE to show")
    with open_store(path or own_store_path(), create=False) as store:
        config = uvicorn.Config(app(store, token=token, hosts=hosts), log_level="warning")
        listener, url = listen(host, port)
        with listener, suppress(KeyboardInterrupt):
            say(f"The inspector is at {url}/ (Ctrl-C stops it)")
            uvicorn.Server(config).run([listener])
