"""Which requests held an event, from their stored accounts."""

from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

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


class Holders(NamedTuple):
    stretches: list[Stretch]
    """Of the requests for a reply that came after the event."""
    readers: list[tuple[int, str]]
    """The requests of `maintain` that quoted it, with their purposes."""


def holders(log: Log, head: Head, seq: int) -> Holders:
    start = seq
    for record in log.backwards(head.id, [Requested.kind], seq):
        start, asked = record.seq, record.payload
        if isinstance(asked, Requested) and asked.purpose == "reply" and asked.base is None:
            break
    found, complete = _follow(log, head, seq, start)
    # After a rewind, a request may be stored against one from further back.
    return found if complete else _follow(log, head, seq, 1)[0]


def _follow(log: Log, head: Head, seq: int, start: int) -> tuple[Holders, bool]:
    """The lists are rebuilt with each run of events reduced to whether it covers `seq`."""
    empty: list[list[bool]] = [[] for _ in _Account.__struct_fields__]
    known: dict[int | None, list[list[bool]]] = {None: empty}
    found: list[Stretch] = []
    readers, last, complete = [], None, True
    for number, _, request in skim(log, head, {Requested.kind: _Request}, start):
        if request.purpose != "reply":
            if any(edit["new"][0] <= seq <= edit["new"][1] for edit in request.lists.held):
                readers.append((number, request.purpose))
            continue
        if (base := known.get(request.base)) is None:
            complete = False
            continue
        known[number] = lists = [
            _covering(edits, old, seq) if edits else []
            for edits, old in zip(astuple(request.lists), base, strict=True)
        ]
        if number > seq:
            fate = [True in covering for covering in lists]
            if fate == last:
                found[-1] = Stretch(found[-1].first, number, found[-1].requests + 1)
            else:
                found.append(Stretch(number, number, 1))
            last = fate
    return Holders(found, readers), complete


def _covering(edits: list[Any], old: list[bool], seq: int) -> list[bool]:
    if edits == [[0, len(old)]]:
        return old
    return replayed(
        [{"new": e["new"][0] <= seq <= e["new"][1]} if type(e) is dict else e for e in edits], old
    )
