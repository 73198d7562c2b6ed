"""What a provider sent back, whole or as a stream, read into an `Outcome`."""

from collections.abc import Callable
from typing import Any

from ..._base.errors import InvalidInput
from ..messages import read
from ..parts import Outcome
from ..registry import wire_format, wire_formats
from .errors import describe, overflow
from .reading import Reading

__all__ = ["decode", "describe", "gather", "overflow"]


def decode(format: str, response: Any) -> Outcome:
    """Reads a whole response. The result may share objects with it; it is not changed."""
    reader = wire_format(format).replies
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
    for other in wire_formats():
        if other.replies.is_response(response):
            raise InvalidInput(f"{refusal}: it looks like {other.name}")
    raise InvalidInput(f"{refusal}: its fields are {list(response)!r:.200}")


def gather(format: str, chunks: list[Any]) -> Outcome:
    """Reads the chunks of a stream. Without its finish marker the reply is interrupted."""
    reader = wire_format(format).replies
    refusal = f"this is not a stream in the {format} format"
    for number, chunk in enumerate(chunks, 1):
        if not isinstance(chunk, dict):
            raise InvalidInput(
                f"{refusal}: chunk {number} is {type(chunk).__name__}, not an object"
            )
    if not any(map(reader.is_chunk, chunks)):
        for other in wire_formats():
            if any(map(other.replies.is_chunk, chunks)):
                raise InvalidInput(f"{refusal}: it looks like {other.name}")
    return _outcome(format, lambda: reader.gather(chunks), refusal)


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
