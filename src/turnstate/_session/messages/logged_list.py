"""The looks of a session's logged messages, kept in step with its log so that each is read once."""

from collections.abc import Hashable
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from ..._events.kinds import (
    SAID,
    AssistantSaid,
    Corrected,
    Excluded,
    Record,
    Revised,
    Said,
    Tombstone,
    ToolSaid,
)
from ..._formats.parts import Message, Reasoning, Text
from ..._state.alignment import Logged, LoggedList
from ..._state.standing import Standing
from ..._stores.log import Head, Log
from ..events import message_of
from .caller_list import number
from .unseen import as_held

_ROLES = {kind.kind: role for role, kind in SAID.items()}
_KINDS = [Tombstone.kind, *_ROLES]
_MOST_JOINED = 32

ANY_RESULT = "any result"
"""The look of what a framework's history holds in place of a recalled result."""
ANY_ROLE = ""
"""The role of a redacted revision, of which only a mark is left."""
REDACTED = "redacted"
"""Under this, `by_look` lists every message that has only its mark left."""


class Node(NamedTuple):
    """A logged message, on whatever line."""

    seq: int
    role: str
    look: Hashable
    """For one that was redacted, its role and its mark."""
    optional: bool = False
    withheld: bool = False
    recap: bool = False
    held: tuple[Hashable, ...] = ()
    """For a reply that the caller was given in another form, the look and the mark of that."""
    asked: bool = False
    """It is a reply to a request of this session."""


def node_of(record: Record) -> Node | None:
    event = record.payload
    if isinstance(event, Tombstone):
        if event.was == Revised.kind and event.mark:  # Like a summary, it has no place of its own.
            return Node(record.seq, ANY_ROLE, (ANY_ROLE, event.mark), True, recap=True)
        role = _ROLES.get(event.was)
        return Node(record.seq, role, (role, event.mark), True) if role and event.mark else None
    if not isinstance(event, Said) or not (message := message_of(event)):
        return None
    if isinstance(event, ToolSaid) and event.unseen:
        return None
    reply = event if isinstance(event, AssistantSaid) else None
    if (look := number(message)) is None and not (reply and reply.mark):
        return None
    withheld = reply is not None and reply.withheld is not None
    repair = isinstance(event, ToolSaid) and event.repair is not None
    optional = withheld or repair or (reply is not None and reply.interrupted)
    # The caller gets a reply that only recalls as the start of the next one, if at all.
    optional |= reply is not None and reply.unseen and not as_held([message]).calls
    return Node(
        record.seq,
        event.role,
        look,
        optional,
        withheld,
        event.recap,
        held=_with_think_tags(message),
        asked=bool(reply and reply.request),
    )


def _with_think_tags(message: Message) -> tuple[Hashable, ...]:
    """Some clients keep a reply's reasoning at the start of its text, between <think> tags."""
    thought = "".join(part.text for part in message.parts if isinstance(part, Reasoning))
    if not thought.strip():
        return ()
    return (number(replace(message, parts=(Text(f"<think>{thought}</think>"), *message.parts))),)


