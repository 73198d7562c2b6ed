"""Finding the line of the log that a caller's list belongs to."""

from collections.abc import Hashable
from itertools import takewhile
from typing import NamedTuple

from ..._events.kinds import Excluded
from ..._state.alignment import Aligner, Alignment, Logged, LoggedList
from ..._state.likeness import rewords
from ..events import message_of
from ..journal import Batch
from .caller_list import CallerList
from .logged_list import ANY_RESULT, REDACTED, LoggedMessages
from .recalling import stand_in_look
from .redacted import marks_of
from .unkept import past_unkept_reply

_MOST_LINES = 4
"""How many other lines a list is tried against."""


class Match(NamedTuple):
    found: Alignment
    line: LoggedList
    tip: int | None = None
    """None for the line that the session is on."""

    @property
    def rank(self) -> tuple[int, bool]:
        return self.found.agreed, self.found.rewind is None

    def passed_over(self, found: Alignment) -> set[int]:
        """The removed messages just after the agreement, which the list lacks in their place."""
        rest = self.line.items[found.at :] if found.agreed else []
        return {item.seq for item in takewhile(lambda item: item.optional, rest)}


class Matcher:
    """It is also the `Evidence` that an alignment asks for."""

    def __init__(self, batch: Batch, logged: LoggedMessages, given: CallerList, skip: int) -> None:
        """The first `skip` messages of the list are instructions."""
        self._batch, self._logged, self._given = batch, logged, given
        self._looks: list[Hashable | None] = [*[None] * skip, *given.looks[skip:]]
        if (stand_in := hash(stand_in_look(batch))) in given.looks:
            self._looks = [ANY_RESULT if look == stand_in else look for look in self._looks]
        self._committed = batch.journal.standing(batch.start.head)
        self._standing = self._committed
        """That of the line which is being tried."""

    def best(self, other_job: bool, is_call: bool) -> Match:
        """`other_job` says that the list's instructions are not the session's, and `is_call` that
        it comes with a request."""
        best = self._on(None)
        continues = best.found.agreed and best.found.rewind is None
        if not self._logged.complete and (not continues or self._committed.lines.branched):
            self._logged.read_all()
            best = self._on(None)
        best = max([best, *map(self._on, self._other_tips(best.found))], key=lambda m: m.rank)
        if other_job and self._only_quotes(best, is_call):
            first = next((item.seq for item in best.line.items if not item.optional), None)
            return Match(Alignment(rewind=first), best.line)
        return best

    def _only_quotes(self, match: Match, is_call: bool) -> bool:
        """A call that only quotes the person, such as one for a title, is not a trimmed list."""
        found, state = match.found, self._batch.state
        if match.tip is not None or not found.agreed or found.replied or not state.asked:
            return False
        from_the_middle = found.at > found.agreed
        return from_the_middle or (is_call and bool(state.instructions))

    def _on(self, tip: int | None) -> Match:
        logged = self._logged
        self._standing = self._committed if tip is None else self._committed.at_tip(tip)
        if REDACTED in logged.by_look:
            self._recognise_redacted()
        if self._batch.state.recipe.mask:
            self._recognise_remasked()
        line = logged.current(self._standing) if tip is None else logged.line(self._standing)
        found = Aligner(line, self._looks, self._given.roles, self).align()
        found = past_unkept_reply(found, line, self._given, self)
        if found.rewind is not None and not found.agreed and found.at == 0:
            found = Alignment(rewind=found.rewind)
        return Match(found, line, tip)

    def _recognise_redacted(self) -> None:
        given, log = self._given, self._batch.journal.log
        for index, role in enumerate(given.roles):
            for mark in given.marks(index, lambda message: marks_of(log, message)):
                for seq in self._logged.by_look.get((role, mark), ()):
                    self._logged.alias(seq, given.looks[index])

    def _recognise_remasked(self) -> None:
        """A message in which more is masked now than when it was logged has not been edited."""
        given, logged = self._given, self._logged
        listed = set(given.looks)
        if all(look in listed for look in logged.by_look):
            return
        pairs = [(old, new) for n, new in enumerate(given.looks) for old in given.earlier_looks(n)]
        if not pairs:
            return
        amended: dict[Hashable, list[int]] = {}
        for seq, record in (*self._standing.revisions.items(), *self._standing.corrections.items()):
            amended.setdefault(logged.version(record), []).append(seq)
        for old, new in pairs:
            for seq in (*logged.by_look.get(old, ()), *amended.get(old, ())):
                logged.alias(seq, new)

    def _other_tips(self, found: Alignment) -> list[int]:
        """The lines that have the newest of the messages that this one lacks."""
        lines, tips = self._committed.lines, dict[int, None]()
        if not lines.branched:
            return []
        first = found.known if found.rewind is None and found.replied else 0
        for index in reversed(range(first, len(self._looks))):
            looks = (self._looks[index], *self._given.earlier_looks(index))
            seqs = [
                seq for look in looks for seq in self._logged.by_look.get(look, [])[-_MOST_LINES:]
            ]
            for seq in sorted(seqs, reverse=True):
                if self._committed.is_rewound(seq) and (tip := lines.tip_of(seq)):
                    tips[tip] = None
            if len(tips) >= _MOST_LINES:
                break
        return list(tips)[:_MOST_LINES]

    def rewords(self, logged: Logged, index: int) -> bool:
        gone = self._standing.exclusions.get(logged.seq)
        dropped = gone and isinstance(gone.payload, Excluded) and gone.payload.reason == "dropped"
        if dropped and logged.role == "assistant":
            return False  # The caller never kept that reply, so this is a later one like it.
        record = self._standing.revisions.get(logged.seq) or self._batch.fetch(logged.seq)
        if (old := message_of(record.payload)) is None:
            # Only its place is left to know a redacted message by. Doubt must not bring it back.
            listed = any(look in self._looks for look in logged.looks if look != ANY_RESULT)
            return not listed and index + 1 < len(self._looks)
        forms = (
            (old, message_of(self._batch.fetch(logged.seq).payload))
            if record.seq != logged.seq
            else (old,)
        )
        return any(form and rewords(form, self._given[index]) for form in forms)

    def was_cut_before(self, logged: Logged) -> bool:
        opener = self._standing.lines.opened_by(logged.seq)
        if opener is None or not opener.branch or opener.resumes:
            return False
        earlier = (seq for seq in self._logged.nodes if opener.before <= seq < logged.seq)
        return all(map(self._standing.is_rewound, earlier))
