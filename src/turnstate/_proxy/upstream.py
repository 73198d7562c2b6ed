"""Sending a request on. Only the proxy's settings choose where."""

import logging
from collections.abc import AsyncIterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import quote, unquote

import httpx2

from .._base.errors import InvalidInput
from .providers import Provider, Refusal

_HOP_BY_HOP = frozenset(
    b"""connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer
    transfer-encoding upgrade host expect""".split()
)
_IN_URL = "%/:?@!$&'()*+,;=[]"
Headers = list[tuple[bytes, bytes]]

# The HTTP client logs each URL, and Gemini's may hold a key. Its other users are left alone.
_sending = ContextVar("sending", default=False)
logging.getLogger("httpx2").addFilter(lambda record: not _sending.get())


def passed_on(headers: Sequence[tuple[bytes, bytes]], *without: str) -> Headers:
    given = [(name.lower(), value) for name, value in headers]
    named = b",".join(value for name, value in given if name == b"connection").lower().split(b",")
    gone = {*_HOP_BY_HOP, *map(bytes.strip, named), *map(str.encode, without)}
    return [(n, v) for n, v in given if n not in gone and not n.startswith(b"x-turnstate-")]


def _checked(address: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, TypeError):
        url = httpx2.URL(address)
        if url.scheme in ("http", "https") and url.host and not (url.query or url.fragment):
            return url
    raise InvalidInput("upstream must be an http:// or https:// address with no query")


class Upstream:
    def __init__(self, address: str | None) -> None:
        self._base = None if address is None else _checked(address)
        # The caller decides how long to wait, and hanging up cancels the call.
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=30),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
            follow_redirects=False,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
        )

    def url(self, provider: Provider | None, path: str, query: str) -> httpx2.URL:
        if not path.startswith("/") or ".." in unquote(path).replace("\\", "/").split("/"):
            raise Refusal(400, "the path must start with a slash, and have no '..' in it")
        if not (base := self._base or (provider and httpx2.URL(provider.value))):
            raise Refusal(404, "nothing in this request names a provider, and no upstream is set")
        target = quote(f"{path}?{query}" if query else path, _IN_URL, "latin-1")
        return base.copy_with(raw_path=base.raw_path.rstrip(b"/") + target.encode())

    async def send(
        self, method: str, url: httpx2.URL, headers: Headers, body: bytes | AsyncIterable[bytes]
    ) -> httpx2.Response:
        request = httpx2.Request(method, url, headers=headers, content=body)
        before = _sending.set(True)
        try:
            return await self._client.send(request, stream=True)
        finally:
            _sending.reset(before)

    async def close(self) -> None:
        await self._client.aclose()
