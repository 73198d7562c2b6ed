"""Who may see the inspector, and what a browser may do with its pages."""

import base64
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._base.access import Access

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Erasure could not reach a copy in a browser's cache.
    "Cache-Control": "no-store",
}
_HOW = (
    "Give the token as the password, with any user name, or as a bearer token. "
    "It is not read from ?token= in the address, which browsers and servers keep in their logs."
)


class Guard:
    def __init__(self, inner: ASGIApp, token: str | None, hosts: Collection[str]) -> None:
        self._inner, self._access = inner, Access(token, hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._inner)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not self._access.answers_to(headers.get("host", "")):
            return PlainTextResponse("The inspector does not answer to this host name.", 400)
        if not self._access.may_come_from(scope.get("client")):
            return PlainTextResponse("Without a token, only this machine may look.", 403)
        if not self._access.accepts(_offered(headers.get("authorization", ""))):
            challenge = {"WWW-Authenticate": 'Basic realm="turnstate", charset="UTF-8"'}
            return PlainTextResponse(_HOW, 401, challenge)
        return None


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
