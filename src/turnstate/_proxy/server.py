"""The ASGI application."""

import logging
from contextlib import aclosing

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from .._formats import format_at
from .._session.aio.threads import off_loop
from .._session.store import Store
from .incoming import Incoming
from .relay import pass_through, relay
from .settings import Settings
from .turn import Turn, begin
from .upstream import Headers, Upstream, passed_on

_LOG = logging.getLogger("turnstate")


class Proxy:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._upstream = store, settings, Upstream()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        data, path = await request.body(), request.url.path
        turn: Turn | None = None
        notice: Headers = []
        if request.method == "POST" and (wire := format_at(path)):
            call = Incoming(wire, path, request.headers, data)
            try:
                turn = await off_loop(begin, self._store, self._settings, call)
            except Exception as error:
                if self._settings.recipe.mask:
                    raise
                _LOG.warning("a request was sent on unchanged: %s", type(error).__name__)
                notice = [(b"x-turnstate-bypassed", type(error).__name__.encode())]
        url = f"{self._settings.upstream}{path}" + f"?{request.url.query}" * bool(request.url.query)
        body = (turn and turn.body()) or data
        headers = passed_on(request.headers.raw)
        async with aclosing(
            await self._upstream.send(request.method, url, headers, body)
        ) as response:
            await (relay(turn, response, send) if turn else pass_through(response, send, notice))
