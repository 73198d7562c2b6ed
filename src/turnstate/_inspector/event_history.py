"""Which requests held an event, from their stored accounts."""

from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from .._events.delta import replayed
from .._events.kinds import Corrected, Record, Requested
from .._stores.browsing import skim
from .._stores.log import Head, Log


class _Account(Struct):
    held: list[Any] = []
    partial: list[Any] = []
    noted: list[Any] = []
    found: list[Any] = []
    cited: list[Any] = []
    gone: list[Any] = []


class _StoredRequest(Struct):
    lists: _Account
    purpose: str = "reply"
    base: int | None = None


class Tenure(NamedTuple):
    """Requests in a row that treated the event alike."""

    first: int
    last: int
    requests: int


class Holders(NamedTuple):
    stretches: list[Tenure]
    """Of the requests for a reply that came after the event."""
    readers: list[tuple[int, str]]
    """The requests of `maintain` that quoted it, with their purposes."""


def holders(log: Log, head: Head, event: Record) -> Holders:
    start = event.seq
    for record in log.backwards(head.id, [Requested.kind], event.seq):
        start, asked = record.seq, record.payload
        if isinstance(asked, Requested) and asked.purpose == "reply" and asked.base is None:
            break
    found, complete = _follow(log, head, event, start)
    # After a rewind, a request may be stored against one from further back.
    return found if complete else _follow(log, head, event, 1)[0]


def _follow(log: Log, head: Head, event: Record, start: int) -> tuple[Holders, bool]:
    """The lists are rebuilt with each run of events reduced to what it says of this one."""
    seq = event.seq
    # A note has the number of the first message, but the words of its latest correction.
    first = event.payload.event if isinstance(event.payload, Corrected) else seq

    def mark(name: str, run: list[Any]) -> int:
        if name == "gone":
            return run[3] if (run[0], run[2]) == (first, "corrected") else 0
        return int((run[0] <= seq <= run[1]) + 2 * (run[0] <= first <= run[1]))

    def marks(name: str, edits: list[Any], old: list[int]) -> list[int]:
        if edits == [[0, len(old)]]:
            return old
        return replayed(
            [{"new": mark(name, e["new"])} if type(e) is dict else e for e in edits], old
        )

    names = _Account.__struct_fields__
    known: dict[int | None, list[list[int]]] = {None: [[] for _ in names]}
    found: list[Tenure] = []
    readers, last, complete = [], None, True
    for number, _, request in skim(log, head, {Requested.kind: _StoredRequest}, start):
        if request.purpose != "reply":
            if any(edit["new"][0] <= seq <= edit["new"][1] for edit in request.lists.held):
                readers.append((number, request.purpose))
            continue
        if (base := known.get(request.base)) is None:
            complete = False
            continue
        known[number] = lists = [
            marks(name, edits, old) if edits else []
            for name, edits, old in zip(names, astuple(request.lists), base, strict=True)
        ]
        if number > seq:
            fate = [max(each) if any(each) else 0 for each in lists]
            if fate == last:
                found[-1] = Tenure(found[-1].first, number, found[-1].requests + 1)
            else:
                found.append(Tenure(number, number, 1))
            last = fate
    return Holders(found, readers), complete
