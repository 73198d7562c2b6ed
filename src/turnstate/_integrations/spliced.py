"""The streams of several rounds as one, which passes for the SDK's own."""

import sys
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from typing import Any, Self

from .._base.data import plain
from .._formats.record import Json
from .._formats.replies.splicing import frame
from .._session.aio.threads import off_loop
from .._session.requests.rounds import Rounds
from .tapped import ClosingResponse, Disguise


def rebuilt(like: Any, data: Json) -> Any:
    """An SDK's object from JSON, made as the SDK makes it: without validation."""
    return data if isinstance(like, dict) else type(like).model_construct(**data)


def response_like(original: Any, content: Any) -> Any:
    """An HTTP response with another body, which is not compressed."""
    headers = original.headers.copy()
    for name in ("content-length", "content-encoding", "transfer-encoding"):
        headers.pop(name, None)
    http = sys.modules[type(original).__module__.partition(".")[0]]
    made = http.Response(
        original.status_code, headers=headers, content=content, request=original.request
    )
    if original.is_closed:
        made.elapsed = original.elapsed
    return made


class _Spliced(Disguise):
    def __init__(self, rounds: Rounds, first: Any, send: Callable[[], Any]) -> None:
        """`send` sends the next round's request, and returns its stream."""
        self._rounds, self._source, self._send = rounds, first, send
        self._examples: dict[Any, Any] = {}
        """A chunk for each type of event, to tell its class."""

    def _shown(self, chunk: Any) -> list[Any]:
        event = plain(chunk, "a chunk")
        self._examples[event.get("type")] = chunk
        return [chunk if e is event else self._chunk(e) for e in self._rounds.add(event)]

    def _chunk(self, event: Json) -> Any:
        if (like := self._examples.get(event.get("type"))) is not None:
            return rebuilt(like, event)
        source = self._source  # The provider sent no event of this type.
        return source._client._process_response_data(  # noqa: SLF001
            data=event,
            cast_to=source._cast_to,  # noqa: SLF001
            response=source.response,
        )


class Spliced(_Spliced):
    def __init__(self, rounds: Rounds, first: Any, send: Callable[[], Any]) -> None:
        super().__init__(rounds, first, send)
        self._chunks = self._read()

    def _read(self) -> Generator[Any]:
        while True:
            try:
                for chunk in self._source:
                    yield from self._shown(chunk)
            except GeneratorExit:
                raise
            except BaseException as error:
                self._stop(error)
                raise
            if not self._rounds.go_on():
                break
            self._source = self._send()
        yield from map(self._chunk, self._rounds.end())

    def _stop(self, error: BaseException | None) -> None:
        try:
            self._rounds.stop(error)
        finally:
            self._source.close()

    def close(self) -> None:
        self._stop(None)
        self._chunks = (chunk for chunk in list[Any]())

    def __next__(self) -> Any:
        return next(self._chunks)

    def __iter__(self) -> Iterator[Any]:
        # The SDK's stream can be read on after a loop over it was left, so this is not its end.
        try:
            yield from iter(self.__next__, None)
        except GeneratorExit:
            self._rounds.so_far()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def response(self) -> Any:
        return ClosingResponse(self._source.response, self.close)

    def as_response(self) -> Any:
        """For a caller that reads the bytes itself."""

        def frames() -> Iterator[bytes]:
            yield from (frame(plain(chunk)) for chunk in self)
            yield self._rounds.splice.last_frame

        made = response_like(self._source.response, frames())
        made.close = self.close
        return made


class AsyncSpliced(_Spliced):
    def __init__(self, rounds: Rounds, first: Any, send: Callable[[], Any]) -> None:
        super().__init__(rounds, first, send)
        self._chunks = self._read()
        self._closed = False

    async def _read(self) -> AsyncGenerator[Any]:
        while True:
            try:
                async for chunk in self._source:
                    for shown in self._shown(chunk):
                        yield shown
            except GeneratorExit:
                raise
            except BaseException as error:
                await self._stop(error)
                raise
            if not await off_loop(self._rounds.go_on):
                break
            self._source = await self._send()
        for event in self._rounds.end():
            yield self._chunk(event)

    async def _stop(self, error: BaseException | None) -> None:
        try:
            await off_loop(self._rounds.stop, error)
        finally:
            await self._source.close()

    async def close(self) -> None:
        self._closed = True
        await self._stop(None)

    aclose = close

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if self._closed:
            raise StopAsyncIteration
        return await anext(self._chunks)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def as_response(self) -> Any:
        async def frames() -> AsyncIterator[bytes]:
            async for chunk in self:
                yield frame(plain(chunk))
            yield self._rounds.splice.last_frame

        made = response_like(self._source.response, frames())
        made.aclose = self.close
        return made
