"""Posting to an OpenAI-compatible server that the user named."""

import json
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from .._base.errors import InvalidInput
from .._session.memory.jobs import Unusable

_SECONDS = 300
_MOST_BYTES = 4 * 2**20


class _StayPut(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key to a server that nobody named."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


def sender(base_url: str, key: str | None) -> Callable[[dict[str, Any]], Any]:
    if not base_url.startswith(("http://", "https://")):
        raise InvalidInput(
            f"the base URL must start with http:// or https://, not {base_url!r:.60}"
        )
    url, headers = f"{base_url.rstrip('/')}/chat/completions", {"Content-Type": "application/json"}
    if key:
        if not (key.isascii() and key.isprintable()):
            raise InvalidInput("the API key holds characters that a header cannot")
        headers["Authorization"] = f"Bearer {key}"
    opener = urllib.request.build_opener(_StayPut)

    def send(body: dict[str, Any]) -> Any:
        try:
            request = urllib.request.Request(url, json.dumps(body).encode(), headers)
            with opener.open(request, timeout=_SECONDS) as response:
                data = response.read(_MOST_BYTES + 1)
        except HTTPError as error:
            error.close()  # Its body is not shown or logged, since some servers echo the key.
            raise Unusable(f"the server answered with status {error.code}") from error
        except (OSError, HTTPException, ValueError) as error:
            raise Unusable(f"the server could not be reached: {error}") from error
        if len(data) > _MOST_BYTES:
            raise Unusable(f"the server's answer is longer than {_MOST_BYTES:,} bytes")
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise Unusable("the server's answer is not JSON") from error

    return send
