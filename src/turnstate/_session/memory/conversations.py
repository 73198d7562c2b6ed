"""The conversations that a search may read, and what still stands in each."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from ..._events.kinds import AssistantSaid, Loan, Record, UserSaid
from ..._state.lifetime import horizon
from ..._state.standing import Standing
from ..._stores import subject_index
from ..._stores.codec import microseconds
from ..._stores.database import SPAN
from ..._stores.subject_index import Member, SubjectIndex
from ..journal import Journal
from .indexing import SearchableText, catch_up, searchable_text

_MOST_WITHOUT_AN_ENDING = 32
"""If so many of the latest sessions have expired or are empty, the older ones are not looked at."""


class Passage(NamedTuple):
    session: str
    record: Record
    said: SearchableText

    @property
    def loan(self) -> Loan:
        return Loan(self.session, self.record.seq, self.said.mark)


def catch_up_subject(journal: Journal, subject: str, *, others: bool) -> None:
    """Indexes what is new in a subject's sessions, or without `others`, only in `journal`'s."""
    log = journal.log
    names, uncounted = subject_index.behind(log.database, subject)
    for name in names:
        if others or name == journal.name:
            catch_up(journal if name == journal.name else Journal(log, name, journal.clock))
            with log.database.writing(name):
                if found := subject_index.members(log.database, subject, "name", [name]):
                    subject_index.count(log.database, subject, found[0].head)
    if uncounted and others:
        subject_index.start_total(log.database, subject)


class Conversations:
    """A subject's sessions, as seen from `journal`'s. A message's key is `session * SPAN + seq`.

    A session is looked up when it is first asked about.
    """

    def __init__(self, journal: Journal, subject: str) -> None:
        self._own, self._subject, self._database = journal, subject, journal.log.database
        self._members = partial(subject_index.members, self._database, subject)
        self._known: dict[int, Member | None] = {}
        self._ids: dict[str, int] = {}
        self._read: dict[int, tuple[Standing, int]] = {}
        # The other branches of this conversation, and its sub-agents, have copies of messages that
        # may since have been taken back in the session that they were copied from.
        self._relatives = {m.head.id: m for m in self._family() if m.name != journal.name}

    def _family(self) -> Iterator[Member]:
        level = self._members("name", [self._own.name])
        while level and level[0].parent and (above := self._members("id", [level[0].parent])):
            level = above
        while level:
            yield from level
            level = self._members("parent", [member.head.id for member in level])

    def _note(self, found: Iterable[Member]) -> None:
        for member in found:
            id, own = member.head.id, member.name == self._own.name
            shown = own or (member.is_conversation and id not in self._relatives)
            self._ids[member.name] = id
            self._known.setdefault(id, member if shown else None)

    def expect(self, sessions: Collection[int]) -> None:
        """Looks up several at once."""
        new = sorted(id for id in sessions if id not in self._known)
        self._note(self._members("id", new))
        self._known |= {id: None for id in new if id not in self._known}

    def forget(self) -> None:
        """Has each session looked up again, as it is in the transaction that has now begun."""
        self._known, self._ids, self._read = {}, {}, {}

    def member(self, session: int) -> Member | None:
        """None if it may not be searched from here."""
        self.expect([session])
        return self._known[session]

    def index(self) -> SubjectIndex:
        return SubjectIndex(self._database, self._subject, self._relatives.values(), self.expect)

    def journal(self, member: Member) -> Journal:
        own = self._own
        return own if member.name == own.name else Journal(own.log, member.name, own.clock)

    def key(self, session: str, seq: int) -> int:
        if session not in self._ids:
            self._note(self._members("name", [session]))
        return self._ids.setdefault(session, 0) * SPAN + seq

    def _standing(self, member: Member) -> tuple[Standing, int]:
        """Also the first event that is the session's own and has not expired."""
        if member.head.id not in self._read:
            journal, now = self.journal(member), self._own.clock()
            first = 0 if member.name == self._own.name else member.own_from
            if member.due is not None and member.due <= microseconds(now):
                first = max(first, horizon(journal.refresh().state, now))
            standing = journal.standing(member.head) if member.amended else Standing()
            self._read[member.head.id] = standing, first
        return self._read[member.head.id]

    def is_gone(self, key: int) -> bool:
        session, seq = divmod(key, SPAN)
        if not (member := self.member(session)) or seq > member.head.seq:
            return True
        standing, first = self._standing(member)
        return seq < first or standing.is_rewound(seq)

    def passage(self, key: int) -> Passage | None:
        session, seq = divmod(key, SPAN)
        if not (member := self.member(session)) or self.is_gone(key):
            return None
        record = self._own.log.pick(session, [seq])[seq]
        said = searchable_text(record, self._standing(member)[0])
        return Passage(member.name, record, said) if said else None

    def passages(self, loans: Iterable[Loan]) -> list[Passage]:
        """Those that may still be shown, in their present words."""
        found = (self.passage(self.key(loan.session, loan.event)) for loan in loans)
        return [passage for passage in found if passage]

    def endings(self, most: int) -> list[list[Passage]]:
        """The last exchange of each of the latest other conversations, the latest first."""
        looked_at = most + len(self._relatives) + _MOST_WITHOUT_AN_ENDING
        latest = subject_index.latest(self._database, self._subject, looked_at)
        self._note(latest)
        others = (m for m in latest if m.name != self._own.name and self.member(m.head.id))
        return list(islice(filter(None, map(self._ending, others)), most))

    def _ending(self, member: Member) -> list[Passage]:
        id, found = member.head.id, list[Passage]()
        kinds = [UserSaid.kind, AssistantSaid.kind]
        for record in self._own.log.backwards(id, kinds, member.head.seq):
            if record.seq < self._standing(member)[1]:
                break
            asked = isinstance(record.payload, UserSaid)
            if (asked or not found) and (passage := self.passage(id * SPAN + record.seq)):
                found.insert(0, passage)
                if asked:
                    break
        return found
