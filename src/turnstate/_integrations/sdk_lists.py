"""What an SDK would send of a caller's arguments, worked out only for the messages that are new."""

import functools
import importlib
from collections.abc import Callable, Iterator, Mapping
from inspect import iscoroutinefunction
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

from .._base.data import MAX_DEPTH
from .._formats import history_key

_OPENAI = {
    "openai-chat": ("chat.completions", "chat.completion_create_params", "CompletionCreateParams"),
    "openai-responses": ("responses", "responses.response_create_params", "ResponseCreateParams"),
}
"""For each format, the client's resource, and the module and name of its arguments' type."""


def as_sent(sdk: ModuleType, value: Any, depth: int = 0) -> Any:
    """What the SDK would send of `value`. Deeper nesting is left for the session to refuse."""
    if type(value) is str or depth > MAX_DEPTH:
        return value
    if isinstance(value, Mapping):
        kept = {
            key: as_sent(sdk, item, depth + 1)
            for key, item in value.items()
            if not isinstance(item, (sdk.Omit, sdk.NotGiven))
        }
        # Anthropic's SDK reads a file that is given as a base64 source.
        data: Any = kept.get("data") if kept.get("type") == "base64" else None
        if isinstance(data, PurePath):
            kept["data"] = Path(data).read_bytes()
        elif hasattr(data, "read"):
            kept["data"] = data.read()
        return kept
    if isinstance(value, list | tuple | Iterator) and not hasattr(value, "read"):
        return [as_sent(sdk, item, depth + 1) for item in value]
    return value


class Unread(list[Any]):
    """A list of messages that has got past OpenAI's SDK without being converted."""

    convert: Callable[[Any], Any]


def preparer(sdk: ModuleType, key: str, messages: Any) -> Callable[[Any], Any]:
    """The `prepare` of a `Raw`, which is given some of the messages, or a request with them."""
    convert = messages.convert if isinstance(messages, Unread) else lambda body: body
    return lambda some: as_sent(
        sdk, convert(some) if isinstance(some, dict) else convert({key: some})[key]
    )


def spare_lists(sdk: ModuleType, client: Any) -> None:
    """Keeps OpenAI's SDK from converting every message on every call, which takes most of its time.

    The list travels in `extra_body`, which the SDK leaves alone, and the SDK's own conversion is
    applied later to the new messages. Where anything is not as expected, it takes the usual way.
    """
    for format, (path, module, kind) in _OPENAI.items() if sdk.__name__ == "openai" else ():
        try:
            resource = functools.reduce(getattr, path.split("."), client)
            shape = getattr(importlib.import_module(f"openai.types.{module}"), f"{kind}Streaming")
            transform = importlib.import_module("openai._utils").maybe_transform
        except (ImportError, AttributeError):
            continue
        convert = functools.partial(transform, expected_type=shape)
        for name in ("create", "parse"):
            if hasattr(type(resource), name):
                setattr(resource, name, _sparing(resource, name, history_key(format), convert))


def _sparing(resource: Any, name: str, key: str, convert: Callable[[Any], Any]) -> Any:
    def arranged(given: dict[str, Any]) -> dict[str, Any]:
        # Tracing libraries replace the method in its class, and have to see the messages.
        method, extra = getattr(type(resource), name), given.get("extra_body") or {}
        own = type(method) is FunctionType and method.__globals__["__name__"].startswith("openai.")
        if not own or type(given.get(key)) is not list or not isinstance(extra, Mapping):
            return given
        messages = Unread(given[key])
        messages.convert = convert
        return given | {key: [], "extra_body": {key: messages, **extra}}

    def call(*args: Any, **given: Any) -> Any:
        return getattr(type(resource), name).__get__(resource)(*args, **arranged(given))

    async def call_async(*args: Any, **given: Any) -> Any:
        return await call(*args, **given)

    original = getattr(resource, name)
    return functools.wraps(original)(call_async if iscoroutinefunction(original) else call)
