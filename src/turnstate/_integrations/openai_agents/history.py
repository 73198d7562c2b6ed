"""A session's whole conversation as the SDK's items, kept up to date from the log's new events."""

from itertools import dropwhile

from ..._assembly.assemble import UNFINISHED
from ..._events.kinds import Rewound
from ..._formats.parts import Turn
from ..._session.journal import Journal
from ..._session.messages import reading
from ..._state.state import State
from ..._stores.log import Head
from .items import FORMAT, Item


class History:
    """What `chat.transcript` gives, but each event is read once and each turn written once.

    It is only a cache, and is not safe for threads. The items that it returns are its own.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._head, self._said = Head(), State()
        self._settled: list[Turn] = []
        """The instructions, and the turns before the newest question."""
        self._written: list[Item] = []
        """The items for those."""

    def items(self) -> list[Item]:
        self._catch_up()
        layout = reading.as_transcript(self._said)
        system = [entry.turn for entry in layout.system]
        turns = system + layout.turns
        done = len(self._settled)
        if turns[:done] != self._settled or not _is_question(turns, done):
            self._settled, self._written = [], []
        if not layout.entries:
            return []
        newest_first = range(len(turns) - 1, len(self._settled), -1)
        if cut := next((n for n in newest_first if _is_question(turns, n)), None):
            self._written += self._write(turns[:cut], len(system))
            self._settled = turns[:cut]
        items = self._written + self._write(turns, len(system))
        return list(dropwhile(lambda item: item.get("role") in ("system", "developer"), items))

    def _catch_up(self) -> None:
        journal, log = self._journal, self._journal.log
        head = journal.current().head
        known = self._head if log.continues(self._head, head) else Head()
        new = list(log.read(head.id, known.seq + 1, head.seq))
        if known.seq and any(isinstance(record.payload, Rewound) for record in new):
            known, new = Head(), list(log.read(head.id, 1, head.seq))
        said = self._said.clone() if known.seq else State()
        reading.fold_messages(said, journal.standing(head).live(new))
        self._head, self._said = head, said

    def _write(self, turns: list[Turn], instructions: int) -> list[Item]:
        """The items for the turns that are not settled."""
        done = len(self._settled)
        system, rest = turns[done:instructions], turns[max(done, instructions) :]
        items = reading.written(FORMAT, system, rest)["input"]
        # Our answers to unfinished calls are not the SDK's items.
        return [item for item in items if item.get("output") != UNFINISHED]


def _is_question(turns: list[Turn], n: int) -> bool:
    """A user's message after a reply: how it and the rest are written depends on nothing before."""
    return [turn.message.role for turn in turns[max(n - 1, 0) : n + 1]] == ["assistant", "user"]
