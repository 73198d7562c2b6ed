"""Sending a call on, and passing the answer back as it comes."""

import httpx2
from starlette.types import Send

from .._base.data import loads
from .._session.aio.threads import off_loop
from .events import EventReader
from .turn import Turn
from .upstream import Headers, passed_on


async def pass_through(response: httpx2.Response, send: Send, more: Headers) -> None:
    headers = [*passed_on(response.headers.raw), *more]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    async for chunk in response.aiter_raw():
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body"})


async def relay(turn: Turn, response: httpx2.Response, send: Send) -> None:
    """The reply is logged before the caller has its end, so that its next call finds it there."""
    own = [(name.encode(), value.encode()) for name, value in turn.headers().items()]
    headers = [*passed_on(response.headers.raw, "content-encoding"), *own]
    start = {"type": "http.response.start", "status": response.status_code, "headers": headers}
    if "text/event-stream" not in response.headers.get("content-type", ""):
        data = await response.aread()
        await off_loop(turn.take if response.is_success else turn.fail, loads(data))
        await send(start)
        await send({"type": "http.response.body", "body": data})
        return
    await send(start)
    reader = EventReader()
    try:
        async for chunk in response.aiter_bytes():
            for event in reader.feed(chunk):
                turn.add(event)
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
    finally:
        await off_loop(turn.stop)
    await send({"type": "http.response.body"})
