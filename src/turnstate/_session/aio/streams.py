"""A streamed response, for `async for`."""

import inspect
from collections.abc import AsyncIterable, Generator
from typing import Any, Generic, Self, TypeVar

from ..._base.errors import InvalidInput
from ..events import Reply
from ..inputs import EventRef
from ..journal import Journal
from ..requests.replies import identify
from ..requests.streams import Tape
from .threads import off_loop

Chunk = TypeVar("Chunk")


class AsyncStream(Generic[Chunk]):
    """The asyncio version of `Stream`, which you read with `async for`.

    If your loop may stop early, use the stream in an `async with` block or await `close`. Otherwise
    the partial reply is not logged.
    """

    def __init__(
        self, journal: Journal, request: EventRef, chunks: AsyncIterable[Chunk], key: str | None
    ) -> None:
        if not isinstance(chunks, AsyncIterable):
            raise InvalidInput(f"a {type(chunks).__name__} is not an asynchronous stream of chunks")
        self._start = lambda: Tape(journal, identify(journal, request), key)
        self._tape: Tape | None = None
        self._source, self._chunks = chunks, aiter(chunks)

    async def _started(self) -> Tape:
        self._tape = self._tape or await off_loop(self._start)
        return self._tape

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Chunk:
        tape = await self._started()
        if tape.reply is not None:
            raise StopAsyncIteration
        try:
            chunk = await anext(self._chunks)
            tape.add(chunk)
        except BaseException as error:
            await self._finish(None if isinstance(error, StopAsyncIteration) else error)
            raise
        return chunk

    @property
    def reply(self) -> Reply:
        """The logged reply. Raises `InvalidInput` until the stream has ended or been closed."""
        if self._tape is None or self._tape.reply is None:
            raise InvalidInput("the stream has not ended; read it to the end, or close it")
        return self._tape.reply

    async def close(self) -> None:
        """Closes the provider's stream. A reply that is unfinished is logged as interrupted."""
        await self._finish(None)

    async def _finish(self, error: BaseException | None) -> None:
        try:
            await off_loop((await self._started()).finish, error)
        finally:
            close = getattr(self._source, "aclose", None) or getattr(self._source, "close", None)
            if close and inspect.isawaitable(closing := close()):
                await closing

    async def __aenter__(self) -> Self:
        await self._started()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
