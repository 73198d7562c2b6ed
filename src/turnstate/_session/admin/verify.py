"""Finding damage, and saying where it is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..._base.errors import StoreError
from ..._events.kinds import Configured, Requested
from ..._settings.recipe import recipe_from
from ..._stores.log import Damaged, Log
from ..._stores.purging import UNFINISHED, Purges
from ..journal import Journal
from ..requests.replaying import restore


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One piece of damage that `store.verify` found. `str(problem)` describes it in a line."""

    session: str | None = None
    """The id of the damaged session, or None if the damage is to the database as a whole."""
    event: int | None = None
    """The number of the damaged event, if it is known."""
    cause: str
    """What is wrong, in words."""

    def __str__(self) -> str:
        session = "the database" if self.session is None else f"session {self.session!r}"
        return f"{session}{'' if self.event is None else f', event {self.event}'}: {self.cause}"


def verify(log: Log, clock: Callable[[], float]) -> list[Problem]:
    problems: list[Problem] = []
    try:
        problems += [Problem(cause=line) for line in log.database.damage()]
    except StoreError as error:  # Reading the sessions may still show where it is.
        problems.append(Problem(cause=str(error)))
    try:
        names = [row[0] for row in log.sessions(None)]
    except StoreError as error:
        log.database.run("SELECT 1")  # A store that is merely closed is not damaged.
        return [*problems, Problem(cause=str(error))]
    for name in names:
        try:
            with log.database.reading():
                problems += _check(Journal(log, name, clock))
        except StoreError as error:
            if not problems or problems[-1].session != name:
                problems.append(Problem(session=name, cause=str(error)))
    return problems


def unfinished_purge(purges: Purges) -> list[Problem]:
    try:
        return [Problem(cause=UNFINISHED)] if purges.is_overdue() else []
    except StoreError:  # That is damage, which `verify` reports.
        return []


def _check(journal: Journal) -> Iterator[Problem]:
    name, log = journal.name, journal.log
    head = log.head(name)
    damaged: set[int] = set()
    for seq in range(1, head.seq + 1):
        try:
            event = log.pick(head.id, [seq])[seq].payload
            if isinstance(event, Requested):
                restore(journal, seq)
            elif isinstance(event, Configured):
                recipe_from(event.recipe)
        except Damaged as error:
            # Requests that rest on a damaged event are not further damage.
            if error.seq not in damaged:
                damaged.add(error.seq)
                yield Problem(session=name, event=error.seq, cause=error.cause)
        except StoreError as error:
            yield Problem(session=name, event=seq, cause=str(error))
            return
    if (last := log.last_stored(head.id)) > head.seq:
        yield Problem(session=name, event=last, cause="it lies past the session's recorded end")
