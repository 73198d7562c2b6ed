"""Putting a proxy on a port."""

import gc
import os
import pickle
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from .._formats.price_list import list_price
from .._session.store import Store
from .._session.store import open as open_store
from .listener import listen
from .server import Proxy
from .settings import CACHE_BYTES, Settings

_OPTIONS: dict[str, Any] = {
    "access_log": False,  # Gemini takes its key in the query.
    "log_level": "error",
    "server_header": False,  # The upstream's own are passed on.
    "date_header": False,
    "proxy_headers": False,
    "timeout_keep_alive": 120,  # Longer than clients keep theirs, so that they close first.
}
_FOR_WORKERS = "_TURNSTATE_WORKER"


def opened(where: str, cache_bytes: int = CACHE_BYTES) -> Store:
    key = os.environ.get("TURNSTATE_VAULT_KEY") or None
    return open_store(where, vault_key=key, cache_bytes=cache_bytes)


def _settle() -> None:
    """Spares the first call the loading of prices, and later ones the collector's long pauses."""
    list_price("gpt-5")
    gc.freeze()


def serve(app: ASGIApp, listener: socket.socket) -> None:
    _settle()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, **_OPTIONS)).run([listener])


def serve_workers(
    where: str, cache_bytes: int, settings: Settings, listener: socket.socket, workers: int
) -> None:
    """Each worker is a new interpreter, which learns what to serve from its environment."""
    os.environ[_FOR_WORKERS] = pickle.dumps((where, cache_bytes, settings)).hex()
    name = f"{__name__}:{worker.__name__}"
    uvicorn.run(name, factory=True, workers=workers, fd=listener.fileno(), **_OPTIONS)


def worker() -> ASGIApp:
    where, cache_bytes, settings = pickle.loads(bytes.fromhex(os.environ[_FOR_WORKERS]))
    proxy = Proxy(opened(where, cache_bytes), settings)
    _settle()
    return proxy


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
