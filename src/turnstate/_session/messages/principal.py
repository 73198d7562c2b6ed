"""What was removed from the session that a sub-agent works for, whose messages it has copies of."""

from ..._events.kinds import Forked, Tombstone
from ..._state.lifetime import horizon, state_ends
from ..._stores.erasure import parent_of
from ..._stores.log import Head, Log
from ..journal import Batch, Journal
from .fates import Fates, amended, wordings
from .logged_list import REDACTED, LoggedMessages, Node


def principal_of(log: Log, name: str) -> str | None:
    """For a sub-agent's session, the session that it was made beside."""
    parent = parent_of(log, name) if "/" in name else None
    if parent is None:
        return None
    head = log.head(name)
    return None if next(log.backwards(head.id, [Forked.kind], head.seq), None) else parent


class Principal:
    """It reads the other session's messages only once something has been removed from it."""

    def __init__(self) -> None:
        self._other: tuple[Journal, LoggedMessages] | None = None
        self._known: tuple[tuple[Head, int], Fates] | None = None

    def removals(self, batch: Batch) -> Fates:
        log = batch.journal.log
        if self._other is None:
            if (name := principal_of(log, batch.journal.name)) is None:
                return Fates()
            self._other = Journal(log, name, batch.journal.clock), LoggedMessages(log)
        journal, logged = self._other
        head, state = journal.refresh()
        moment = head, horizon(state, batch.at)
        if self._known is None or self._known[0] != moment:
            self._known = moment, _read(journal, logged, moment[1])
        return self._known[1]


def _read(journal: Journal, logged: LoggedMessages, expired: int) -> Fates:
    head, state = journal.refresh()
    standing, fates = journal.standing(head), Fates()
    if not (head.epoch or expired or standing.removals()):
        return fates
    logged.catch_up(head, standing, 0)
    logged.read_all()

    def stands(seq: int) -> bool:
        removed = seq in standing.exclusions or seq in standing.corrections
        return seq >= expired and not removed and not standing.is_rewound(seq)

    def said_again(node: Node) -> bool:
        return any(stands(seq) for seq in logged.by_look[node.look] if seq > node.seq)

    for node, fate in amended(logged, standing):
        for look in () if said_again(node) else wordings(logged, standing, node):
            fates.note(look, fate)
    for seq in logged.by_look.get(REDACTED, ()):
        if isinstance(stone := journal.fetch(seq).payload, Tombstone) and stone.reason == "erased":
            fates.note(logged.nodes[seq].look, stone)
    if expired:
        old = (node for node in logged.nodes.values() if node.seq < expired)
        for node in (node for node in old if not said_again(node)):
            fates.expired.update(wordings(logged, standing, node))
        is_logged = expired == state.expired
        fates.expired_at = journal.fetch(expired).at if is_logged else state_ends(state) or 0
    return fates
