"""An SDK's stream that is logged as it is read, and otherwise passes for the SDK's own."""

from collections.abc import AsyncIterable, Callable, Iterator
from typing import Any

from .._session.aio.streams import AsyncStream
from .._session.chat import Chat
from .._session.internals import journal_of
from .._session.requests.request import Request
from .._session.requests.streams import Stream


class Disguise:
    _source: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        # The SDKs' helpers close a stream only if it is an instance of their class.
        return type(self._source)


class ClosingResponse(Disguise):
    """OpenAI's synchronous helpers close a stream's HTTP response, and not the stream."""

    def __init__(self, response: Any, close: Callable[[], None]) -> None:
        self._source, self.close = response, close


class _Tapped(Disguise, Stream[Any]):
    @property
    def response(self) -> Any:
        return ClosingResponse(self._source.response, self.close)

    def __iter__(self) -> Iterator[Any]:
        # The SDK's stream can be read on after a loop over it was left, so this is not its end.
        try:
            yield from iter(self.__next__, None)
        except GeneratorExit:
            self._tape.so_far()
            raise


class _AsyncTapped(Disguise, AsyncStream[Any]):
    aclose = AsyncStream.close


def tap(chat: Chat, request: Request, stream: Any) -> Any:
    kind = _AsyncTapped if isinstance(stream, AsyncIterable) else _Tapped
    return kind(journal_of(chat), request, stream, None)
