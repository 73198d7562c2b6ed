"""A store of sessions, and how to open one."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from weakref import WeakValueDictionary

from .._base.errors import InvalidInput
from .._events.fingerprints import subject_session
from .._settings.recipe import Recipe, require_number
from .._stores.log import Log
from .._stores.opening import Where, open_database
from .._stores.vault import Vault
from .admin.erasing import Eraser, Erasure, run_erasure
from .admin.exporting import export_subject
from .admin.verify import Problem, verify
from .chat import Chat
from .configuring import configure
from .inputs import EventRef, Time, moment, name_of, number_of
from .journal import Journal
from .memory.facts import FactList

_WARM_SESSIONS = 1024


@dataclass(frozen=True, kw_only=True)
class SessionInfo:
    id: str
    subject: str | None
    events: int
    created: datetime
    updated: datetime


class Store:
    """Many sessions in one database. Threads may share it; each process opens its own."""

    def __init__(self, log: Log, clock: Callable[[], float], vault: Vault | None) -> None:
        self._log = log
        self._vault = vault
        self._clock = clock
        self._lock = threading.Lock()
        self._journals: WeakValueDictionary[str, Journal] = WeakValueDictionary()
        # Keeps recent sessions folded for handlers that hold no `Chat` between messages.
        self._warm: OrderedDict[str, Journal] = OrderedDict()

    def session(self, id: str, recipe: Recipe | None = None, *, subject: str | None = None) -> Chat:
        """Opens a session, which exists from its first write.

        Without a recipe or a subject, it keeps those that it had.
        """
        if not isinstance(recipe, Recipe | None):
            raise InvalidInput(f"recipe must be a turnstate.Recipe, not {type(recipe).__name__}")
        journal = self._journal(name_of("the session id", id))
        configure(journal, recipe, None if subject is None else name_of("subject", subject))
        return Chat(journal, self._journal)

    def _journal(self, name: str) -> Journal:
        with self._lock:
            journal = self._journals.get(name) or Journal(self._log, name, self._clock, self._vault)
            self._journals[name] = self._warm[name] = journal
            self._warm.move_to_end(name)
            if len(self._warm) > _WARM_SESSIONS:
                self._warm.popitem(last=False)
            return journal

    def sessions(self, *, subject: str | None = None) -> list[SessionInfo]:
        """Every session, or every one about a subject, oldest first."""
        rows = self._log.sessions(None if subject is None else name_of("subject", subject))
        return [
            SessionInfo(id=name, subject=about, events=n, created=_when(a), updated=_when(b))
            for name, about, n, a, b in rows
        ]

    def facts(self, subject: str) -> FactList:
        """What is known about a subject from all its sessions, to list, correct and remove."""
        own = self._journal(subject_session(name_of("subject", subject)))
        return FactList(own, subject, self._journal)

    def erase(
        self, *, subject: str | None = None, session: str | None = None, dry_run: bool = False
    ) -> Erasure:
        """Removes a subject's sessions, or one session, with their forks, down to the bytes."""
        if (subject is None) == (session is None):
            raise InvalidInput("erase takes either subject= or session=")
        name = name_of("the subject or session", session if subject is None else subject)
        return self._erasing(dry_run, lambda e: e.subject(name) if subject else e.session(name))

    def redact(self, session: str, event: EventRef, *, dry_run: bool = False) -> Erasure:
        """Removes one event, and all that may repeat it, from a session and its forks."""
        name, seq = name_of("the session id", session), number_of(event)
        return self._erasing(dry_run, lambda eraser: eraser.event(name, seq))

    def expire(self, *, dry_run: bool = False) -> Erasure:
        """Removes what has outlived its recipe's retention. Run it regularly."""
        return self._erasing(dry_run, Eraser.expired, always=False)

    def _erasing(
        self, dry_run: bool, act: Callable[[Eraser], None], *, always: bool = True
    ) -> Erasure:
        done = run_erasure(Eraser(self._log, self._clock, self._vault), act, dry_run)
        # Even with nothing left to erase, so that one that was interrupted can be finished.
        if not dry_run and (always or done.events):
            with self._lock:
                for journal in list(self._journals.values()):
                    journal.forget()
            self._log.database.purge()
        return done

    def export(self, subject: str) -> dict[str, Any]:
        """All that is held on a subject, as JSON data; with the vault's values, given its key."""
        return export_subject(self._log, self._clock, self._vault, name_of("subject", subject))

    def verify(self) -> list[Problem]:
        """Reads every event and replays every request. A sound store gives an empty list."""
        return verify(self._log, self._clock)

    def _atomic(self) -> AbstractContextManager[None]:
        """Makes all the writes of this thread inside it one transaction."""
        return self._log.database.writing(None)

    def close(self) -> None:
        """So does leaving a `with` block."""
        self._log.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _when(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds / 1e6, UTC)


def open(
    where: Where,
    *,
    schema: str | None = None,
    create: bool = True,
    timeout: float = 30,
    clock: Callable[[], Time] | None = None,
    vault_key: str | bytes | None = None,
) -> Store:
    """Opens the store in a SQLite file, in ":memory:", or in Postgres.

    Postgres takes a URL, or the application's psycopg pool or connection, and a `schema`.
    `timeout` is how many seconds a write waits for other writers. `clock` stands in for the
    time of day, in tests. With a `vault_key`, masked values are kept, encrypted, for `unmask`.
    """
    require_number("timeout", timeout, least=0)
    now = time.time if clock is None else lambda: moment(clock())
    log = Log(open_database(where, schema, create=create, timeout=timeout))
    try:
        return Store(log, now, None if vault_key is None else Vault(log, vault_key))
    except BaseException:
        log.database.close()
        raise
