"""Passing a streamed response on, and logging it when it ends."""

from collections.abc import Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any, Generic, Self, TypeVar

from msgspec.structs import replace

from ..._base.data import plain
from ..._base.errors import InvalidInput
from ..._formats.replies import gather
from ..events import Reply
from ..inputs import EventRef
from ..journal import Journal
from .replies import Sent, identify, record

Chunk = TypeVar("Chunk")


class Tape:
    """The chunks so far. Adding one does no I/O."""

    def __init__(self, journal: Journal, sent: Sent, key: str | None) -> None:
        self._journal, self._sent, self._key = journal, sent, key
        self._seen: list[Any] = []
        self.reply: Reply | None = None

    def add(self, chunk: object) -> None:
        self._seen.append(plain(chunk, f"chunk {len(self._seen)}"))

    def finish(self, error: BaseException | None) -> Reply:
        self.reply = self.so_far(error)
        return self.reply

    def so_far(self, error: BaseException | None = None) -> Reply:
        """Logs what has arrived. If more follows, the longer reply takes this one's place."""
        if self.reply is not None:
            return self.reply
        outcome = gather(self._sent.request.format, self._seen)
        if error is not None:
            outcome = replace(outcome, error=error)
        return record(self._journal, self._sent, outcome, key=self._key)


class Stream(Generic[Chunk]):
    """Yields a provider's chunks unchanged and logs the reply. `chat.stream` returns it.

    The reply is logged when the chunks end, even if they end with an error. If your loop may stop
    early, use the stream in a `with` block or call `close`.
    """

    def __init__(
        self, journal: Journal, request: EventRef, chunks: Iterable[Chunk], key: str | None
    ) -> None:
        self._tape = Tape(journal, identify(journal, request), key)
        self._source = chunks
        # Both can be iterated over, which would give their fields as chunks.
        if isinstance(chunks, Mapping) or hasattr(type(chunks), "model_fields"):
            raise InvalidInput(
                "this is a whole response, not a stream; pass it to chat.record, "
                "or ask the provider for a stream"
            )
        try:
            self._chunks = iter(chunks)
        except TypeError:
            raise InvalidInput(f"a {type(chunks).__name__} is not a stream of chunks") from None

    def __iter__(self) -> Iterator[Chunk]:
        # A generator, so that leaving a `for` loop early logs what had arrived.
        try:
            while True:
                try:
                    chunk = next(self)
                except StopIteration:
                    return
                yield chunk
        finally:
            self.close()

    def __next__(self) -> Chunk:
        if self._tape.reply is not None:
            raise StopIteration
        try:
            chunk = next(self._chunks)
            self._tape.add(chunk)
        except BaseException as error:
            self._finish(None if isinstance(error, StopIteration) else error)
            raise
        return chunk

    @property
    def reply(self) -> Reply:
        """The logged reply. If the stream has not ended, this first reads the rest of it."""
        for _ in self:
            pass
        assert self._tape.reply is not None
        return self._tape.reply

    def close(self) -> None:
        """Closes the provider's stream. A reply that is unfinished is logged as interrupted."""
        self._finish(None)

    def _finish(self, error: BaseException | None) -> None:
        try:
            self._tape.finish(error)
        finally:
            if close := getattr(self._source, "close", None):
                close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
