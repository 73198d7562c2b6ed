"""Logging a request whose body someone else has written, so that it replays like any other."""

from typing import Any

from msgspec.structs import replace

from ..._assembly import cache
from ..._assembly.assemble import Ask, Assembled, definition_tokens
from ..._assembly.layout import account, lay_out
from ..._events import delta, fingerprints
from ..._events.kinds import Record
from ..._state.gauge import Gauge
from ..._state.state import State
from ..journal import Batch, Journal
from .assembling import cut_up, payload_of, stored_base
from .request import Request


def verbatim(journal: Journal, wanted: Ask, body: dict[str, Any], purpose: str) -> Request:
    """`body` must be masked already. A purpose other than "reply" leaves the state as it is."""
    written: list[tuple[delta.Pieces, int]] = []

    def build(batch: Batch) -> list[Record]:
        made = _measured(batch.state, wanted, body, batch.at)
        pieces = cut_up(wanted, made)
        lists, base = delta.store(pieces, stored_base(batch), made.sources)
        written.append((pieces, base.depth + 1 if base else 1))
        check = fingerprints.body_check(pieces.data)
        payload = payload_of(wanted, made, check, lists, base.seq if base else None)
        return [batch.add(replace(payload, purpose=purpose))]

    (record,) = journal.write(build)
    pieces, depth = written[0]
    if purpose == "reply":
        journal.base = record, delta.Base(record.seq, depth, pieces.lists)
    return Request(journal, record, pieces)


def _measured(state: State, wanted: Ask, body: dict[str, Any], now: float) -> Assembled:
    """The session has followed the list in the body, so its own messages give the size."""
    layout, meter = lay_out(state), wanted.meter
    sizes = {
        "tools": definition_tokens(wanted, meter),
        "instructions": sum(map(meter.entry, layout.system)),
        "recent": sum(map(meter.entry, layout.entries)),
    }
    scale = state.gauges.get(wanted.model, Gauge()).scale
    head, prices = fingerprints.tools_head(wanted.tools), cache.prices_for(state, meter)
    shared = 0
    if cache.is_warm(state, meter, head, prices, now):
        shared = cache.shared_prefix(state, meter, sizes["tools"] + sizes["instructions"])
        shared = min(shared, sum(sizes.values()))
    return Assembled(
        before=[],
        body=body,
        head=head,
        estimate=sum(sizes.values()),
        layers={name: int(size * scale) for name, size in sizes.items() if size},
        budget=None,
        cached=int(shared * scale) if shared >= prices.minimum else 0,
        rebuild=None,
        account=account(state, layout, []),
        sources=[entry.shared for entry in (*layout.system, *layout.entries)],
    )
