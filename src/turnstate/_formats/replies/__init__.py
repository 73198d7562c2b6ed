"""What a provider sent back, whole or as a stream, read into an `Outcome`."""

from collections.abc import Callable
from typing import Any, Protocol

from ..._base.errors import InvalidInput
from ..messages import check_format, read
from ..parts import Outcome
from . import anthropic, chat, gemini, responses
from .errors import describe, overflow
from .reading import Json, Reading

__all__ = ["decode", "describe", "gather", "overflow"]


class _Reader(Protocol):
    def is_response(self, response: Json) -> bool: ...
    def is_chunk(self, chunk: Json) -> bool: ...
    def decode(self, response: Json) -> Reading: ...
    def gather(self, chunks: list[Json]) -> Reading: ...


_READERS: dict[str, _Reader] = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "local-chat": chat,
}


def decode(format: str, response: Any) -> Outcome:
    """Reads a whole response. The result may share objects with it; it is not changed."""
    reader = _reader(format)
    refusal = f"this is not a response in the {format} format"
    if not isinstance(response, dict):
        raise InvalidInput(f"{refusal}: expected an object, got {type(response).__name__}")
    if reader.is_response(response):
        return _outcome(format, lambda: reader.decode(response), refusal)
    if response.get("error") or "error" in (response.get("type"), response.get("object")):
        failure = Reading([], interrupted=True, error=response.get("error") or response)
        return _outcome(format, lambda: failure, refusal)
    if reader.is_chunk(response):
        raise InvalidInput(f"{refusal}: it looks like one chunk of a stream")
    for other, candidate in _READERS.items():
        if candidate.is_response(response):
            raise InvalidInput(f"{refusal}: it looks like {other}")
    raise InvalidInput(f"{refusal}: its fields are {list(response)!r:.200}")


def gather(format: str, chunks: list[Any]) -> Outcome:
    """Reads the chunks of a stream. Without its finish marker the reply is interrupted."""
    reader = _reader(format)
    refusal = f"this is not a stream in the {format} format"
    for number, chunk in enumerate(chunks, 1):
        if not isinstance(chunk, dict):
            raise InvalidInput(
                f"{refusal}: chunk {number} is {type(chunk).__name__}, not an object"
            )
    if not any(map(reader.is_chunk, chunks)):
        for other, candidate in _READERS.items():
            if any(map(candidate.is_chunk, chunks)):
                raise InvalidInput(f"{refusal}: it looks like {other}")
    return _outcome(format, lambda: reader.gather(chunks), refusal)


def _reader(format: str) -> _Reader:
    check_format(format)
    return _READERS[format]


def _outcome(format: str, parse: Callable[[], Reading], refusal: str) -> Outcome:
    try:
        reading = parse()
        message = read(format, "assistant", reading.items)
    except InvalidInput as problem:
        raise InvalidInput(f"{refusal}: {problem}") from None
    except (AttributeError, LookupError, TypeError) as problem:
        # The readers check containers; this covers a scalar of the wrong type deep inside one.
        raise InvalidInput(f"{refusal}: a field is malformed ({describe(problem)})") from problem
    return Outcome(
        message=message,
        usage=reading.usage,
        finish=reading.finish if isinstance(reading.finish, str) and reading.finish else None,
        interrupted=reading.interrupted,
        error=reading.error,
    )
