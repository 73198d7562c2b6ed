"""Remembering a function's results without holding on to large texts."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def short_cache(entries: int, *, longest: int) -> Callable[[F], F]:
    """Like `lru_cache`, but only for calls whose last argument is no longer than `longest`."""

    def decorate(function: F) -> F:
        cached = lru_cache(entries)(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return (cached if len(arguments[-1]) <= longest else function)(*arguments)

        return cast(F, call)

    return decorate
