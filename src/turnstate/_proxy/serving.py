"""Putting a proxy on a port."""

import os
import pickle
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from .._base.errors import InvalidInput
from .._session.store import Store
from .._session.store import open as open_store
from .server import Proxy
from .settings import Settings

_OPTIONS: dict[str, Any] = {
    "access_log": False,  # Gemini takes its key in the query.
    "log_level": "error",
    "server_header": False,  # The upstream's own are passed on.
    "date_header": False,
    "proxy_headers": False,
    "timeout_keep_alive": 120,  # Longer than clients keep theirs, so that they close first.
}
_FOR_WORKERS = "_TURNSTATE_WORKER"


def opened(where: str) -> Store:
    return open_store(where, vault_key=os.environ.get("TURNSTATE_VAULT_KEY") or None)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and its URL."""
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InvalidInput(
            f"cannot listen on {shown}:{port} ({error.strerror}); try another --port or --host"
        ) from error
    # asyncio leaves this off for such a socket, and a stream's small chunks would wait.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{shown}:{listener.getsockname()[1]}"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, **_OPTIONS)).run([listener])


def serve_workers(where: str, settings: Settings, listener: socket.socket, workers: int) -> None:
    """Each worker is a new interpreter, which learns what to serve from its environment."""
    os.environ[_FOR_WORKERS] = pickle.dumps((where, settings)).hex()
    name = f"{__name__}:{worker.__name__}"
    uvicorn.run(name, factory=True, workers=workers, fd=listener.fileno(), **_OPTIONS)


def worker() -> ASGIApp:
    where, settings = pickle.loads(bytes.fromhex(os.environ[_FOR_WORKERS]))
    return Proxy(opened(where), settings)


@contextmanager
def in_background(app: ASGIApp) -> Iterator[str]:
    """Serves on a free port of loopback, from a thread, and gives the URL."""
    listener, url = listen("127.0.0.1", 0)
    server = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=5, **_OPTIONS))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
