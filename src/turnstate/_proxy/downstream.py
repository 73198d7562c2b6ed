"""The connection to whoever called the proxy."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from typing import Any
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from .._base.access import Access
from .keys import query_without_keys
from .providers import Refusal, provider_of
from .upstream import Headers


class Downstream:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.request = Request(scope, receive)
        self.headers = self.request.headers
        self.path = _own_path(scope)
        self.query: str = scope["query_string"].decode("latin-1")
        # The server around us writes its access log from the scope.
        scope["query_string"] = query_without_keys(self.query).encode("latin-1")
        self.provider = provider_of(self.path, self.headers, self.query)
        self.started = False
        self.uploaded = asyncio.Event()
        """The whole body has been read, so the next message can only be a hang-up."""
        self._send = send

    def check(self, access: Access) -> None:
        headers = self.headers
        if not access.answers_to(headers.get("host", "")):
            raise Refusal(400, "the proxy does not answer to this host name")
        if "origin" in headers and not access.answers_to(headers["origin"].partition("://")[2]):
            raise Refusal(403, "pages from this origin may not use the proxy")
        if not access.may_come_from(self.request.scope.get("client")):
            raise Refusal(403, "without a token, only this machine may use the proxy")
        if not access.accepts(headers.get("x-turnstate-token", "").encode("latin-1")):
            raise Refusal(401, "send the proxy's token in the x-turnstate-token header")

    async def upload(self) -> bytes | AsyncIterator[bytes]:
        """The body as it comes. One that came whole is bytes, so that a GET is not sent chunked."""
        first = await self._piece()
        return first if self.uploaded.is_set() else self._from(first)

    async def _from(self, first: bytes) -> AsyncIterator[bytes]:
        yield first
        while not self.uploaded.is_set():
            yield await self._piece()

    async def _piece(self) -> bytes:
        message = await self.request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        if not message.get("more_body"):
            self.uploaded.set()
        return bytes(message.get("body", b""))

    async def start(self, status: int, headers: Headers) -> None:
        self.started = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, data: bytes, *, last: bool = False) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})

    async def while_connected(self, work: Coroutine[Any, Any, None]) -> None:
        """Cancels `work` if the caller hangs up, and waits for it to tidy up."""
        task, watch = asyncio.create_task(work), asyncio.create_task(self._hang_up())
        try:
            await asyncio.wait([task, watch], return_when=asyncio.FIRST_COMPLETED)
        finally:
            watch.cancel()
            task.cancel()
            await asyncio.wait([task, watch])
        if not task.cancelled():
            task.result()

    async def _hang_up(self) -> None:
        await self.uploaded.wait()
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


def _own_path(scope: Scope) -> str:
    """The path as the caller spelled it, without the prefix that the proxy is mounted under."""
    path: str = (scope.get("raw_path") or b"").decode("latin-1") or quote(scope["path"], "/:@")
    prefix = scope.get("root_path", "").rstrip("/")
    if prefix and f"{scope['path']}/".startswith(f"{prefix}/"):
        return "/" + "/".join(path.split("/")[prefix.count("/") + 1 :])
    return path
