import os
import socket
from contextlib import suppress

import click

from .._base.extras import extra
from .._session.store import open as open_store
from .options import Location, port_option, store_argument
from .output import say


@click.command(context_settings={"show_default": True})
@store_argument
@port_option(default=8642)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    help="The address to listen on. One that others can reach needs TURNSTATE_UI_TOKEN.",
)
def ui(path: Location, port: int, host: str) -> None:
    """Serve read-only web pages that show what each request held, and why."""
    with extra("ui"):
        import uvicorn

        from .._base.access import LOOPBACK, is_loopback
        from .._inspector.server import app

    token = os.environ.get("TURNSTATE_UI_TOKEN") or None
    if token is None and not is_loopback(host):
        raise click.UsageError(
            f"others could reach {host!r}, so it needs a token: set TURNSTATE_UI_TOKEN"
        )
    # On every address, the names by which the machine is reached are not known.
    hosts = ["*"] if host in ("0.0.0.0", "::") else [*LOOPBACK, host]
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with open_store(path, create=False) as store:
        config = uvicorn.Config(app(store, token=token, hosts=hosts), log_level="warning")
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise click.ClickException(
                f"cannot listen on {shown}:{port} ({error.strerror}); try another --port or --host"
            ) from error
        with listener, suppress(KeyboardInterrupt):
            url = f"http://{shown}:{listener.getsockname()[1]}/"
            say(f"The inspector is at {url} (Ctrl-C stops it)")
            uvicorn.Server(config).run([listener])
