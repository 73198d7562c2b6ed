"""The ASGI application."""

import logging
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

import httpx2
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from .._base.access import Access
from .._base.errors import StoreError, TurnstateError
from .._formats import WireFormat, format_at
from .._session.aio.threads import off_loop
from .._session.store import Store
from . import bodies, compaction
from .counting import is_count, other_body
from .downstream import Downstream
from .incoming import Incoming
from .providers import Refusal
from .relay import Relay, pass_through
from .settings import Settings
from .turn import Turn, begin
from .upstream import Headers, Upstream, passed_on

_LOG = logging.getLogger("turnstate")
# On this status, clients that try a WebSocket first go on with plain HTTP at once.
_NO_WEBSOCKET = (426, "the proxy does not take WebSockets; use HTTP")


class Proxy:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._access = Access(settings.token, settings.hosts)
        self._upstream = Upstream(settings.upstream)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["type"] == "http":
            caller = Downstream(scope, receive, send)
            try:
                with suppress(ClientDisconnect):
                    await self._answer(caller)
            except Refusal as refusal:
                # An answer that has begun is left unfinished, which tells the caller that it broke.
                if not caller.started:
                    await refusal.response(caller.provider)(scope, receive, send)
        elif "websocket.http.response" in (scope.get("extensions") or {}):
            await Refusal(*_NO_WEBSOCKET).response(None)(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _live(self, receive: Receive, send: Send) -> None:
        while (await receive())["type"] == "lifespan.startup":
            await send({"type": "lifespan.startup.complete"})
        # The application may be served again.
        used, self._upstream = self._upstream, Upstream(self._settings.upstream)
        await used.close()
        await send({"type": "lifespan.shutdown.complete"})

    async def _answer(self, caller: Downstream) -> None:
        caller.check(self._access)
        if caller.headers.get("upgrade", "").lower() == "websocket":
            raise Refusal(*_NO_WEBSOCKET)
        url = self._upstream.url(caller.provider, caller.path, caller.query)
        # However the path is spelled, a model call must not slip past a mask.
        path = unquote(caller.path).rstrip("/")
        asking = "/responses" if path.endswith(compaction.PATH) else path
        wire = format_at(asking) if caller.request.method == "POST" else None
        try:
            work = self._model_call(caller, url, wire, path) if wire else self._other(caller, url)
            await caller.while_connected(work)
        except httpx2.RequestError as error:
            problem = f"the connection to {url.netloc.decode()} failed ({type(error).__name__})"
            _LOG.warning("%s", problem)
            raise Refusal(502, problem) from None

    async def _other(self, caller: Downstream, url: httpx2.URL) -> None:
        path, kind = unquote(caller.path).rstrip("/"), caller.headers.get("content-type", "json")
        masked = self._settings.recipe.mask and "json" in kind and not path.startswith("/upload/")
        if caller.request.method == "POST" and (masked or is_count(path)):
            await self._unlogged_call(caller, url, path)
            return
        headers, body = passed_on(caller.headers.raw), await caller.upload()
        response = await self._upstream.send(caller.request.method, url, headers, body)
        await pass_through(response, caller, [])

    async def _unlogged_call(self, caller: Downstream, url: httpx2.URL, path: str) -> None:
        data = await bodies.read(caller.request, self._settings.max_body)

        def prepare() -> bytes | None:
            plain = self._decompressed(caller, data)
            return other_body(
                self._store, self._settings, path, caller.headers, caller.query, plain
            )

        try:
            body, notice = await off_loop(prepare), []
        except Exception as error:
            body, notice = None, self._bypassed(error)
        caller.uploaded.set()
        await pass_through(await self._post(caller, url, data, body), caller, notice)

    def _bypassed(self, error: Exception) -> Headers:
        """The header for a request that goes on unchanged. It raises where that must not be."""
        if isinstance(error, Refusal):
            raise error
        if self._settings.recipe.mask:
            raise _unmasked(error) from None
        _LOG.warning("a request was sent on unchanged: %s", type(error).__name__)
        return [(b"x-turnstate-bypassed", type(error).__name__.encode())]

    def _decompressed(self, caller: Downstream, data: bytes) -> bytes:
        encoding = caller.headers.get("content-encoding", "")
        return bodies.decompressed(data, encoding, self._settings.max_body)

    async def _model_call(
        self, caller: Downstream, url: httpx2.URL, wire: WireFormat, path: str
    ) -> None:
        data = await bodies.read(caller.request, self._settings.max_body)
        try:
            turn, body = await off_loop(self._begin, caller, wire, path, data)
        except Exception as error:
            notice = self._bypassed(error)
            caller.uploaded.set()
            await pass_through(await self._post(caller, url, data, None), caller, notice)
            return
        # A hang-up is heeded only from here, so that a logged request always gets an outcome.
        caller.uploaded.set()
        await Relay(turn, caller, partial(self._post, caller, url, data)).run(body)

    def _begin(
        self, caller: Downstream, wire: WireFormat, path: str, data: bytes
    ) -> tuple[Turn, bytes | None]:
        call = Incoming(wire, path, caller.headers, self._decompressed(caller, data), caller.query)
        turn = begin(self._store, self._settings, call)
        return turn, turn.body()

    async def _post(
        self, caller: Downstream, url: httpx2.URL, original: bytes, body: bytes | None
    ) -> httpx2.Response:
        outdated = () if body is None else ("content-encoding", "content-md5", "content-digest")
        headers = passed_on(caller.headers.raw, "content-length", "accept-encoding", *outdated)
        # The caller may accept encodings that we cannot read.
        headers.append((b"accept-encoding", b"identity"))
        return await self._upstream.send("POST", url, headers, original if body is None else body)


def _unmasked(error: Exception) -> Refusal:
    ours = isinstance(error, TurnstateError) and not isinstance(error, StoreError)
    cause = str(error) if ours else type(error).__name__
    status = 400 if ours or isinstance(error, ValueError) else 503
    return Refusal(status, f"the request was not sent, because it could not be masked: {cause}")
