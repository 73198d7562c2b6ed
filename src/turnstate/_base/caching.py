"""Remembering results without holding on to large texts, or to a lock."""

from collections.abc import Callable
from functools import cached_property, lru_cache, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


def short_cache(entries: int, *, longest: int) -> Callable[[F], F]:
    """Like `lru_cache`, but only for calls whose last argument is no longer than `longest`."""

    def decorate(function: F) -> F:
        cached = lru_cache(entries)(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return (cached if len(arguments[-1]) <= longest else function)(*arguments)

        return cast(F, call)

    return decorate


class read_once(cached_property[T]):
    """A `cached_property` for a value that may wait for a store or for the application.

    Python 3.11's holds one lock for all instances while it computes. A thread that has that lock
    and waits for the store would deadlock with one that has the store and wants the property.
    """

    if not TYPE_CHECKING:

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
