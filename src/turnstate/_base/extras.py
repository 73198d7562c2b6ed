"""Saying which extra to install."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InvalidInput


class MissingExtra(InvalidInput, ImportError):
    pass


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"the package {error.name!r} is missing: install turnstate's extra {name!r}"
        ) from error
