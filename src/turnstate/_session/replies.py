"""Logging what came of a request: a response, a stream or an error."""

from collections.abc import Iterable, Iterator
from types import TracebackType
from typing import Any, Generic, Self, TypeVar

from msgspec.structs import replace

from .._events.data import plain
from .._events.errors import Conflict, InvalidInput, NotFound
from .._events.kinds import AssistantSaid, Failed, Record, Requested
from .._formats.parts import Outcome
from .._formats.replies import describe, gather, overflow
from .._workset.messages import reply_to
from .events import Reply
from .inputs import EventRef, Time, number_of
from .journal import Batch, Journal
from .requests import Request

Chunk = TypeVar("Chunk")


def identify(journal: Journal, request: EventRef) -> tuple[int, str]:
    """The number and the format of a request of this session."""
    if isinstance(request, Request):
        if not request.id:
            raise InvalidInput("a preview is not in the log; send chat.request(...) instead")
        if request._journal.name != journal.name:
            owner = request._journal.name
            raise InvalidInput(f"request {request.id} is from session {owner!r}, not this one")
        return request.id, request.format
    record = journal.fetch(number_of(request))
    if not isinstance(record.payload, Requested):
        raise NotFound(f"event {record.seq} is of kind {record.payload.kind!r}, not a request")
    return record.seq, record.payload.format


def failure(request: int, error: Any) -> Failed:
    too_long = overflow(error)
    return Failed(
        request=request,
        error=describe(error),
        overflow=too_long is not None,
        counted=too_long.counted if too_long else None,
        limit=too_long.limit if too_long else None,
    )


def record(
    journal: Journal,
    request: int,
    outcome: Outcome,
    *,
    withheld: str | None = None,
    key: str | None = None,
    time: Time | None = None,
) -> Reply:
    message = outcome.message

    def build(batch: Batch) -> list[Record]:
        state, hidden = batch.state, withheld
        if request > state.seq:
            raise NotFound(f"session {journal.name!r} has no request {request}")
        latest = state.asked is not None and state.asked.seq == request
        if not latest and journal.standing(batch.start.head).is_rewound(request):
            hidden = hidden or "its request was rewound"
        earlier = None if hidden else reply_to(state, request)
        if earlier and earlier.original.items == message.items and not earlier.interrupted:
            return [journal.fetch(earlier.seq)]
        if earlier and not earlier.interrupted:
            raise Conflict(
                f"request {request} already has a reply, event {earlier.seq}; "
                f"to regenerate it, call rewind(before={earlier.seq}) first"
            )
        said = AssistantSaid(
            format=message.format,
            items=message.items,
            request=request,
            usage=outcome.usage,
            finish=outcome.finish,
            interrupted=outcome.interrupted or outcome.error is not None,
            withheld=hidden,
        )
        reply = batch.add(said)
        if outcome.error is not None:
            batch.add(failure(request, outcome.error))
        return [reply]

    intent = ("reply", request, message.items, withheld)
    return Reply(journal.write(build, key=key, intent=intent, time=time)[0])


class Stream(Generic[Chunk]):
    """Passes a provider's chunks on, and logs the reply when they end, however they end.

    Use it in a `with` block, or call `close`, if the loop over it may stop early.
    """

    def __init__(
        self, journal: Journal, request: EventRef, chunks: Iterable[Chunk], key: str | None
    ) -> None:
        self._journal = journal
        self._request, self._format = identify(journal, request)
        self._key = key
        self._source = chunks
        try:
            self._chunks = iter(chunks)
        except TypeError:
            raise InvalidInput(f"a {type(chunks).__name__} is not a stream of chunks") from None
        self._seen: list[Any] = []
        self._reply: Reply | None = None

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
        if self._reply is not None:
            raise StopIteration
        try:
            chunk = next(self._chunks)
            self._seen.append(plain(chunk, f"chunk {len(self._seen)}"))
        except BaseException as error:
            self._finish(None if isinstance(error, StopIteration) else error)
            raise
        return chunk

    @property
    def reply(self) -> Reply:
        """The logged reply. Chunks that nobody has read yet are read first."""
        for _ in self:
            pass
        assert self._reply is not None
        return self._reply

    def close(self) -> None:
        """Stops here. A reply that had not finished is logged as interrupted."""
        self._finish(None)

    def _finish(self, error: BaseException | None) -> None:
        if self._reply is not None:
            return
        try:
            outcome = gather(self._format, self._seen)
            if error is not None:
                outcome = replace(outcome, error=error)
            self._reply = record(self._journal, self._request, outcome, key=self._key)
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
