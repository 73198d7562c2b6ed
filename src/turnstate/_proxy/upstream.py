"""Sending a request on. Only the proxy's settings choose where."""

from collections.abc import Iterable

import httpx2

_HOP_BY_HOP = frozenset(
    """connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding
    upgrade host content-length""".split()  # noqa: SIM905
)
Headers = list[tuple[bytes, bytes]]


def passed_on(headers: Iterable[tuple[bytes, bytes]], *without: str) -> Headers:
    def stays(name: str) -> bool:
        return (
            name not in _HOP_BY_HOP and name not in without and not name.startswith("x-turnstate-")
        )

    return [
        (name.lower(), value) for name, value in headers if stays(name.decode("latin-1").lower())
    ]


class Upstream:
    def __init__(self) -> None:
        # The caller decides how long to wait, and hanging up cancels the call.
        timeout, limits = httpx2.Timeout(None, connect=30), httpx2.Limits(max_connections=None)
        self._client = httpx2.AsyncClient(timeout=timeout, limits=limits, follow_redirects=False)

    async def send(self, method: str, url: str, headers: Headers, body: bytes) -> httpx2.Response:
        request = httpx2.Request(method, url, headers=headers, content=body)
        return await self._client.send(request, stream=True)

    async def close(self) -> None:
        await self._client.aclose()
