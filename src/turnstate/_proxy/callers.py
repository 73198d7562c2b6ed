"""Keeping callers with different credentials apart.

The first caller to use the name of a session or a subject keeps it. Any other gets that name with
a suffix of its own, so that it neither meets the first one's data nor is refused.
"""

import shlex
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qs

from .._base.errors import Conflict
from .._session.chat import Chat
from .._session.inputs import name_of
from .._session.internals import journal_of, log_of, session_journal
from .._session.journal import Journal
from .._session.store import Store
from .._session.sub_agents import attach
from .._settings.recipe import Recipe
from .._state.lifetime import configured
from .._stores.callers import owner_of_session, owner_of_subject, set_owner, subject_of
from .._stores.erasure import forks_of, origin_of, parent_of
from .incoming import Incoming
from .settings import Settings

_CREDENTIALS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")


class Caller:
    """Whoever sent a call, known by a keyed hash of their credentials."""

    def __init__(self, store: Store, settings: Settings, call: Incoming) -> None:
        self._store, self._settings, self.log = store, settings, log_of(store)
        keys = [call.headers.get(name) for name in _CREDENTIALS]
        # Gemini also takes its key in the address.
        keys += parse_qs(call.query).get("key", [])
        self.id = self.log.fingerprint(f"caller {None if settings.one_caller else keys!a}")
        self.subject = call.headers.get("x-turnstate-subject") or None

    def clue(self, *about: object) -> str:
        """A keyed hash that no other caller, or call about another subject, can arrive at."""
        return self.log.fingerprint(f"clue {(self.id, self.subject, *about)!a}")

    def journal(self, name: str) -> Journal:
        return session_journal(self._store, name)

    def session(self, name: str, parent: Chat | None = None) -> Chat:
        """This caller's session of that name, which is made if it is new."""
        log, asked = self.log, name_of("the session id", name)
        for name in self._spellings(asked):
            if owner_of_session(log, name) == self.id and self._is_set_up(name, parent):
                return self._store.session(name, self._recipe(name))
        with ExitStack() as locks:
            subject = None
            if self.subject and not parent:
                about = name_of("x-turnstate-subject", self.subject)
                locks.enter_context(log.database.writing(f"subject of a caller {about}"))
                subject = self._choose(about, partial(owner_of_subject, log))
            locks.enter_context(log.database.writing(asked))
            name = self._choose(asked, self._holder)
            if parent:
                attach(parent, name)
            chat = self._store.session(name, self._recipe(name), subject=subject)
            if not log.head(name).id:  # A default recipe writes nothing, and an owner needs a row.
                journal_of(chat).write(lambda batch: [batch.add(configured(batch.state))])
            set_owner(log, name, self.id)
            return chat

    def _is_set_up(self, name: str, parent: Chat | None) -> bool:
        if not (parent or self.subject):
            return True
        about = subject_of(self.log, name)
        if parent:
            same = about == subject_of(self.log, parent.id)
            return same and parent_of(self.log, name) == parent.id
        return about in self._spellings(self.subject or "")

    def _holder(self, name: str) -> str | None:
        """A session that was not made here, such as a fork, goes with its family and subject."""
        log, origin = self.log, origin_of(self.log, name)
        family = (owner_of_session(log, other) for other in (name, origin, *forks_of(log, origin)))
        about = subject_of(log, name)
        return next(filter(None, family), None) or (about and owner_of_subject(log, about))

    def _spellings(self, name: str) -> tuple[str, str]:
        return name, f"{name}~{self.id[:12]}"

    def _choose(self, name: str, owner: Callable[[str], str | None]) -> str:
        owners = {spelling: owner(spelling) for spelling in self._spellings(name)}
        for wanted in (self.id, None):
            for spelling, found in owners.items():
                if found == wanted:
                    return spelling
        raise Conflict(f"the name {name!r} is in use by callers with other credentials")

    def _recipe(self, name: str) -> Recipe:
        recipe, start = self._settings.recipe, self._settings.recall_command
        if start is None:
            return recipe
        # The model reads the command between backticks, with every double quote made a single one.
        if not name.isprintable() or {"`", '"'} & set(name):
            return replace(recipe, recall_command=None)
        quoted = "\\'".join(map(shlex.quote, name.split("'")))
        return replace(recipe, recall_command=f"{start} {'-- ' * name.startswith('-')}{quoted}")
