"""Gemini's requests on the wire, which differ from the SDK's arguments that the log holds.

On the wire the model is in the path, and most settings are inside `generationConfig`. The SDK
takes the model as an argument, and all the settings side by side in `config`.
"""

from urllib.parse import unquote

from pydantic.alias_generators import to_camel

from .._formats.record import Json
from .._formats.values import maybe

NAME = "gemini"
STREAMED = ":streamGenerateContent"
_OUTER = frozenset(
    {"systemInstruction", "tools", "toolConfig", "safetySettings", "cachedContent", "labels"}
)
"""What the SDK takes in `config` and sends outside `generationConfig`."""


def _camel(key: str) -> str:
    return to_camel(key) if "_" in key else key


def from_wire(path: str, body: Json) -> Json:
    given = {_camel(key): value for key, value in body.items() if key != "model"}
    flat = dict(maybe(given.pop("generationConfig", None), dict, "generationConfig") or {})
    flat |= {key: given.pop(key) for key in list(given) if key in _OUTER or key == "contents"}
    if given:  # The SDK's way to send a field that it does not know.
        flat["http_options"] = {"extra_body": given}
    return flat | {"model": unquote(path.rpartition("/")[2].rpartition(":")[0])}


def to_wire(body: Json) -> Json:
    config = dict(body.get("config") or {})
    extra: Json = config.pop("http_options", {}).get("extra_body", {})
    sent = {"contents": body["contents"]}
    sent |= {_camel(key): config.pop(key) for key in list(config) if _camel(key) in _OUTER}
    if isinstance(system := sent.get("systemInstruction"), str):
        sent["systemInstruction"] = {"parts": [{"text": system}]}
    return sent | ({"generationConfig": config} if config else {}) | extra
