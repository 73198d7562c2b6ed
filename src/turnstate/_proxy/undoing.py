"""Finding out what would be sent, by logging it and taking that back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._stores.log import Log


class _Undo(Exception):
    pass


@contextmanager
def undone(log: Log, lock: str) -> Iterator[None]:
    """A transaction that is always rolled back."""
    with suppress(_Undo), log.database.writing(lock):
        yield
        raise _Undo
