"""A model call as it arrived, and between the wire's JSON and the log's view of a request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._base.data import dumps, loads
from .._base.errors import InvalidInput
from .._formats import WireFormat
from .._session.internals import body_bytes
from .._session.messages.caller_list import Raw
from .._session.requests.exchange import Submission
from .._session.requests.request import Request
from . import gemini


@dataclass(frozen=True)
class Incoming:
    wire: WireFormat
    path: str
    headers: Mapping[str, str] = field(repr=False)
    data: bytes
    """Decompressed."""
    query: str = field(default="", repr=False)

    @cached_property
    def body(self) -> dict[str, Any]:
        body = loads(self.data)
        if not isinstance(body, dict):
            raise InvalidInput("the request's body must be a JSON object")
        return body

    def submission(self) -> Submission:
        wire, params = self.wire, dict(self.body)
        if wire.name == gemini.NAME:
            params = gemini.from_wire(self.path, params)
        said = {wire.history_key: params.pop(wire.history_key, [])}
        if wire.system_key and wire.system_key in params:
            said[wire.system_key] = params.pop(wire.system_key)
        model, tools = params.pop("model", None), params.pop("tools", None)
        history = Raw(said, wire.name)
        return Submission(
            format=wire.name, model=model, history=history, tools=tools, params=params
        )


def outgoing(request: Request) -> bytes:
    """A request's body holds an SDK's arguments, of which some are not spelled so on the wire."""
    if request.format != gemini.NAME and b'"extra_body"' not in (data := body_bytes(request)):
        return data
    body = dict(request.body)
    if request.format == gemini.NAME:
        return dumps(gemini.to_wire(body))
    return dumps(body | (body.pop("extra_body", None) or {}))