class LoggedMessages:
    """It starts with the newest messages, and reads older ones only when they are asked for."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.head = Head()
        self.nodes: dict[int, Node] = {}
        self.by_look: dict[Hashable, list[int]] = {}
        self.complete = True
        self.aliases: dict[int, tuple[Hashable, ...]] = {}
        """Other looks that a removed message was found to have in a caller's list."""
        self.joined: dict[int, tuple[Hashable, ...]] = {}
        """For a reply that only recalled, the `held` of the reply that it became the start of."""
        self._versions: dict[int, Hashable] = {}
        self._line: tuple[Standing, LoggedList, dict[int, int]] | None = None

    def catch_up(self, head: Head, standing: Standing, wanted: int) -> None:
        """Afterwards it has at least the newest `wanted` messages."""
        seen, self.head = self.head, head
        if seen == head:
            return
        if not seen.seq or seen.seq > head.seq or not self._log.continues(seen, head):
            self._read_again(wanted)
            return
        line = self._line
        if line and (line[0].lines is not standing.lines or line[0].expired != standing.expired):
            line = None
        for record in self._log.read(head.id, seen.seq + 1, head.seq):
            event = record.payload
            if (node := self._node(record)) is not None:
                self._keep(node)
                if line:
                    self._extend(line[1], line[2], node, standing)
            elif line and isinstance(event, Excluded | Corrected) and event.event in line[2]:
                line[1].put(line[2][event.event], self.logged(self.nodes[event.event], standing))
            elif event.kind == "thread_end":
                line = None
        self._line = line and (standing, line[1], line[2])

    def read_all(self) -> None:
        if not self.complete:
            self._read_again(None)

    def _read_again(self, most: int | None) -> None:
        self.nodes, self.by_look, self.aliases, self._versions, self._line = {}, {}, {}, {}, None
        self.joined = {}
        records = list(islice(self._log.backwards(self.head.id, _KINDS, self.head.seq), most))
        self.complete = most is None or len(records) < most
        for node in filter(None, map(self._node, reversed(records))):
            self._keep(node)

    def _node(self, record: Record) -> Node | None:
        node, event = node_of(record), record.payload
        if node is None or not isinstance(event, AssistantSaid) or not event.mark:
            return node
        rounds = [*self._log.pick(self.head.id, event.follows).values(), record]
        replies = [message_of(one.payload) for one in sorted(rounds, key=lambda one: one.seq)]
        # Once one of them is redacted, only the mark is left to know the whole by.
        looks = [] if None in replies else [number(as_held(list(filter(None, replies))))]
        held = (*looks, (node.role, event.mark))
        self.joined |= dict.fromkeys(event.follows, held)
        return node._replace(held=(*held, *node.held))

    def _keep(self, node: Node) -> None:
        self.nodes[node.seq] = node
        for look in {node.look, *node.held}:
            self.by_look.setdefault(look, []).append(node.seq)
        if isinstance(node.look, tuple):
            self.by_look.setdefault(REDACTED, []).append(node.seq)

    def current(self, standing: Standing) -> LoggedList:
        if self._line is None:
            self._line = standing, *self._built(standing)
        return self._line[1]

    def line(self, standing: Standing) -> LoggedList:
        return self._built(standing)[0]

    def alias(self, seq: int, look: Hashable) -> None:
        if look not in (known := self.aliases.get(seq, ())):
            self.aliases[seq], self._line = (*known, look), None

    def _built(self, standing: Standing) -> tuple[LoggedList, dict[int, int]]:
        line, places = LoggedList(), dict[int, int]()
        for node in self.nodes.values():
            self._extend(line, places, node, standing)
        return line, places

    def _extend(
        self, line: LoggedList, places: dict[int, int], node: Node, standing: Standing
    ) -> None:
        if standing.is_rewound(node.seq):
            return
        if node.recap:
            line.recaps.add(node.look)
        else:
            places[node.seq] = len(line.items)
            line.append(self.logged(node, standing)._replace(whole=self._whole(line, node)))

    def _whole(self, line: LoggedList, node: Node) -> Hashable:
        """The look of a reply joined to the assistant's messages that come directly before it."""
        if not node.asked:
            return None
        recent = islice(reversed(line.items), _MOST_JOINED)
        run = takewhile(lambda item: item.role == "assistant", recent)
        if not (seqs := [item.seq for item in run if not self.nodes[item.seq].optional]):
            return None
        records = self._log.pick(self.head.id, [*seqs, node.seq])
        messages = [message_of(records[seq].payload) for seq in sorted(records)]
        return None if None in messages else number(as_held(list(filter(None, messages))))

    def logged(self, node: Node, standing: Standing) -> Logged:
        seq = node.seq
        revision, correction = standing.revisions.get(seq), standing.corrections.get(seq)
        looks = [self.version(revision) if revision else node.look, *self.aliases.get(seq, ())]
        looks += [node.look, self.version(correction)] if correction else []
        looks += [] if revision else node.held
        looks += [ANY_RESULT] if node.role == "tool" else []
        gone = standing.has_left(seq, node.role)
        return Logged(
            seq, node.role, (*looks, node.look) if gone else tuple(looks), node.optional or gone
        )

    def version(self, record: Record) -> Hashable:
        if record.seq not in self._versions:
            message = message_of(record.payload)
            self._versions[record.seq] = message and number(message)
        return self._versions[record.seq]
