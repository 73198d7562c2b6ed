"""What was done to some messages, kept by their looks so that it can be done to their copies."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from ..._events.kinds import Corrected, Excluded, Tombstone
from ..._state.standing import Standing
from .logged_list import LoggedMessages, Node

Fate = Excluded | Corrected | Tombstone


@dataclass
class Fates:
    by_look: dict[Hashable, Fate] = field(default_factory=dict)
    """A redacted message has its role and mark in place of a look."""
    expired: set[Hashable] = field(default_factory=set)
    expired_at: float = 0

    def __bool__(self) -> bool:
        return bool(self.by_look or self.expired)

    def note(self, look: Hashable, fate: Fate) -> None:
        """A later fate holds, unless it would keep more of the message than an earlier one."""
        earlier = self.by_look.get(look)
        if earlier is None or _severity(fate) >= _severity(earlier):
            self.by_look[look] = fate


def _severity(fate: Fate) -> int:
    return 2 if isinstance(fate, Tombstone) else int(isinstance(fate, Excluded))


def amended(logged: LoggedMessages, standing: Standing) -> Iterator[tuple[Node, Fate]]:
    """The messages that were excluded or corrected, on whatever line."""
    for record in standing.removals():
        event = record.payload
        if isinstance(event, Excluded | Corrected) and (node := logged.nodes.get(event.event)):
            yield node, event


def wordings(logged: LoggedMessages, standing: Standing, node: Node) -> list[Hashable]:
    """Every look that callers have given a message. A blank result looks like any other."""
    if node.role == "tool":
        return [node.look]
    revised = map(logged.version, standing.every_revision.get(node.seq, ()))
    return [node.look, *node.held, *logged.aliases.get(node.seq, ()), *revised]
