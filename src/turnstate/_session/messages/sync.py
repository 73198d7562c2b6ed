"""Following a list of messages that the caller keeps.

A list is a branch, not an overwrite. It is laid along the line of the log that it agrees with best
(`matching`), which may be one that an earlier list left. If it parts from that line, a new line
starts there, and the old one stays to be come back to (`branches`). What the caller has only
reworded or summed up is noted (`habits`). Then what is new is appended (`appending`), unless it is
a copy of something that was removed (`removed`).

Nothing is read twice: the caller's items are remembered by their bytes (`caller_list`), and the
log's messages by their looks (`logged_list`). Both are only caches.
"""

from dataclasses import dataclass

from ..._events.kinds import Record
from ..._privacy.masking import Masker
from ..._settings.recipe import chosen
from ..._state.alignment import Alignment
from ..._state.state import State
from ..journal import Batch, Journal
from .appending import append_new
from .branches import carry_entries, go_back, resume
from .caller_list import CallerList, History, Seen
from .habits import follow_habits, starts_from_summary, sum_up
from .logged_list import LoggedMessages
from .matching import Matcher
from .opening import opening_of
from .principal import Principal
from .removed import Removed
from .side_calls import Job, is_another_job, is_side

_SPARE = 16
"""How many more of the log's messages are read at first than the list has."""
_SHORT_LINE = 4
"""A line of no more messages than this is one call, and its entries belong to it alone."""


@dataclass
class _Memory:
    seen: Seen
    logged: LoggedMessages
    principal: Principal

    @property
    def size(self) -> int:
        """How many messages it remembers."""
        return len(self.seen.items) + len(self.logged.nodes)


def _memory(journal: Journal, state: State) -> _Memory:
    own = chosen(journal.code.mask)
    mask = state.recipe.mask and (
        repr(state.recipe.mask),
        state.salt,
        state.known,
        own and own.detector,
    )
    if journal.lists is None:
        journal.lists = _Memory(Seen(mask), LoggedMessages(journal.log), Principal())
    memory: _Memory = journal.lists
    if memory.seen.mask != mask:
        memory.seen = Seen(mask)
    return memory


def read_ahead(journal: Journal, history: History | None, *texts: str | None) -> None:
    """`Journal.read_ahead` for what is new in a list, and for the texts that come with it."""

    def read(masker: Masker, state: State) -> None:
        CallerList(history or [], _memory(journal, state).seen, masker)
        masker.value(texts)

    journal.read_ahead(read)


def sync(batch: Batch, history: History) -> list[Record]:
    first = len(batch.records)
    follow(batch, history, None)
    return batch.records[first:]


def follow(batch: Batch, history: History | None, job: Job | None) -> int | None:
    """Makes the session that of the list. For a side call, it returns the tip to go back to.

    With no list, it only takes over what was removed from the session that this one works for.
    """
    memory = _memory(batch.journal, batch.state)
    inherited = memory.principal.removals(batch)
    if history is None and not inherited:
        return None
    given = CallerList(history or [], memory.seen, batch.masker)
    opening, logged = opening_of(batch.state, given), memory.logged
    standing = batch.journal.standing(batch.start.head)
    logged.catch_up(batch.start.head, standing, len(given) + _SPARE)
    if not any(given.looks[len(opening) :]):
        removed = Removed(batch, logged, standing, inherited)
        removed.reach_copies()
        append_new(batch, given, opening, 0, removed)
        return None

    left = batch.state
    home, other_job = left.seq, is_another_job(left, opening, job)
    match = Matcher(batch, logged, given, len(opening)).best(other_job, job is not None)
    found = match.found
    side = job is not None and is_side(left, standing.lines, match, job, other_job)
    if match.tip is not None:
        resume(batch, match.tip, "the caller came back to this list", side=side)
        other_job = is_another_job(batch.state, opening, job)
    if starts_from_summary(batch.state, given, found, other_job):
        sum_up(batch, 1, batch.state.seq + 1, [])
        found, side = Alignment(), False
    elif found.rewind is not None:
        why = "a call beside the conversation" if side else "the caller's list was edited"
        go_back(batch, found.rewind, why, branch=True, side=side)
        if not found.agreed and not side and len(match.line.items) > _SHORT_LINE:
            carry_entries(batch, left, 0)

    removed = Removed(batch, logged, standing, inherited, match.passed_over(found))
    if match.tip is not None or inherited:
        removed.reach_copies()
    follow_habits(batch, logged, given, found, match.line, removed)
    append_new(batch, given, opening, found.known, removed)
    return home if side else None
