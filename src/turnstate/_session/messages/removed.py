"""What was removed stays removed, even when a list brings a copy of it to another line."""

from collections.abc import Collection, Hashable, Iterator

from msgspec.structs import replace

from ..._events.kinds import SAID, Corrected, Excluded, Tombstone
from ..._formats.parts import Message
from ..._state.standing import Standing
from ..journal import Batch
from .caller_list import CallerList
from .fates import Fate, Fates, amended, wordings
from .intake import append
from .logged_list import ANY_ROLE, REDACTED, LoggedMessages, Node
from .redacted import mark_of, marks_of


class Removed:
    """The looks of what was removed on other lines than this one.

    On its own line a removed message is recognised in its place, so a further one like it is
    something that was said again.
    """

    def __init__(
        self,
        batch: Batch,
        logged: LoggedMessages,
        left: Standing,
        inherited: Fates,
        unmatched: Collection[int] = (),
    ) -> None:
        """`left` is the standing on the line that the session was on before this list. `inherited`
        is what was removed from the session that this one works for. `unmatched` are the messages
        at the end of this line that the list did not have in their place."""
        self._batch, self._logged, self._inherited = batch, logged, inherited
        self._fates = Fates(dict(inherited.by_look), set(inherited.expired))
        self._own: set[Hashable] = set()
        """The looks of what was removed on this line."""
        here = batch.standing
        if here.lines.current.gaps or unmatched or inherited:
            logged.read_all()
            if left.lines is not here.lines:
                self._note_unmarked(left, here)
            for node, fate in (*amended(logged, here), *self._redacted()):
                looks = [*wordings(logged, here, node), *logged.joined.get(node.seq, ())]
                in_place = node.role != ANY_ROLE and node.seq not in unmatched
                if in_place and not here.is_rewound(node.seq):
                    self._own.update(looks)
                for look in looks:
                    self._fates.note(look, fate)
        self._by_mark = any(isinstance(look, tuple) for look in self._fates.by_look)

    def _redacted(self) -> Iterator[tuple[Node, Fate]]:
        for seq in self._logged.by_look.get(REDACTED, ()):
            stone = self._batch.fetch(seq).payload
            if isinstance(stone, Tombstone) and stone.reason == "erased":
                yield self._logged.nodes[seq], stone

    def _note_unmarked(self, left: Standing, here: Standing) -> None:
        """What left for a reason that is no event about the message itself."""
        nodes = self._logged.nodes.values()
        fresh = {node.look for node in nodes if node.seq > here.expired}
        for node in (node for node in nodes if here.is_rewound(node.seq)):
            if node.seq < here.expired and node.look not in fresh:
                self._fates.expired.update(wordings(self._logged, here, node))
            elif node.withheld or left.is_abandoned(node.seq, node.role):
                self._fates.note(node.look, Excluded(event=0, reason="withheld"))

    def fate(self, given: CallerList, index: int) -> Fate | None:
        look, log = given.looks[index], self._batch.journal.log
        was = SAID[given[index].role].kind
        looks = (look, *(given.earlier_looks(index) if self._fates else ()))
        # The newest message is being said now, whatever was said before the expiry.
        if not self._fates.expired.isdisjoint(looks) and index < len(given) - 1:
            return Tombstone(was=was, reason="expired", mark=mark_of(log, given[index]))
        marks = given.marks(index, lambda m: marks_of(log, m)) if self._by_mark else ()
        marked = ((role, mark) for role in (given.roles[index], ANY_ROLE) for mark in marks)
        known = self._fates.by_look
        found = (known[key] for key in (*marked, *looks) if key in known and key not in self._own)
        fate = next(found, None)
        return replace(fate, was=was) if isinstance(fate, Tombstone) else fate

    def append(self, given: CallerList, index: int, message: Message) -> None:
        """Logs one of the caller's messages, and does to it what was done to its original."""
        fate = self.fate(given, index)
        if isinstance(fate, Tombstone):
            self._batch.add(fate)
            return
        record = append(self._batch, message)
        if fate:
            self._batch.add(replace(fate, event=record.seq))

    def reach_copies(self) -> None:
        """For copies that were logged before a removal. `store.redact` has reached its own."""
        batch, inherited = self._batch, self._inherited
        for look, fate in self._fates.by_look.items():
            for seq in self._copies(look):
                if not isinstance(fate, Tombstone) and self._lacks(seq, look, fate):
                    batch.add(replace(fate, event=seq))
        for seq in sorted(seq for look in inherited.expired for seq in self._copies(look)):
            if batch.fetch(seq).at <= inherited.expired_at:
                batch.add(Excluded(event=seq, reason="expired"))

    def _copies(self, look: Hashable) -> list[int]:
        here, nodes = self._batch.standing, self._logged.nodes
        copies = self._logged.by_look.get(look, ())
        return [n for n in copies if not here.is_rewound(n) and not here.has_left(n, nodes[n].role)]

    def _lacks(self, seq: int, look: Hashable, fate: Excluded | Corrected) -> bool:
        correction = self._batch.standing.corrections.get(seq)
        if correction is None:
            return look not in self._own
        return isinstance(fate, Excluded) or correction.payload.content != fate.items
