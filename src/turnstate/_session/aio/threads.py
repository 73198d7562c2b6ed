"""Running synchronous calls without blocking the loop."""

import asyncio
import contextvars
import functools
import inspect
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from ..model_calls import Raised, Steps, advance, require_function
from ..requests.request import Request

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")
W = TypeVar("W")


async def off_loop(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """A cancellation waits for the call, so that a later write cannot overtake this one."""
    call = functools.partial(contextvars.copy_context().run, function, *args, **kwargs)
    future = asyncio.get_running_loop().run_in_executor(None, call)
    try:
        result: T = await asyncio.shield(future)
    except asyncio.CancelledError:
        future.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([future])
        raise
    return result


class Twin(Generic[S]):
    """The asynchronous face of a synchronous object."""

    def __init__(self, sync: S) -> None:
        self._sync = sync


def awaited(
    method: Callable[Concatenate[Any, P], T],
) -> Callable[Concatenate[Twin[Any], P], Coroutine[Any, Any, T]]:
    return wrapped(method, lambda result: result)


def wrapped(
    method: Callable[Concatenate[Any, P], T], wrap: Callable[[T], W]
) -> Callable[Concatenate[Twin[Any], P], Coroutine[Any, Any, W]]:
    """For a method whose result needs a twin of its own."""

    async def twin(self: Twin[Any], /, *args: P.args, **kwargs: P.kwargs) -> W:
        return wrap(await off_loop(method, self._sync, *args, **kwargs))

    functools.update_wrapper(twin, method)
    return twin


async def drive(steps: Steps[T], call: Callable[[Request], Any]) -> T:
    """`call` may be of either kind; a plain one runs in a thread."""
    require_function(call)
    answer: Any = None
    while isinstance(request := await off_loop(advance, steps, answer), Request):
        try:
            direct = inspect.iscoroutinefunction(call)
            answer = call(request) if direct else await asyncio.to_thread(call, request)
            if inspect.isawaitable(answer):
                answer = await answer
        except Exception as error:
            answer = Raised(error)
    return request[0]
