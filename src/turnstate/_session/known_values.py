"""Keeping the values that the application has named the same in a subject's masked sessions.

Each session's log has its own copy of their hashes. So a write needs no other session, and whatever
erases a session erases them too. A session takes them over when it starts to mask for a subject,
and a new value is written to all the others at once.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from msgspec.structs import replace

from .._base.errors import InvalidInput
from .._events.kinds import Configured, KnownValue, Record
from .._state.lifetime import configured
from .._state.state import State
from .._stores.log import Damaged
from .journal import Batch, Journal

_MOST = 500


def with_known(
    journal: Journal, state: State, new: Configured, given: Sequence[tuple[str, str]]
) -> Configured:
    """The settings `new`, with the values that the session has, takes over and is given."""
    if given and "mask" not in new.recipe:
        raise InvalidInput("known values need a recipe that masks, such as Recipe(mask=True)")
    known = list(state.known)
    if _joins(state, new):
        known = _merged(known, next((own for _, own in _others(journal, new.subject)), []))
    if given:
        from .._privacy.known import hashed  # Slow to import, and only a mask needs it.

        known = _merged(known, [hashed(label, value, new.salt or "") for label, value in given])
        if len(known) > max(_MOST, len(state.known)):
            raise InvalidInput(f"a session or a subject can have at most {_MOST} known values")
    return replace(new, known=known)


def sharing(journal: Journal, state: State, new: Configured) -> AbstractContextManager[None]:
    """One transaction for the write of `new` and `share`, which no new session can slip past."""
    if _shares(state, new):
        return journal.log.database.writing(f"known values of {new.subject}")
    return nullcontext()


def share(journal: Journal, state: State, new: Configured) -> None:
    """Gives the values to the subject's other sessions. `state` is from before `new`."""

    def build(batch: Batch) -> list[Record]:
        own = configured(batch.state)
        return [batch.add(replace(own, known=_merged(own.known, new.known)))]

    if not new.known or not _shares(state, new):
        return
    for name, known in _others(journal, new.subject):
        if _merged(known, new.known) == known:
            return  # The older ones were given them at the same time.
        with suppress(Damaged):  # Nothing can be written to such a session, masked or not.
            Journal(journal.log, name, journal.clock, journal.vault).write(build)


def _joins(state: State, new: Configured) -> bool:
    return bool(new.subject and "mask" in new.recipe and not (state.subject and state.recipe.mask))


def _shares(state: State, new: Configured) -> bool:
    return _joins(state, new) or bool(new.subject and len(new.known) > len(state.known))


def _others(journal: Journal, subject: str | None) -> Iterator[tuple[str, list[KnownValue]]]:
    """The subject's other sessions that mask, newest first, each with its known values."""
    log = journal.log
    for name in log.newest_sessions(subject):
        if name == journal.name:
            continue
        head = log.head(name)
        try:
            last = next(log.backwards(head.id, [Configured.kind], head.seq), None)
        except Damaged:
            continue
        if last and isinstance(last.payload, Configured) and "mask" in last.payload.recipe:
            yield name, last.payload.known


def _merged(first: Sequence[KnownValue], then: Sequence[KnownValue]) -> list[KnownValue]:
    """In order, with each value under the label that it first had."""
    values: dict[tuple[str, bool], KnownValue] = {}
    for value in (*first, *then):
        values.setdefault((value.digest, value.one_word), value)
    return list(values.values())
