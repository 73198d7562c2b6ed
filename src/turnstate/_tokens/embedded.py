"""What lies inside a block that only its own format understands, and does not count as text."""

import re
from typing import Any, NamedTuple

from .._formats.generated import DRAWN
from .._formats.parts import Media, Opaque

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{256}")
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,")
_GENERATED = {(DRAWN, "result"): "image/*", ("audio", "data"): "audio/*"}
"""The block and key of each kind of generated media that comes with no media type."""
_MIME_KEYS = ("media_type", "mime_type", "mimeType")


class Contents(NamedTuple):
    rest: Any
    """The block without the data of its media."""
    media: list[Media]
    tools: list[str]
    """The names of the tools whose definitions the provider puts in the block's place."""


def contents(part: Opaque) -> Contents:
    media: list[Media] = []
    tools: list[str] = []

    def emptied(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(emptied, value))
        if not isinstance(value, dict):
            return value
        if value.get("type") == "tool_reference":
            tools.append(str(value.get("tool_name") or value.get("name")))
        rest = {}
        for key, inner in value.items():
            if isinstance(inner, str) and (found := _media(part.name, value, key)):
                media.append(found)
            else:
                rest[key] = emptied(inner)
        return rest

    return Contents(emptied(part.block), media, tools)


def _media(block: str, holder: dict[str, Any], key: str) -> Media | None:
    data, mime = holder[key], _GENERATED.get((block, key))
    if url := _DATA_URL.match(data):
        data, mime = data[url.end() :], url[1]
    elif key == "data" and holder.get("type") != "text":
        mime = next(filter(None, map(holder.get, _MIME_KEYS)), mime)
    if not isinstance(mime, str) or not _BASE64.match(data):
        return None
    for kind in ("image", "audio", "video"):
        if mime.startswith(kind):
            return Media(kind, data=data)
    return Media("document", data=data)
