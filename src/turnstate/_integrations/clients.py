"""`turnstate.wrap`: an official client whose model calls go through a session.

Every way of calling a model in these SDKs (`create`, `parse`, `stream`, raw responses, tool
runners) ends in the client's `post`, so that is the one seam.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Literal, TypeVar

from .._base.errors import InvalidInput
from .._formats import format_at, history_key, wire_format
from .._session.aio import AsyncChat
from .._session.aio.threads import off_loop
from .._session.chat import Chat
from .._session.internals import sync_chat
from .._session.messages.caller_list import Raw
from .._session.requests.exchange import Submission
from .._session.requests.rounds import can_recall
from .client_calls import Call, Recalling, is_raw, parsed
from .recall import wanted
from .sdk_lists import as_sent, preparer, spare_lists

Client = TypeVar("Client")

_SDKS = {"openai", "anthropic"}


def wrap(
    client: Client,
    chat: Chat | AsyncChat,
    *,
    format: Literal["local-chat"] | None = None,
    cache: bool = True,
    recall: bool = False,
) -> Client:
    """Returns a copy of an OpenAI or Anthropic client whose model calls go through `chat`.

    Keep passing your whole list of messages. Each call logs what is new in the list, sends the
    request that `chat` builds in its place, and logs the response or the error. Both synchronous
    and asynchronous clients work. Side calls, such as one for a title, and parallel calls may go
    through the same client: each is sent its own messages.

    `recall=True` gives the model a tool for reading a message that the request has left out or
    shortened. The client answers that tool by itself, and you get one response without those calls.

    `format="local-chat"` sends chat completions in the strict form that the chat templates of local
    models need. `cache=False` stops turnstate from adding prompt-cache markers.
    """
    if format not in (None, "local-chat"):
        raise InvalidInput(f"format must be 'local-chat' or None, not {format!r:.60}")
    original: Any = client
    relay = _Relay(_sdk_of(client), sync_chat(chat), format, cache, wanted(recall))
    # From the class, so that wrapping a wrapped client changes its session and adds no second.
    wrapped: Client = relay.attach(type(original).copy(original))
    return wrapped


def _sdk_of(client: object) -> ModuleType:
    homes = {base.__module__.partition(".")[0] for base in type(client).__mro__}
    for name in homes & _SDKS:
        if hasattr(client, "post") and hasattr(client, "copy"):
            return sys.modules[name]
    raise InvalidInput(
        f"wrap takes an OpenAI or Anthropic client, not {type(client).__name__}: call it as "
        "wrap(OpenAI(), chat). With any other client, send the body of chat.request yourself"
    )


class _Relay:
    def __init__(
        self, sdk: ModuleType, chat: Chat, format: str | None, cache: bool, recall: bool
    ) -> None:
        self._sdk, self._recall = sdk, recall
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
        spare_lists(self._sdk, client)
        return client

    def _send(self, post: Callable[..., Any], format: str, given: dict[str, Any]) -> Any:
        call = self._begin(format, given)

        def send() -> Any:
            try:
                result = post(**call.arguments())
                if is_raw(result) and not call.streamed:
                    result.http_response.read()
            except Exception as error:
                call.fail(error)
                raise
            return result

        while call.goes_on(result := send()):
            pass
        return call.outcome(result, lambda: parsed(send()))

    async def _send_async(
        self, post: Callable[..., Any], format: str, given: dict[str, Any]
    ) -> Any:
        call = await off_loop(self._begin, format, given)

        async def send() -> Any:
            try:
                result = await post(**call.arguments())
                if is_raw(result) and not call.streamed:
                    await result.http_response.aread()
            except Exception as error:
                await off_loop(call.fail, error)
                raise
            return result

        async def next_stream() -> Any:
            stream = parsed(await send())
            return await stream if inspect.isawaitable(stream) else stream

        while await off_loop(call.goes_on, result := await send()):
            pass
        return call.outcome(result, next_stream)

    def _begin(self, format: str, call: dict[str, Any]) -> Call:
        """Follows the caller's list, and logs the request that is sent in its place."""
        options, key = dict(call.get("options") or {}), history_key(format)
        body = {**(call.get("body") or {})}
        extra = dict(options.pop("extra_json", None) or {})
        messages = extra.pop(key, body.pop(key, []))
        params = as_sent(self._sdk, body) | as_sent(self._sdk, extra)
        prepare = preparer(self._sdk, key, messages)
        if isinstance(messages, self._sdk.Omit | self._sdk.NotGiven):
            messages = []
        said = {key: list(messages) if isinstance(messages, tuple | Iterator) else messages}
        if (system := wire_format(format).system_key) and system in params:
            said[system] = params.pop(system)
        model, tools = params.pop("model", None), params.pop("tools", None)
        given = Submission(
            format=format,
            model=model,
            history=Raw(said, format, prepare),
            tools=tools,
            params=params,
            cache=self._cache,
        )
        kind = Recalling if self._recall and can_recall(given) else Call
        return kind(self._chat, given, call | {"options": options})
