"""Opening a session: logging its recipe and subject when they change."""

from functools import partial

from .._base.errors import Conflict
from .._events.fingerprints import salt_text
from .._events.kinds import Configured, Record
from .._settings.recipe import Recipe, needs, recipe_data
from .._state.lifetime import configured
from .._state.state import State
from .._stores.log import Log
from .journal import Batch, Journal
from .subjects import list_older_shares


def configure(journal: Journal, recipe: Recipe | None, subject: str | None) -> None:
    if recipe is None and subject is None:
        return
    change = partial(_change, journal.log, journal.name, recipe, subject)

    def build(batch: Batch) -> list[Record]:
        return [batch.add(new)] if (new := change(batch.state)) else []

    # Looking first spares a stateless handler the write lock.
    if change(journal.refresh().state):
        journal.opened = None
        journal.write(build)
        if subject:
            list_older_shares(journal, subject)
    journal.code = recipe or journal.code
    settings = configured(journal.refresh().state)
    journal.opened = (
        settings if settings.recipe != recipe_data(Recipe()) or settings.subject else None
    )


def _change(
    log: Log, name: str, recipe: Recipe | None, subject: str | None, state: State
) -> Configured | None:
    if subject and state.subject not in (None, subject):
        raise Conflict(f"session {name!r} belongs to another subject, not {subject!r}")
    old, about, salt = configured(state), subject or state.subject, state.salt
    if salt is None and (recipe or state.recipe).mask:
        salt = log.fingerprint(salt_text(name, about))
    new = Configured(
        recipe=recipe_data(recipe) if recipe else old.recipe,
        subject=about,
        needs=needs(recipe) if recipe else old.needs,
        salt=salt,
    )
    return None if new == old else new
