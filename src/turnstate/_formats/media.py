"""Images, documents and sound: where their bytes are, and what can be told from them."""

import base64
from typing import Literal

from .parts import Media, Path

Kind = Literal["image", "document", "audio", "video"]

PDF = "application/pdf"
WEB_IMAGES = frozenset({"image/jpeg", "image/png", "image/gif", "image/webp"})

_KINDS: dict[str, Kind] = {"image": "image", "audio": "audio", "video": "video"}
_BY_SUFFIX = {
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "png": "image/png",
    "gif": "image/gif",
    "webp": "image/webp",
    "pdf": PDF,
    "txt": "text/plain",
    "wav": "audio/wav",
    "mp3": "audio/mpeg",
    "mp4": "video/mp4",
}
_BY_START = {
    "/9j/": "image/jpeg",
    "iVBO": "image/png",
    "R0lG": "image/gif",
    "JVBE": PDF,
}
_ALIASES = {"image/jpg": "image/jpeg", "audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav"}


def kind_of(mime: str | None) -> Kind:
    return _KINDS.get((mime or "").partition("/")[0], "document")


def mime_of(name: str | None) -> str | None:
    """The type that a file name or an address suggests."""
    return _BY_SUFFIX.get((name or "").partition("?")[0].rpartition(".")[2].lower())


def inline(kind: Kind, mime: str | None, data: str, at: Path, name: str | None = None) -> Media:
    if "-" in data or "_" in data:  # Google's SDK writes the URL-safe alphabet.
        data = data.replace("-", "+").replace("_", "/") + "=" * (-len(data) % 4)
    mime = mime.partition(";")[0].lower() if mime else _BY_START.get(data[:4]) or mime_of(name)
    return Media(kind, mime and _ALIASES.get(mime, mime), data, name=name, at=at)


def located(kind: Kind, url: str, at: Path, name: str | None = None) -> Media:
    """Media at an address, which may be a data URL."""
    if url.startswith("data:"):
        head, _, data = url.partition(",")
        if head.endswith(";base64"):
            return inline(kind, head[5:-7], data, at, name)
    return Media(kind, mime_of(url), url=url, name=name, at=at)


def address(media: Media) -> str | None:
    """Its URL, or its bytes as a data URL."""
    if media.data is not None and media.mime:
        return f"data:{media.mime};base64,{media.data}"
    return media.url


def file_name(media: Media) -> str:
    """OpenAI wants a name with every inline file, and goes by its suffix."""
    suffix = next((f".{end}" for end, mime in _BY_SUFFIX.items() if mime == media.mime), "")
    name = media.name or "document"
    return name if name.lower().endswith(suffix) else name + suffix


def text_of(media: Media) -> str | None:
    """The words of an inline text file, which any format can carry as text."""
    mime = media.mime or ""
    if media.data is None or not (mime.startswith("text/") or mime == "application/json"):
        return None
    try:
        return base64.b64decode(media.data).decode()
    except ValueError:
        return None


def describe(media: Media) -> str:
    what = f"{media.kind} ({media.mime})" if media.mime else media.kind
    if media.file_id is not None:
        return f"{what} stored with {media.issuer} as {media.file_id[:80]!r}"
    return f"{what} given by URL" if media.url is not None else what


def decoded(encoded: str) -> bytes:
    """The bytes of base64 text in either alphabet, which may be cut short; none if it is broken."""
    try:
        return base64.urlsafe_b64decode(encoded + "==")
    except ValueError:
        return b""
