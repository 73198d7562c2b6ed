"""What was removed stays removed, even when a list brings a copy of it to another line."""

from collections.abc import Collection, Hashable

from msgspec.structs import replace

from ..._events.kinds import SAID, Corrected, Excluded, Tombstone
from ..._formats.parts import Message
from ..._state.standing import Standing
from ..journal import Batch
from .caller_list import CallerList
from .intake import append
from .logged_list import REDACTED, LoggedMessages, Node
from .redacted import mark_of, marks_of

Fate = Excluded | Corrected | Tombstone


class Removed:
    """The looks of what was removed on other lines than this one.

    On its own line a removed message is recognised in its place, so a further one like it is
    something that was said again.
    """

    def __init__(
        self, batch: Batch, logged: LoggedMessages, left: Standing, unmatched: Collection[int] = ()
    ) -> None:
        """`left` is the standing on the line that the session was on before this list. `unmatched`
        are the messages at the end of this line that the list did not have in their place."""
        self._batch, self._logged = batch, logged
        self._fates: dict[Hashable, Fate] = {}
        self._expired: set[Hashable] = set()
        here = batch.standing
        if not here.lines.current.gaps and not unmatched:
            return
        logged.read_all()
        if left.lines is not here.lines:
            self._note_unmarked(left, here)

        def elsewhere(seq: int) -> bool:
            return seq in unmatched or here.is_rewound(seq)

        found: list[tuple[Node, Fate]] = []
        for record in here.removals():
            event = record.payload
            if isinstance(event, Excluded | Corrected) and (node := logged.nodes.get(event.event)):
                found.append((node, event))
        for node in map(logged.nodes.__getitem__, logged.by_look.get(REDACTED, ())):
            assert isinstance(node.look, tuple)
            stone = batch.fetch(node.seq).payload if elsewhere(node.seq) else None
            if stone is None or (isinstance(stone, Tombstone) and stone.reason == "erased"):
                found.append((node, stone or Excluded(event=0)))
        own = {node.look for node, _ in found if not elsewhere(node.seq)}
        for node, fate in (pair for pair in found if pair[0].look not in own):
            revision = left.revisions.get(node.seq)
            looks = (
                node.look,
                *logged.aliases.get(node.seq, ()),
                *logged.logged(node, left).looks[: bool(revision)],
            )
            for look in looks:
                if not isinstance(self._fates.get(look), Excluded | Tombstone):
                    self._fates[look] = fate

    def _note_unmarked(self, left: Standing, here: Standing) -> None:
        """What left for a reason that is no event about the message itself."""
        fresh = {node.look for node in self._logged.nodes.values() if node.seq > here.expired}
        for node in self._logged.nodes.values():
            if not here.is_rewound(node.seq):
                continue
            if node.seq < here.expired and node.look not in fresh:
                self._expired.add(node.look)
            elif node.withheld or (
                left.has_left(node.seq, node.role)
                and node.seq > here.expired
                and node.seq not in left.exclusions
                and not left.is_rewound(node.seq)
            ):
                self._fates[node.look] = Excluded(event=0, reason="withheld")

    def fate(self, given: CallerList, index: int) -> Fate | None:
        look, role, log = given.looks[index], given.roles[index], self._batch.journal.log
        # The newest message is being said now, whatever was said before the expiry.
        if look in self._expired and index < len(given) - 1:
            was = SAID[given[index].role].kind
            return Tombstone(was=was, reason="expired", mark=mark_of(log, given[index]))
        if not self._fates or look in self._fates:
            return self._fates.get(look)
        marks = (
            given.marks(index, lambda message: marks_of(log, message))
            if REDACTED in self._logged.by_look
            else ()
        )
        return next(
            (self._fates[role, mark] for mark in marks if (role, mark) in self._fates), None
        )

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
        """For a line that is taken up again, which may hold copies from before a removal."""
        here = self._batch.standing
        for look, fate in self._fates.items():
            for seq in self._logged.by_look.get(look, ()):
                done = here.is_rewound(seq) or seq in here.exclusions or seq in here.corrections
                if not done and not isinstance(fate, Tombstone):
                    self._batch.add(replace(fate, event=seq))
