"""What the model-backed steps have in common: their shape, and reading the log as evidence."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ..._assembly.maintenance_request import Prompt
from ..._base.ranges import within
from ..._curator.excerpt import excerpt
from ..._events.kinds import Record, Said, ToolSaid
from ..._memory.claims import Evidence
from ..._state.standing import Standing
from ..journal import Batch, Journal

_MESSAGE_CHARS = {"user": 4_000, "assistant": 2_000, "tool": 600}
_QUESTION_CHARS = 300


Write = Callable[[Batch, int], Record]
"""Logs what a step made, given the number of its request."""


class Unusable(Exception):
    """A model's answer from which nothing can be kept, and why."""


class Job(NamedTuple):
    purpose: str
    prompt: Prompt
    evidence: list[Evidence]
    digest: Callable[[str], Write]
    """Checks the answer, with no lock held, and gives the write. It may raise `Unusable`."""
    afterwards: Callable[[], None] | None = None
    """Writes to other sessions, which cannot be done under this one's lock."""


def evidence_in(standing: Standing, records: Iterable[Record]) -> Iterator[Evidence]:
    """What people, the assistant and tools said, as it now stands."""
    for record in records:
        said = record.payload
        if not isinstance(said, Said) or said.role == "system":
            continue
        if isinstance(said, ToolSaid) and (said.sources or said.repair):
            continue
        if standing.status(record) not in (None, "corrected"):
            continue
        if not within(record.seq, standing.concluded) and (message := standing.message(record)):
            calls = [f"[calls {call.name} {call.arguments[:300]}]" for call in message.calls]
            text = " ".join([excerpt(message.text, _MESSAGE_CHARS[said.role], record.seq), *calls])
            if text.strip():
                yield Evidence(record.seq, said.role, text.strip(), record.at, message.speaker)


def unread(journal: Journal, after: int, last: int) -> Iterator[Evidence]:
    head = journal.log.head(journal.name)
    standing = journal.standing(head)
    return evidence_in(standing, journal.log.read(head.id, max(after, standing.expired) + 1, last))


def reread(journal: Journal, events: Iterable[int]) -> list[Evidence]:
    head = journal.log.head(journal.name)
    records = journal.log.pick(head.id, {seq for seq in events if seq <= head.seq})
    return list(evidence_in(journal.standing(head), (records[seq] for seq in sorted(records))))


def questions(journal: Journal, evidence: list[Evidence]) -> Iterator[Evidence]:
    """The end of what the assistant said before each message, which may be what it answers."""
    head = journal.log.head(journal.name)
    standing = journal.standing(head)
    for item in reversed(evidence):
        earlier = journal.log.backwards(head.id, ["user", "assistant"], item.seq - 1)
        before = next(evidence_in(standing, islice(earlier, 4)), None)
        if before and before.role == "assistant" and before.seq > standing.expired:
            yield before._replace(text=before.text[-_QUESTION_CHARS:])


def take(
    evidence: Iterable[Evidence], tokens: int, count: Callable[[str], int]
) -> tuple[list[Evidence], int]:
    """The first messages that come to `tokens`, and at least one; with their size."""
    taken, size = list[Evidence](), 0
    for item in evidence:
        cost = count(item.text) + 6 + (count(item.speaker) + 2 if item.speaker else 0)
        if taken and size + cost > tokens:
            return taken, tokens
        taken.append(item)
        size += cost
    return taken, size


def reading_room(budget: int | None) -> int:
    """The model that keeps the memory may have no larger a window than the one that talks."""
    return min(4_000, max((budget or 10_000) - 500, 300))
