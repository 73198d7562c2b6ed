"""Running steps that need a model.

The steps are a generator that yields requests and is sent what came of them, so the same code
serves any way of calling a model. No lock is held while a model works.
"""

import inspect
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from .._base.errors import InvalidInput
from .requests.request import Request

T = TypeVar("T")
Steps = Generator[Request, Any, T]
"""Yields requests, and is sent the response to each, or `Raised`."""


class Raised:
    """What the caller's function raised, on its way back into the steps."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def require_function(call: object) -> None:
    if not callable(call):
        raise InvalidInput("call must be a function that sends a request and returns the response")


def advance(steps: Steps[T], answer: Any) -> Request | tuple[T]:
    """The next request; or at the end, the result."""
    try:
        return steps.send(answer)
    except StopIteration as stop:
        return (stop.value,)


def drive(steps: Steps[T], call: Callable[[Request], Any]) -> T:
    require_function(call)
    answer: Any = None
    while isinstance(request := advance(steps, answer), Request):
        try:
            answer = call(request)
        except Exception as error:
            answer = Raised(error)
        if inspect.iscoroutine(answer):
            answer.close()
            raise InvalidInput(
                "call is an async function, which Chat cannot await; use turnstate.aopen"
            )
    return request[0]
