"""`Store` and `open`, for asyncio."""

from collections.abc import Callable, Coroutine
from typing import Any, Self

from ..store import Store, open
from .chat import AsyncChat
from .parts import AsyncFactList
from .threads import P, Twin, awaited, off_loop, wrapped


class AsyncStore(Twin[Store]):
    """The asyncio version of `Store`, which `turnstate.aopen` returns.

    It has the same methods, and you await them. Use it in an `async with` block, or await `close`
    when you have finished.
    """

    session = wrapped(Store.session, AsyncChat)
    sessions = awaited(Store.sessions)
    facts = wrapped(Store.facts, AsyncFactList)
    search = awaited(Store.search)
    erase = awaited(Store.erase)
    redact = awaited(Store.redact)
    expire = awaited(Store.expire)
    export = awaited(Store.export)
    verify = awaited(Store.verify)
    close = awaited(Store.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await off_loop(self._sync.close)


def _opener(function: Callable[P, Store]) -> Callable[P, Coroutine[Any, Any, AsyncStore]]:
    async def aopen(*args: P.args, **kwargs: P.kwargs) -> AsyncStore:
        """Opens a store for asyncio, with the arguments of `open`. Returns an `AsyncStore`."""
        return AsyncStore(await off_loop(function, *args, **kwargs))

    return aopen


aopen = _opener(open)
