"""Keeping recently used sessions in memory, for handlers that hold no `Chat` between messages."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from weakref import WeakValueDictionary, ref

from .journal import Journal

_MOST_SESSIONS = 1024
_MOST_UNWEIGHED = 16
"""Uses of one session in a row. It is also weighed as soon as another is used."""
_lock = threading.RLock()


class WarmSessions:
    """The journals of a store. There is one for each session, for as long as anything holds it.

    Those that were used last are held here, up to `limit` bytes. The latest one that takes more
    than half of that is not counted, or it and the others would push each other out on every turn.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        weak = ref(self)  # With no cycle, a store that is dropped frees its memory at once.

        def changed(journal: Journal) -> None:
            if warm := weak():
                warm._used(journal)

        self._changed = changed
        self._alive: WeakValueDictionary[str, Journal] = WeakValueDictionary()
        self._kept: OrderedDict[str, tuple[Journal, int]] = OrderedDict()
        self._bytes = 0
        self._large = ""
        self._current: Journal | None = None
        self._unweighed = 0
        self._emptied: OrderedDict[str, Journal] = OrderedDict()
        """For sessions that made room: their recipes' functions, which no log could give back."""

    def journal(self, name: str, new: Callable[[], Journal]) -> Journal:
        with _lock:
            journal = self._alive.get(name) or self._emptied.get(name) or new()
            self._alive[name], journal.changed = journal, self._changed
            self._used(journal)
            return journal

    def forget(self) -> None:
        """Makes every session read its log again."""
        with _lock:
            journals = list(self._alive.values())
        for journal in journals:
            journal.forget()
        with _lock:
            self._kept = OrderedDict((n, (j, j.weight.total)) for n, (j, _) in self._kept.items())
            self._bytes = sum(size for _, size in self._kept.values())

    def _used(self, journal: Journal) -> None:
        with _lock:
            self._unweighed += 1
            if journal is not self._current or self._unweighed > _MOST_UNWEIGHED:
                if self._current and self._current is not journal:
                    self._keep(self._current)
                self._current, self._unweighed = journal, 0
                self._keep(journal)

    def _keep(self, journal: Journal) -> None:
        journal.weigh()
        name, size = journal.name, journal.weight.total
        self._emptied.pop(name, None)
        self._bytes += size - self._size(name)
        self._kept[name] = journal, size
        self._kept.move_to_end(name)
        if 2 * size > self._limit and name != self._large:
            if self._size(self._large) > self._limit:
                self._drop(self._large)
            self._large = name
        while len(self._kept) > _MOST_SESSIONS or self._counted() > self._limit:
            self._drop(next(iter(self._kept)))

    def _size(self, name: str) -> int:
        return self._kept[name][1] if name in self._kept else 0

    def _counted(self) -> int:
        large = self._size(self._large)
        return self._bytes - (large if 2 * large > self._limit else 0)

    def _drop(self, name: str) -> None:
        journal, size = self._kept.pop(name)
        self._bytes -= size
        self._emptied[name] = Journal(journal.log, name, journal.clock, journal.vault)
        self._emptied[name].inherit(journal)
        if len(self._emptied) > _MOST_SESSIONS:
            self._emptied.popitem(last=False)


def _new_lock() -> None:
    """A thread that held the lock at a fork is not there to release it in the child."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_lock)
