"""The conversations that a search may read, and what still stands in each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._events.kinds import AssistantSaid, Loan, Record, UserSaid
from ..._state.lifetime import horizon
from ..._state.standing import Standing
from ..._stores.codec import microseconds
from ..._stores.database import SPAN
from ..._stores.subject_index import Member, members
from ..journal import Journal
from .indexing import SearchableText, catch_up, searchable_text


class Passage(NamedTuple):
    session: str
    record: Record
    said: SearchableText

    @property
    def loan(self) -> Loan:
        return Loan(self.session, self.record.seq, self.said.mark)


class Conversations:
    """A subject's sessions, as seen from `journal`'s. A message's key is `session * SPAN + seq`."""

    def __init__(self, journal: Journal, subject: str) -> None:
        self._own, self._subject = journal, subject
        self._read: dict[int, tuple[Standing, int]] = {}
        self._list()

    def _list(self) -> None:
        every = {m.head.id: m for m in members(self._own.log.database, self._subject)}

        def origin(member: Member) -> str:
            while member.parent in every:
                member = every[member.parent]
            return member.name

        # The other branches of this conversation, and sub-agents, have copies of messages that
        # may since have been taken back in the session that they were copied from.
        own = next((origin(m) for m in every.values() if m.name == self._own.name), None)
        self.members = {
            id: m
            for id, m in every.items()
            if m.name == self._own.name
            or (origin(m) != own and (m.parent is None or m.forked_at is not None))
        }
        self._ids = {member.name: id for id, member in self.members.items()}
        self._read.clear()

    def journal(self, member: Member) -> Journal:
        own = self._own
        return own if member.name == own.name else Journal(own.log, member.name, own.clock)

    def catch_up(self, *, others: bool) -> None:
        behind = [m for m in self.members.values() if m.behind]
        for member in behind:
            if others or member.name == self._own.name:
                catch_up(self.journal(member))
        if behind:
            self._list()

    def key(self, session: str, seq: int) -> int:
        return self._ids.get(session, 0) * SPAN + seq

    def _standing(self, session: int) -> tuple[Standing, int]:
        """Also the first event that is the session's own and has not expired."""
        if session not in self._read:
            member, now = self.members[session], self._own.clock()
            journal, first = self.journal(member), 0
            if member.due is not None and member.due <= microseconds(now):
                first = horizon(journal.refresh().state, now)
            if member.parent in self.members and member.forked_at:
                first = max(first, member.forked_at + 1)
            self._read[session] = journal.standing(member.head), first
        return self._read[session]

    def is_gone(self, key: int) -> bool:
        session, seq = divmod(key, SPAN)
        if session not in self.members or seq > self.members[session].head.seq:
            return True
        standing, first = self._standing(session)
        return seq < first or standing.is_rewound(seq)

    def passage(self, key: int) -> Passage | None:
        if self.is_gone(key):
            return None
        session, seq = divmod(key, SPAN)
        record = self._own.log.pick(session, [seq])[seq]
        said = searchable_text(record, self._standing(session)[0])
        return Passage(self.members[session].name, record, said) if said else None

    def passages(self, loans: Iterable[Loan]) -> list[Passage]:
        """Those that may still be shown, in their present words."""
        found = (self.passage(self.key(loan.session, loan.event)) for loan in loans)
        return [passage for passage in found if passage]

    def endings(self) -> Iterator[list[Passage]]:
        """The last exchange of each other conversation, the latest first."""
        for member in sorted(self.members.values(), key=lambda m: (-m.updated, -m.head.id)):
            if member.name != self._own.name and (ending := self._ending(member)):
                yield ending

    def _ending(self, member: Member) -> list[Passage]:
        id, found = member.head.id, list[Passage]()
        kinds = [UserSaid.kind, AssistantSaid.kind]
        for record in self._own.log.backwards(id, kinds, member.head.seq):
            if record.seq < self._standing(id)[1]:
                break
            asked = isinstance(record.payload, UserSaid)
            if (asked or not found) and (passage := self.passage(id * SPAN + record.seq)):
                found.insert(0, passage)
                if asked:
                    break
        return found
