"""The proxy and a scripted upstream, each a real server on loopback.

with proxied(tmp_path / "log.db", Recipe(...), observe=True) as rig:
    rig.provider.script(Say("Hello."))
    rig.post("/v1/messages", body, session="s")  # or point an SDK at rig.url
    rig.provider.bodies, rig.provider.calls, rig.store
"""

import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx2
import uvicorn

import turnstate
from support.provider import Provider
from turnstate.proxy import app

KEY = "sk-dummy-0123456789abcdef"


@contextmanager
def serving(application, **options):
    """Yields the address of an ASGI application."""
    config = uvicorn.Config(application, log_config=None, timeout_graceful_shutdown=2, **options)
    server = uvicorn.Server(config)
    # A listener that names its protocol gets TCP_NODELAY from asyncio.
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen(256)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def until(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return found


@dataclass
class Rig:
    url: str
    provider: Provider
    store: turnstate.Store
    http: httpx2.Client

    def post(self, path, body, session=None, headers=None):
        named = {"x-turnstate-session": session} if session else {}
        headers = {"authorization": f"Bearer {KEY}", **named, **(headers or {})}
        return self.http.post(path, json=body, headers=headers)


@contextmanager
def proxied(store, recipe=None, **options):
    """`store` is an open store or where to open one. The options are those of `proxy.app`."""
    with ExitStack() as stack:
        if not isinstance(store, turnstate.Store):
            store = stack.enter_context(turnstate.open(store))
        provider = stack.enter_context(Provider())
        application = app(store, recipe=recipe, **{"upstream": provider.url, **options})
        url = stack.enter_context(serving(application))
        http = stack.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=30))
        yield Rig(url, provider, store, http)
