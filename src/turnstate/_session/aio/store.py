"""`Store` and `open`, for asyncio."""

from collections.abc import Callable, Coroutine
from typing import Any, Self

from ..store import Store, open
from .chat import AsyncChat
from .parts import AsyncFactList
from .threads import P, Twin, awaited, off_loop, wrapped


class AsyncStore(Twin[Store]):
    session = wrapped(Store.session, AsyncChat)
    sessions = awaited(Store.sessions)
    facts = wrapped(Store.facts, AsyncFactList)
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
        """Takes what `turnstate.open` does, and gives a store whose calls are awaited."""
        return AsyncStore(await off_loop(function, *args, **kwargs))

    return aopen


aopen = _opener(open)
