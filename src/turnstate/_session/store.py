"""A store of sessions, and how to open one."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from .._base.errors import InvalidInput
from .._events.fingerprints import subject_session
from .._settings.recipe import Recipe, require_number
from .._stores.listing import Conversation, conversations, description_in
from .._stores.log import Damaged, Log
from .._stores.opening import Where, open_database
from .._stores.purging import Purges
from .._stores.vault import Vault
from .._tokens.meter import Meter
from .admin.erasing import Eraser, Erasure, run_erasure
from .admin.exporting import export_subject
from .admin.verify import Problem, unfinished_purge, verify
from .chat import Chat
from .configuring import configure
from .inputs import EventRef, Time, moment, name_of, number_of, text_of
from .journal import Journal
from .memory.facts import FactList
from .memory.search import Hit, find_across
from .warm import WarmSessions

_CURSOR = re.compile(r"@(-?[0-9]{1,18}):([0-9]{1,18})")


@dataclass(frozen=True, kw_only=True)
class SessionInfo:
    """Describes one session in the list that `store.sessions` returns."""

    id: str
    """The id to pass to `store.session`."""
    subject: str | None
    """The id of the person whom the session is about, if one was given."""
    events: int
    """How many events its log has."""
    created: datetime
    """When it was first written to, in UTC."""
    updated: datetime
    """When a message was last added to it, in UTC, or when it was created if it has none."""
    title: str | None = None
    """The title that `chat.describe` gave it, if any."""
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    """The metadata that `chat.describe` gave it."""
    cursor: str = field(default="", compare=False, repr=False)
    """Pass this to `store.sessions` as `after` to list the sessions that follow this one."""


class Store:
    """A database of sessions, each of which is one conversation. `turnstate.open` returns it.

    Threads may share a store, and several processes may open the same database. Use it in a `with`
    block, or call `close` when you have finished.
    """

    def __init__(
        self, log: Log, clock: Callable[[], float], vault: Vault | None, cache_bytes: int
    ) -> None:
        self._log = log
        self._vault = vault
        self._clock = clock
        self._warm = WarmSessions(cache_bytes)
        self._purges = Purges(log.database)
        self._purges.pay_if_free()

    def session(
        self,
        id: str,
        recipe: Recipe | None = None,
        *,
        subject: str | None = None,
        known: Mapping[str, str | list[str] | None] | None = None,
    ) -> Chat:
        """Returns the `Chat` for the session with this id, whether it is new or already exists.

        `recipe` holds the session's settings. `subject` is your id for the person whom it is about,
        which lets you share facts among their sessions, and export or erase their data. If you
        leave either out, the session keeps what it had. A new session is stored at its first write.

        `known` gives values to mask that no detector could guess, such as `{"name": "Ada King"}`.
        They are added to any given before, and are masked in all of the subject's sessions that
        have a mask, by every process. Only hashes of them are stored.

        Raises `Conflict` if the session already has a different subject.
        """
        if not isinstance(recipe, Recipe | None):
            raise InvalidInput(f"recipe must be a turnstate.Recipe, not {type(recipe).__name__}")
        journal = self._journal(name_of("the session id", id))
        configure(journal, recipe, None if subject is None else name_of("subject", subject), known)
        return Chat(journal, self._journal)

    def _journal(self, name: str) -> Journal:
        return self._warm.journal(name, lambda: Journal(self._log, name, self._clock, self._vault))

    def sessions(
        self,
        *,
        subject: str | None = None,
        latest_first: bool = False,
        limit: int | None = None,
        after: str | None = None,
    ) -> list[SessionInfo]:
        """Lists the sessions, oldest first. With `subject`, it lists only that person's.

        With `latest_first=True`, they are in the order of their last messages, the latest first.

        `limit` is the most to return. For the next page, pass the last one's `cursor` as `after`.
        Writing to sessions or erasing them between pages does not repeat or skip any other.
        """
        if limit is not None and (type(limit) is not int or not 0 < limit < 2**31):
            raise InvalidInput(f"limit must be a positive 32-bit integer, not {limit!r:.60}")
        if not isinstance(latest_first, bool):
            raise InvalidInput(f"latest_first must be True or False, not {latest_first!r:.60}")
        cursor = _CURSOR.fullmatch(after) if isinstance(after, str) else None
        if after is not None and not cursor:
            raise InvalidInput(f"after must be the cursor of a listed session, not {after!r:.60}")
        about = None if subject is None else name_of("subject", subject)
        start = (int(cursor[1]), int(cursor[2])) if cursor else None
        rows = conversations(self._log, about, limit=limit, latest_first=latest_first, after=start)
        return [self._info(row) for row in rows]

    def _info(self, row: Conversation) -> SessionInfo:
        try:
            seq = row.described
            described = description_in(self._log.pick(row.id, [seq])[seq] if seq else None)
        except Damaged:  # One session must not hide the rest. `verify` reports the damage.
            described = description_in(None)
        return SessionInfo(
            id=row.name,
            subject=row.subject,
            events=row.events,
            created=_when(row.created),
            updated=_when(row.updated),
            title=described.title,
            metadata=described.metadata,
            cursor=f"@{row.updated}:{row.id}",
        )

    def facts(self, subject: str) -> FactList:
        """Returns the facts that a person's sessions share, as a list that can also edit them."""
        own = self._journal(subject_session(name_of("subject", subject)))
        return FactList(own, subject, self._journal)

    def search(self, query: str, *, subject: str, tokens: int = 1_000) -> list[Hit]:
        """Searches all of a person's sessions by words, and returns the best matches.

        `query` is plain text, and `tokens` limits the total size of the results. They come oldest
        session first, and `hit.session` says which session each is from.
        """
        require_number("tokens", tokens, least=1, whole=True)
        query, subject = text_of("the query", query), name_of("subject", subject)
        # No session has an empty id, so every one of them is another conversation.
        outside, count = Journal(self._log, "", self._clock), Meter(None, "", "").text
        return find_across(outside, subject, query, tokens=tokens, count=count, embed=None)[0]

    def erase(
        self, *, subject: str | None = None, session: str | None = None, dry_run: bool = False
    ) -> Erasure:
        """Permanently deletes one session, or all of a person's sessions, along with their forks.

        Pass either `subject` or `session`. With `dry_run=True` nothing changes, and the result says
        what would be deleted. It is not an error if nothing matches.

        On SQLite this rewrites the whole file, so that the bytes are gone. Postgres may keep old
        bytes on disk until it reuses the space.
        """
        if (subject is None) == (session is None):
            raise InvalidInput("erase takes either subject= or session=")
        name = name_of("the subject or session", session if subject is None else subject)
        return self._erasing(dry_run, lambda e: e.subject(name) if subject else e.session(name))

    def redact(self, session: str, event: EventRef, *, dry_run: bool = False) -> Erasure:
        """Permanently deletes the content of one event from a session and its forks.

        What was derived from it goes too: its corrections, the stored requests that included it,
        and the summaries, facts and state that a model wrote later. Other messages that repeat it,
        such as the assistant's reply, stay until you redact them too. With `dry_run=True` nothing
        changes.

        Raises `InvalidInput` for a bookkeeping event, such as a change of recipe.
        """
        name, seq = name_of("the session id", session), number_of(event)
        return self._erasing(dry_run, lambda eraser: eraser.event(name, seq))

    def expire(self, *, dry_run: bool = False) -> Erasure:
        """Permanently deletes the data that is older than its session's `Retention` allows.

        Nothing calls this for you, so run it regularly. With `dry_run=True` nothing changes, and
        the result says what would be deleted. If a session cannot be read, all the others are
        still expired, and then a `StoreError` names it.
        """
        return self._erasing(dry_run, Eraser.expired, always=False)

    def _erasing(
        self, dry_run: bool, act: Callable[[Eraser], None], *, always: bool = True
    ) -> Erasure:
        eraser = Eraser(self._log, self._clock, self._vault)
        with self._purges.erasing() as owe:
            # `always` is for one that was interrupted in a release that kept no record of that.
            done = run_erasure(eraser, act, dry_run, owe, always=always)
            if not dry_run:
                if always or done.events:
                    self._warm.forget()
                self._purges.pay()
        eraser.require_all_read()
        return done

    def export(self, subject: str) -> dict[str, Any]:
        """Returns a person's facts and all the events of their sessions, as JSON-compatible data.

        It includes the real values behind masked data if the store was opened with its `vault_key`.
        """
        return export_subject(self._log, self._clock, self._vault, name_of("subject", subject))

    def verify(self) -> list[Problem]:
        """Checks the store for damage, by reading every event and replaying every request.

        Returns the problems found, or an empty list if there are none. It is also a problem if
        the clean-up after an erasure has not finished, so that erased data may still be on disk.
        """
        return verify(self._log, self._clock) + unfinished_purge(self._purges)

    def _atomic(self) -> AbstractContextManager[None]:
        """Makes all the writes of this thread inside it one transaction."""
        return self._log.database.writing(None)

    def close(self) -> None:
        """Closes the store. Leaving a `with` block calls this for you.

        A Postgres pool or connection that you passed to `turnstate.open` stays open.
        """
        try:
            self._purges.pay_if_free()
        finally:
            self._log.database.close()
            self._warm.forget()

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
    cache_bytes: int = 128 * 2**20,
) -> Store:
    """Opens a database of conversations and returns it as a `Store`.

    `where` is the path of a SQLite file, ":memory:", a Postgres URL, or your own psycopg pool or
    connection. `schema` names the Postgres schema, which is "turnstate" by default. A store that
    does not exist is created, unless you pass `create=False`.

    `timeout` is how many seconds a write waits for other writers. `clock` is a function that
    returns the current time, for tests. `vault_key` is a secret of at least 16 characters: with it,
    masked values are stored encrypted, so that `chat.unmask` can restore them.

    `cache_bytes` is about how much memory the store may use to keep recently used sessions ready.
    Others are read from the database again when they are needed, so it affects only speed.

    Raises `StoreError` if the database cannot be opened or is not a turnstate store, and `WrongKey`
    if `vault_key` is not the key that the store was first given.
    """
    require_number("timeout", timeout, least=0)
    require_number("cache_bytes", cache_bytes, least=0, whole=True)
    now = time.time if clock is None else lambda: moment(clock())
    log = Log(open_database(where, schema, create=create, timeout=timeout))
    try:
        return Store(log, now, None if vault_key is None else Vault(log, vault_key), cache_bytes)
    except BaseException:
        log.database.close()
        raise
