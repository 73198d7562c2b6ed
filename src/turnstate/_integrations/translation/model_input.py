"""What a model is given, as messages for the log: instructions, users' content and results.

Little of it depends on the provider, so the formats' writers do most of the converting.
"""

from typing import Any

from ..._base.data import plain
from ..._formats import read
from ..._formats.blocks import recognise, shape
from ..._formats.media import address
from ..._formats.parts import Media, Message
from ..._formats.plain import result as plain_result
from ..._formats.speakers import with_speaker
from . import ANTHROPIC, CHAT, GEMINI, RESPONSES

Block = dict[str, Any]

_AUDIO = {"audio/wav": "wav", "audio/mpeg": "mp3"}


def present(**fields: Any) -> Block:
    return {name: value for name, value in fields.items() if value is not None}


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def media_block(format: str, media: Media, detail: str | None = None) -> Block:
    source, image = address(media), media.kind == "image"
    if format == GEMINI and media.data is None:
        return {"fileData": present(fileUri=media.file_id or source, mimeType=media.mime)}
    if format == ANTHROPIC and media.file_id:
        stored = {"type": "file", "file_id": media.file_id}
        return {"type": "image" if image else "document", "source": stored}
    if format == RESPONSES and image:
        place = present(image_url=source, file_id=media.file_id)
        return {"type": "input_image", **place, "detail": detail or "auto"}
    if image and source:
        return {"type": "image_url", "image_url": present(url=source, detail=detail)}
    if media.data and media.mime in _AUDIO:
        audio = {"data": media.data, "format": _AUDIO[media.mime]}
        return {"type": "input_audio", "input_audio": audio}
    file = present(file_data=source, file_id=media.file_id, filename=media.name)
    return {"type": "file", "file": file}


def system(format: str, text: str) -> Message:
    # Only in its own format does Anthropic keep a later system message in its place.
    if format == ANTHROPIC:
        return read(format, "system", [{"role": "system", "content": text}])
    return read("plain", "system", [{"content": text}])


def user(format: str, content: str | list[Block], name: str | None = None) -> Message:
    content = plain(content, "a user's message")
    blocks = [] if isinstance(content, str) else content
    if any("type" not in block for block in blocks):
        return with_speaker(read("plain", "user", [{"content": content}]), name)
    if format in (ANTHROPIC, RESPONSES) and _needs_own_format(format, blocks):
        if format == RESPONSES:
            blocks = [{**b, "type": "input_text"} if b["type"] == "text" else b for b in blocks]
        return with_speaker(read(format, "user", [{"role": "user", "content": blocks}]), name)
    return read(CHAT, "user", [present(role="user", content=content, name=name)])


def result(format: str, call_id: str, content: str | list[Block], error: bool) -> Message:
    content = plain(content, f"the result of call {call_id!r:.80}") or ""
    if format == ANTHROPIC and isinstance(content, list) and _needs_own_format(format, content):
        block = present(
            type="tool_result", tool_use_id=call_id, content=content, is_error=error or None
        )
        return read(format, "tool", [{"role": "user", "content": [block]}])
    return read("plain", "tool", plain_result(call_id, None, content, error))


def _needs_own_format(format: str, blocks: list[Block]) -> bool:
    """Converting would lose a block's settings, or a block that only its provider knows."""
    return any(shape(block) == format or not recognise([block], ()) for block in blocks)
