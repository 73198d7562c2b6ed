"""Which requests held an event, from their stored accounts."""

from typing import Any, NamedTuple

from msgspec import Struct

from .._assembly.delta import replayed
from .._events.kinds import Requested
from .._stores.log import Head, Log
from .figures import skim


class _Account(Struct):
    held: list[Any] = []
    partial: list[Any] = []
    noted: list[Any] = []
    found: list[Any] = []
    cited: list[Any] = []


class _Request(Struct):
    lists: _Account
    purpose: str = "reply"
    base: int | None = None


class Stretch(NamedTuple):
    """Requests in a row that treated the event alike."""

    first: int
    last: int
    requests: int


def stretches(log: Log, head: Head, seq: int) -> list[Stretch]:
    """Of the requests for a reply that came after event `seq`."""
    start = seq
    for record in log.backwards(head.id, [Requested.kind], seq):
        start, asked = record.seq, record.payload
        if isinstance(asked, Requested) and asked.purpose == "reply" and asked.base is None:
            break
    found, complete = _follow(log, head, seq, start)
    # After a rewind, a request may be stored against one from further back.
    return found if complete else _follow(log, head, seq, 1)[0]


def _follow(log: Log, head: Head, seq: int, start: int) -> tuple[list[Stretch], bool]:
    """The lists are rebuilt with each run of events reduced to whether it covers `seq`."""
    empty: list[list[bool]] = [[] for _ in _Account.__struct_fields__]
    known: dict[int | None, list[list[bool]]] = {None: empty}
    found: list[Stretch] = []
    last, complete = None, True
    for number, _, request in skim(log, head, {Requested.kind: _Request}, start):
        if request.purpose != "reply":
            continue
        if (base := known.get(request.base)) is None:
            complete = False
            continue
        lists = []
        for name, old in zip(_Account.__struct_fields__, base, strict=True):
            edits = [
                {"new": edit["new"][0] <= seq <= edit["new"][1]} if type(edit) is dict else edit
                for edit in getattr(request.lists, name)
            ]
            lists.append(replayed(edits, old))
        known[number] = lists
        if number > seq:
            fate = [True in covering for covering in lists]
            if fate == last:
                found[-1] = Stretch(found[-1].first, number, found[-1].requests + 1)
            else:
                found.append(Stretch(number, number, 1))
            last = fate
    return found, complete
