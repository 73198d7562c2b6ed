"""Opening a session: logging its recipe and subject when they change."""

from functools import partial

from .._base.errors import Conflict
from .._events.fingerprints import salt_text
from .._events.kinds import Configured, Record
from .._settings.recipe import Recipe, needs, recipe_data
from .._state.lifetime import configured
from .._state.state import State
from .journal import Batch, Journal
from .known_values import share, sharing, with_known
from .subjects import list_older_shares


def configure(
    journal: Journal, recipe: Recipe | None, subject: str | None, known: object = None
) -> None:
    if recipe is None and subject is None and known is None:
        return
    given = []
    if known is not None:
        from .._privacy.known import checked  # Slow to import, and only a mask needs it.

        given = checked(known)
    change = partial(_change, journal, recipe, subject, given)

    def build(batch: Batch) -> list[Record]:
        return [batch.add(new)] if (new := change(batch.state)) else []

    # Looking first spares a stateless handler the write lock.
    if new := change(before := journal.refresh().state):
        journal.opened = None
        with sharing(journal, before, new):
            journal.write(build)
            share(journal, before, configured(journal.refresh().state))
        if subject:
            list_older_shares(journal, subject)
    journal.code = recipe or journal.code
    settings = configured(journal.refresh().state)
    journal.opened = (
        settings if settings.recipe != recipe_data(Recipe()) or settings.subject else None
    )


def _change(
    journal: Journal,
    recipe: Recipe | None,
    subject: str | None,
    known: list[tuple[str, str]],
    state: State,
) -> Configured | None:
    log, name = journal.log, journal.name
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
    new = with_known(journal, state, new, known)
    return None if new == old else new
