"""Content blocks: text and media in every provider's shape. The shapes do not overlap."""

from collections.abc import Callable
from typing import Any

from .media import Kind, inline, kind_of, located, mime_of
from .parts import Media, Opaque, Path, Text
from .registry import by_rank
from .values import as_text, need, string, wrong

Content = Text | Media | Opaque
Block = dict[str, Any]

_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_GEMINI_FILES = ("https://generativelanguage.googleapis.com/", "gs://", "files/")

_BLOCK_KEYS = frozenset(
    """type text image_url detail file file_id file_url file_data filename document_url source
    input_audio audio_url format title context citations cache_control prompt_cache_breakpoint
    annotations logprobs data mimeType meta _meta inlineData inline_data fileData""".split()  # noqa: SIM905
)


def spelled(mapping: Block, camel: str, snake: str) -> str:
    """The spelling of a Gemini key that `mapping` uses."""
    return snake if mapping.get(snake) is not None else camel


def either(mapping: Block, camel: str, snake: str) -> Any:
    return mapping.get(spelled(mapping, camel, snake))


def _url(kind: Kind, key: str) -> Callable[[Block, Path], Media | None]:
    def read(block: Block, at: Path) -> Media | None:
        value = block.get(key)
        if url := string(value.get("url") if isinstance(value, dict) else value):
            return located(kind, url, at)
        return _stored(kind, block, at, "openai")

    return read


def _stored(kind: Kind, holder: Block, at: Path, issuer: str) -> Media | None:
    file_id = string(holder.get("file_id"))
    return Media(kind, file_id=file_id, at=at, issuer=issuer) if file_id else None


def _file(block: Block, at: Path) -> Media | None:
    file = block["file"] if isinstance(block.get("file"), dict) else block
    name = string(file.get("filename"))
    if source := string(file.get("file_data")) or string(file.get("file_url")):
        if source.startswith(("data:", "http:", "https:")):
            return located("document", source, at, name)
        return inline("document", None, source, at, name)
    return _stored("document", file, at, "openai")


def _audio(block: Block, at: Path) -> Media | None:
    audio = block.get("input_audio")
    if isinstance(audio, dict) and (data := string(audio.get("data"))):
        return inline("audio", f"audio/{audio.get('format', 'wav')}", data, at)
    return _url("audio", "audio_url")(block, at)


def _sourced(block: Block, at: Path) -> Text | Media | None:
    kind: Kind = block["type"]
    source, name = block.get("source"), string(block.get("title"))
    if not isinstance(source, dict):
        # The Model Context Protocol's shape, which tools hand back as it is.
        data, mime = string(block.get("data")), string(block.get("mimeType"))
        return inline(kind, mime, data, at) if data and mime else None
    if isinstance(data := source.get("data"), str):
        if source.get("type") == "text":
            return Text(data, (*at, "source", "data"), at)
        return inline(kind, string(source.get("media_type")), data, at, name)
    if url := string(source.get("url")):
        return located(kind, url, at, name)
    return _stored(kind, source, at, "anthropic")


_MEDIA: dict[str, Callable[[Block, Path], Text | Media | None]] = {
    "image_url": _url("image", "image_url"),
    "input_image": _url("image", "image_url"),
    "computer_screenshot": _url("image", "image_url"),
    "document_url": _url("document", "document_url"),
    "file": _file,
    "input_file": _file,
    "input_audio": _audio,
    "image": _sourced,
    "document": _sourced,
}


def read_block(block: Any, at: Path) -> Content:
    """A block that names its type, as in the OpenAI and Anthropic formats."""
    kind = need(need(block, dict, "a content block").get("type"), str, "a content block's type")
    if key := _TEXT_KEYS.get(kind):
        return Text(need(block.get(key), str, "a text block's text"), (*at, key), at)
    reader = _MEDIA.get(kind)
    return (reader and reader(block, at)) or Opaque(kind, block, at)


def read_part(part: Any, at: Path) -> Content | None:
    """A Gemini part, which is known by its keys. None if it holds nothing."""
    if need(part, dict, "a part").get("text") is not None:
        return Text(need(part["text"], str, "a part's text"), (*at, "text"), at)
    held = either(part, "inlineData", "inline_data") or either(part, "fileData", "file_data")
    if isinstance(held, dict):
        mime = string(either(held, "mimeType", "mime_type"))
        name = string(either(held, "displayName", "display_name"))
        if data := string(held.get("data")):
            return inline(kind_of(mime), mime, data, at, name)
        if uri := string(either(held, "fileUri", "file_uri")):
            mime = mime or mime_of(uri)
            if uri.startswith(_GEMINI_FILES):
                return Media(kind_of(mime), mime, file_id=uri, name=name, at=at, issuer="gemini")
            return Media(kind_of(mime), mime, url=uri, name=name, at=at)
    names = (key for key, value in part.items() if value is not None)
    name = next((key for key in names if not key.startswith("thought")), None)
    return None if name is None else Opaque(name, part, at)


def read_content(content: Any, at: Path) -> tuple[Content, ...]:
    """A string, a list of typed blocks, or nothing."""
    if isinstance(content, str):
        return (Text(content, at),)
    if isinstance(content, list):
        return tuple([read_block(block, (*at, n)) for n, block in enumerate(content)])
    if content is None:
        return ()
    raise wrong("content", content, "a string or a list of blocks")


def read_output(output: Any, at: Path) -> tuple[Content, ...]:
    """What an OpenAI tool message holds. Callers often put bare JSON there."""
    if output is None or isinstance(output, str) or (isinstance(output, list) and _typed(output)):
        return read_content(output, at)
    return (Text(as_text(output), at, parsed=True),)


def _typed(blocks: list[Any]) -> bool:
    return all(isinstance(block, dict) and isinstance(block.get("type"), str) for block in blocks)


def recognise(value: Any, at: Path) -> tuple[Content, ...]:
    """`value` as content if it is a list of text and media blocks, and otherwise nothing.

    A record that merely has a "text" field is data: reading it as a block would lose the rest.
    """
    parts = []
    for n, block in enumerate(value if isinstance(value, list) else ()):
        if not isinstance(block, dict):
            return ()
        keys = {key for key, field in block.items() if field is not None}
        if not keys <= _BLOCK_KEYS or ("type" not in keys and len(keys) != 1):
            return ()
        try:
            part = (read_block if "type" in keys else read_part)(block, (*at, n))
        except ValueError:
            return ()
        if part is None or isinstance(part, Opaque):
            return ()
        if isinstance(part, Text) and keys & {"source", "title"} and block["type"] != "document":
            return ()
        parts.append(part)
    return tuple(parts)


def shape(block: Any) -> str | None:
    """The one format that a block can belong to, if there is only one."""
    if not isinstance(block, dict):
        return None
    return next((wire.name for wire in by_rank() if wire.signs.block(block)), None)
