"""`turnstate.wrap`: an official client whose model calls go through a session.

Every way of calling a model in these SDKs (`create`, `parse`, `stream`, raw responses, tool
runners) ends in the client's `post`, so that is the one seam.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any, Literal, TypeVar

from .._base.data import MAX_DEPTH
from .._base.errors import InvalidInput
from .._formats import format_at, history_key, wire_format
from .._session.aio import AsyncChat
from .._session.aio.threads import off_loop
from .._session.chat import Chat
from .._session.internals import sync_chat
from .._session.messages.caller_list import Raw
from .._session.requests.exchange import Submission, exchange
from .._session.requests.request import Request
from .tapped import tap

Client = TypeVar("Client")

_SDKS = {"openai", "anthropic"}


def wrap(
    client: Client,
    chat: Chat | AsyncChat,
    *,
    format: Literal["local-chat"] | None = None,
    cache: bool = True,
) -> Client:
    """Returns a copy of an OpenAI or Anthropic client whose model calls go through `chat`.

    Keep passing your whole list of messages. Each call logs what is new in the list, sends the
    request that `chat` builds in its place, and logs the response or the error. Both synchronous
    and asynchronous clients work. Use a wrapped client for one conversation only: an unrelated list
    is taken for an edit, and rewinds the session.

    `format="local-chat"` sends chat completions in the strict form that the chat templates of local
    models need. `cache=False` stops turnstate from adding prompt-cache markers.
    """
    if format not in (None, "local-chat"):
        raise InvalidInput(f"format must be 'local-chat' or None, not {format!r:.60}")
    original: Any = client
    relay = _Relay(_sdk_of(client), sync_chat(chat), format, cache)
    # From the class, so that wrapping a wrapped client changes its session and adds no second.
    wrapped: Client = relay.attach(type(original).copy(original))
    return wrapped


def _sdk_of(client: object) -> ModuleType:
    homes = {base.__module__.partition(".")[0] for base in type(client).__mro__}
    for name in homes & _SDKS:
        if hasattr(client, "post") and hasattr(client, "copy"):
            return sys.modules[name]
    raise InvalidInput(f"wrap takes an OpenAI or Anthropic client, not {type(client).__name__}")


class _Relay:
    def __init__(self, sdk: ModuleType, chat: Chat, format: str | None, cache: bool) -> None:
        self._absent = (sdk.Omit, sdk.NotGiven)
        self._chosen = wire_format(format) if format else None
        self._chat, self._cache = chat, cache

    def _format_at(self, path: str) -> str | None:
        found = format_at(path)
        if found and self._chosen and found.paths == self._chosen.paths:
            return self._chosen.name
        return found.name if found else None

    def attach(self, client: Any) -> Any:
        post, copy = client.post, client.copy
        send = self._send_async if inspect.iscoroutinefunction(post) else self._send

        def routed(path: str, **call: Any) -> Any:
            format = self._format_at(path.partition("?")[0])
            send_it = functools.partial(post, path)
            return send(send_it, format, call) if format else send_it(**call)

        client.post = routed
        # Otherwise Anthropic's tool runner leaves the history to the server, and sends only news.
        client._supports_message_threads = False  # noqa: SLF001
        client.copy = client.with_options = lambda **options: self.attach(copy(**options))
        # Some clients make their resources at once, and those have taken the old `post`.
        for name, resource in list(vars(client).items()):
            if getattr(resource, "_post", None) == post:
                setattr(client, name, type(resource)(client))
        return client

    def _send(self, post: Callable[..., Any], format: str, call: dict[str, Any]) -> Any:
        request, call = self._prepare(format, call)
        try:
            result = post(**call)
            if _is_raw(result) and not call.get("stream"):
                result.http_response.read()
        except Exception as error:
            self._chat.fail(request, error)
            raise
        return self._settle(request, call, result)

    async def _send_async(self, post: Callable[..., Any], format: str, call: dict[str, Any]) -> Any:
        request, call = await off_loop(self._prepare, format, call)
        try:
            result = await post(**call)
            if _is_raw(result) and not call.get("stream"):
                await result.http_response.aread()
        except Exception as error:
            await off_loop(self._chat.fail, request, error)
            raise
        return await off_loop(self._settle, request, call, result)

    def _prepare(self, format: str, call: dict[str, Any]) -> tuple[Request, dict[str, Any]]:
        """Logs the request, and returns it with the arguments that send it."""
        options = dict(call.get("options") or {})
        params = self._given(call.get("body") or {}) | self._given(
            options.pop("extra_json", None) or {}
        )
        said = {history_key(format): params.pop(history_key(format), [])}
        if (system := wire_format(format).system_key) and system in params:
            said[system] = params.pop(system)
        model, tools = params.pop("model", None), params.pop("tools", None)
        history = Raw(said, format)
        given = Submission(
            format=format,
            model=model,
            history=history,
            tools=tools,
            params=params,
            cache=self._cache,
        )
        request = exchange(self._chat, given)
        body = dict(request.body)
        body |= body.pop("extra_body", None) or {}
        return request, call | {"body": body, "options": options}

    def _given(self, value: Any, depth: int = 0) -> Any:
        """What the SDK would send of `value`. Deeper nesting is left for the session to refuse."""
        if depth > MAX_DEPTH:
            return value
        if isinstance(value, Mapping):
            kept = {
                key: self._given(item, depth + 1)
                for key, item in value.items()
                if not isinstance(item, self._absent)
            }
            # Anthropic's SDK reads a file that is given as a base64 source.
            data: Any = kept.get("data") if kept.get("type") == "base64" else None
            if isinstance(data, PurePath):
                kept["data"] = Path(data).read_bytes()
            elif hasattr(data, "read"):
                kept["data"] = data.read()
            return kept
        if isinstance(value, list | tuple | Iterator) and not hasattr(value, "read"):
            return [self._given(item, depth + 1) for item in value]
        return value

    def _settle(self, request: Request, call: dict[str, Any], result: Any) -> Any:
        if not call.get("stream"):
            self._chat.record(request, result.http_response.json() if _is_raw(result) else result)
            return result
        if not _is_raw(result):
            return tap(self._chat, request, result)
        parse = result.parse
        tapped = functools.cache(lambda stream: tap(self._chat, request, stream))

        async def parse_async(**options: Any) -> Any:
            return tapped(await parse(**options))

        is_async = inspect.iscoroutinefunction(parse)
        result.parse = parse_async if is_async else lambda **options: tapped(parse(**options))
        return result


def _is_raw(result: object) -> bool:
    return hasattr(result, "http_response")
