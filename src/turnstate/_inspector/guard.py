"""Who may see the inspector, and what a browser may do with its pages."""

import base64
import hmac
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._base.errors import InvalidInput

LOOPBACK = ("localhost", "127.0.0.1", "::1")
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


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, inner: ASGIApp, token: str | None, hosts: Collection[str]) -> None:
        if isinstance(hosts, str) or not all(isinstance(host, str) for host in hosts):
            raise InvalidInput("hosts must be a list of host names")
        if token is not None and not (isinstance(token, str) and token.strip()):
            raise InvalidInput("token must be text that is not empty, or None")
        self._inner, self._token = inner, token
        self._hosts = {host.lower().strip("[]") for host in hosts}
        if token is None and (other := sorted(h for h in self._hosts if not is_loopback(h))):
            raise InvalidInput(
                f"the host {other[0]!r} can be reached by others, so it needs a token"
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._inner)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not self._hosts & {"*", _name(headers.get("host", ""))}:
            return PlainTextResponse("The inspector does not answer to this host name.", 400)
        if self._token is None:
            # Anyone who can reach the server around us can also write "Host: localhost".
            client = scope.get("client")
            if client and not is_loopback(client[0]):
                return PlainTextResponse("Without a token, only this machine may look.", 403)
        elif not hmac.compare_digest(
            _offered(headers.get("authorization", "")), self._token.encode()
        ):
            challenge = {"WWW-Authenticate": 'Basic realm="turnstate", charset="UTF-8"'}
            return PlainTextResponse("Give the token as the password.", 401, challenge)
        return None


def _name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
