"""Finding the copies of an event that following callers' lists has left in a log."""

from collections.abc import Hashable

from ..._events.kinds import Corrected, Record
from ..journal import Journal
from ..messages.fates import wordings
from ..messages.logged_list import LoggedMessages, node_of


def _messages(journal: Journal) -> dict[int, set[Hashable]]:
    """Each message of a session, on whatever line, with every look that it has had."""
    head, logged = journal.log.head(journal.name), LoggedMessages(journal.log)
    standing = journal.standing(head)
    logged.catch_up(head, standing, 0)
    logged.read_all()
    whole = (node for node in logged.nodes.values() if not isinstance(node.look, tuple))
    return {node.seq: set(wordings(logged, standing, node)) for node in whole}


def looks_of(journal: Journal, target: Record) -> set[Hashable]:
    return _messages(journal)[target.seq] if node_of(target) else set()


def messages_like(journal: Journal, looks: set[Hashable]) -> set[int]:
    return {seq for seq, own in _messages(journal).items() if own & looks} if looks else set()


def copies_of(journal: Journal, target: Record, looks: set[Hashable]) -> set[int]:
    """The event and its copies. The same words on the same line were said twice, and stay."""
    if isinstance(target.payload, Corrected):  # It is logged again after a rewind.
        return {record.seq for record in journal.records() if record.payload == target.payload}
    lines = journal.standing(journal.log.head(journal.name)).lines

    def apart(seq: int) -> bool:
        first, last = sorted((seq, target.seq))
        return lines.ending_at(last).gap_at(first) is not None

    return {target.seq, *filter(apart, messages_like(journal, looks))}
