"""Whose API a request is meant for, and how that provider words an error."""

from collections.abc import Mapping
from enum import Enum
from urllib.parse import parse_qs

from starlette.responses import Response

from .._base.data import dumps
from .._formats.record import Json


class Provider(Enum):
    OPENAI = "https://api.openai.com"
    ANTHROPIC = "https://api.anthropic.com"
    GOOGLE = "https://generativelanguage.googleapis.com"


def provider_of(path: str, headers: Mapping[str, str], query: str) -> Provider | None:
    """None where nothing tells, since a guess could hand one provider another's key."""
    bearer = headers.get("authorization", "").rpartition(" ")[2]
    if bearer.startswith("sk-ant-") or any(name.startswith("anthropic-") for name in headers):
        return Provider.ANTHROPIC
    if (
        "x-goog-api-key" in headers
        or "key" in parse_qs(query)
        or bearer.startswith(("AIza", "ya29."))
        or path.startswith(("/v1beta/", "/v1alpha/", "/upload/"))
        or path.endswith((":generateContent", ":streamGenerateContent", ":countTokens"))
    ):
        return Provider.GOOGLE
    if "x-api-key" in headers or path.startswith("/v1/messages"):
        return Provider.ANTHROPIC
    if (
        bearer.startswith("sk-")
        or path.endswith(("/chat/completions", "/responses"))
        or headers.get("user-agent", "").startswith(("OpenAI/", "AsyncOpenAI/"))
    ):
        return Provider.OPENAI
    return None


_KINDS = {
    401: ("authentication_error", "UNAUTHENTICATED"),
    403: ("permission_error", "PERMISSION_DENIED"),
    404: ("not_found_error", "NOT_FOUND"),
    413: ("request_too_large", "INVALID_ARGUMENT"),
    502: ("api_error", "UNAVAILABLE"),
    503: ("api_error", "UNAVAILABLE"),
}


class Refusal(Exception):
    """An answer that the proxy gives by itself, in place of the provider's."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"turnstate: {message}")
        self.status = status

    def response(self, provider: Provider | None) -> Response:
        kind, code = _KINDS.get(self.status, ("invalid_request_error", "INVALID_ARGUMENT"))
        body: Json
        if provider is Provider.ANTHROPIC:
            body = {"type": "error", "error": {"type": kind, "message": str(self)}}
        elif provider is Provider.GOOGLE:
            body = {"error": {"code": self.status, "message": str(self), "status": code}}
        else:
            body = {"error": {"message": str(self), "type": kind, "param": None, "code": None}}
        return Response(dumps(body), self.status, media_type="application/json")
