"""Sending a call on, and passing the answer back as it comes."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from string import punctuation
from typing import Any
from urllib.parse import quote

import httpx2

from .._base.data import dumps, loads
from .._session.aio.threads import off_loop
from . import gemini
from .downstream import Downstream
from .events import ArrayReader, EventReader, Reader, Writer
from .keys import without_keys
from .turn import Turn
from .upstream import Headers, passed_on

_LOG = logging.getLogger("turnstate")
_SERVERS_OWN = ("date", "server")
_IN_HEADER = punctuation.replace("%", "")
_LONGEST_ERROR = 20_000
"""How many bytes are logged of an error that is not JSON, such as a gateway's page."""

Post = Callable[[bytes | None], Awaitable[httpx2.Response]]
"""Sends a body upstream. None stands for the caller's own bytes."""


async def pass_through(response: httpx2.Response, caller: Downstream, more: Headers) -> None:
    async with aclosing(response):
        headers = passed_on(response.headers.raw, *_SERVERS_OWN)
        await caller.start(response.status_code, headers + more)
        async for chunk in response.aiter_raw():
            await caller.write(chunk)
    await caller.write(b"", last=True)


@contextmanager
def _logging() -> Iterator[None]:
    """A reply that cannot be logged still reaches the caller."""
    try:
        yield
    except Exception as error:
        # The error's own words could quote the conversation.
        _LOG.warning("a reply was passed on but not logged: %s", type(error).__name__)


class Relay:
    """The reply is logged before the caller has its end, so that its next call finds it there."""

    def __init__(self, turn: Turn, caller: Downstream, post: Post) -> None:
        self._turn, self._caller, self._post = turn, caller, post
        self._logged = False
        self._writer: Writer | None = None
        """Set once a stream has begun whose events the turn rewrites."""

    async def run(self, body: bytes | None) -> None:
        while (rest := await self._round(body)) is None:
            body, self._logged = self._turn.body(), False
        await self._caller.write(rest, last=True)

    async def _round(self, body: bytes | None) -> bytes | None:
        """Returns the end of the caller's answer, or None if the model is to be asked again."""
        try:
            async with aclosing(await self._post(body)) as response:
                if reader := self._reader(response):
                    return await self._stream(response, reader)
                return await self._whole(response)
        except httpx2.RequestError as error:
            if not self._caller.started:
                await self._log(self._turn.fail, f"no answer came: {type(error).__name__}")
            raise
        finally:
            await self._log(self._turn.stop)

    async def _goes_on(self) -> bool:
        with _logging():
            return self._turn.rewrites and await off_loop(self._turn.go_on)
        return False

    def _reader(self, response: httpx2.Response) -> Reader | None:
        kind = response.headers.get("content-type", "").lower()
        if not response.is_success:
            return None
        if "text/event-stream" in kind:
            return EventReader()
        if self._caller.path.endswith(gemini.STREAMED):
            return ArrayReader()
        asked = "text/event-stream" in self._caller.headers.get("accept", "")
        return EventReader() if asked and "json" not in kind else None

    async def _whole(self, response: httpx2.Response) -> bytes | None:
        data = await response.aread()
        await self._log(self._settle, response.status_code, data)
        if self._writer:  # A later round was refused, and the caller has its status already.
            return self._writer.refusal(response.status_code, data)
        if self._turn.rewrites and self._turn.taken:
            if await self._goes_on():
                return None
            data = dumps(self._turn.response())
        await self._start(response)
        return data

    def _settle(self, status: int, data: bytes) -> None:
        try:
            answer = loads(data)
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            text = self._without_keys(data[:_LONGEST_ERROR].decode(errors="replace"))
            self._turn.fail(f"status {status}: {text}")
        elif status >= 300 or answer.get("error"):
            self._turn.fail(self._without_keys(answer))
        else:
            self._turn.take(answer)

    async def _stream(self, response: httpx2.Response, reader: Reader) -> bytes | None:
        """Returns the stream's end, which is held back until the reply is logged."""
        if not self._writer:
            await self._start(response)
            self._writer = Writer(reader) if self._turn.rewrites else None
        held, writer = b"", self._writer
        try:
            async for chunk in response.aiter_bytes():
                for event in reader.feed(chunk):
                    failed = event.get("error") or event.get("type") in ("error", "response.failed")
                    with _logging():
                        shown = self._turn.add(self._without_keys(event) if failed else event)
                        held += writer.write(shown) if writer else b""
                held += b"" if writer else chunk
                if reader.ended:
                    await self._log(self._turn.stop)
                if reader.ended or not reader.ending:
                    await self._caller.write(held)
                    held = b""
        except httpx2.RequestError:
            await self._log(self._turn.stop)
            await self._caller.write(held)
            raise
        if not writer:
            return held
        await self._log(self._turn.stop)
        if await self._goes_on():
            await self._caller.write(held)
            return None
        last = self._turn.last_frame if reader.ended else b""
        return held + writer.write(self._turn.end()) + writer.end(last)

    async def _start(self, response: httpx2.Response) -> None:
        headers = passed_on(
            response.headers.raw, "content-encoding", "content-length", *_SERVERS_OWN
        )
        for name, value in self._turn.headers().items():
            safe = quote(value, _IN_HEADER, errors="replace")
            headers.append((name.encode(), safe.encode()))
        await self._caller.start(response.status_code, headers)

    async def _log(self, write: Callable[..., object], *args: Any) -> None:
        """Only the first outcome is logged."""
        if not self._logged:
            self._logged = True
            with _logging():
                await off_loop(write, *args)

    def _without_keys(self, value: Any) -> Any:
        return without_keys(value, self._caller.headers, self._caller.query)
