"""Making a request, logging it, and reading it back."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from .._assembly import delta
from .._assembly.aside import Prompt, assemble_aside
from .._assembly.assemble import Ask, Assembled, assemble
from .._assembly.report import Explanation, Report, explain, report
from .._events.data import digest, loads, plain
from .._events.errors import InvalidInput, NotFound, erased
from .._events.kinds import Record, Requested, Tombstone
from .._formats import check_format, check_params, history_key
from .._formats.tools import convert_tools
from .._privacy.scrubbing import after_expiry
from .._stores.log import Damaged
from .._workset.lifetime import horizon
from .context import Sources
from .events import Event
from .inputs import EventRef, Time, name_of, number_of
from .journal import Batch, Journal
from .moves import Move


class Request:
    """A request for a provider, with the account of what it holds."""

    format: str
    model: str
    purpose: str
    """It is "reply"; or for a request that `maintain` made, the name of its step."""

    def __init__(
        self, journal: Journal, record: Record, pieces: delta.Pieces, *, logged: bool = True
    ) -> None:
        assert isinstance(record.payload, Requested)
        self._journal = journal
        self._logged = record.payload
        self._pieces = pieces
        self._last = record.seq - 1
        self._seq = record.seq if logged else None
        self.format = record.payload.format
        self.model = record.payload.model
        self.purpose = record.payload.purpose

    @property
    def id(self) -> int:
        """The number of its event. A preview has none, and its id is 0."""
        return self._seq or 0

    @property
    def seq(self) -> int:
        return self.id

    @cached_property
    def body(self) -> dict[str, Any]:
        """The keyword arguments of the SDK's call, as plain JSON data."""
        body: dict[str, Any] = loads(self._pieces.data)
        return body

    @cached_property
    def report(self) -> Report:
        return report(self._logged, self._pieces.lists)

    def explain(self, event: EventRef) -> Explanation:
        """Whether an event is in this request, and if not, why."""
        fetch = self._journal.fetch
        record = event._record if isinstance(event, Event) else fetch(number_of(event))
        return explain(record, self._last, self._pieces.lists, self._earlier)

    def _earlier(self, seq: int) -> Record:
        if seq > self._last:
            raise NotFound(f"event {seq} came after this request")
        return self._journal.fetch(seq)

    def __repr__(self) -> str:
        return f"<Request {self.id or 'preview'} {self.format} {self.report.tokens:,} tokens>"


def ask(
    journal: Journal,
    format: str,
    model: str,
    tools: Sequence[Any] | None,
    params: Mapping[str, Any] | None,
    cache: bool,
) -> Ask:
    check_format(format)
    given, settings = plain(tools or [], "tools"), plain(params or {}, "params")
    if isinstance(given, dict) and format == "gemini":
        given = [given]  # Its API takes one tool without a list around it.
    if not isinstance(given, list):
        raise InvalidInput("tools must be a list of tool definitions")
    if not isinstance(settings, dict):
        raise InvalidInput("params must be a dict of the provider's settings")
    check_params(format, settings)
    return Ask(
        format=format,
        model=name_of("model", model),
        tools=convert_tools(format, given),
        params=settings,
        cache=cache,
        cache_key=digest(journal.name.encode()),
        code=journal.code,
    )


def _cut_up(wanted: Ask, made: Assembled) -> delta.Pieces:
    return delta.cut_up(made.body, history_key(wanted.format), made.account)


def _payload(
    wanted: Ask, made: Assembled, check: str, lists: dict[str, list[Any]], base: int | None
) -> Requested:
    return Requested(
        format=wanted.format,
        model=wanted.model,
        base=base,
        lists=lists,
        check=check,
        head=made.head,
        estimate=made.estimate,
        layers=made.layers,
        budget=made.budget,
        cached=made.cached,
        rebuild=made.rebuild,
    )


def preview(journal: Journal, wanted: Ask, now: float, move: Move | None) -> Request:
    state = journal.current(now).state
    made = assemble(state, wanted, now, Sources(journal, move))
    record = Record(state.seq + 1, now, _payload(wanted, made, "", {}, None))
    return Request(journal, record, _cut_up(wanted, made), logged=False)


def request(
    journal: Journal, wanted: Ask, now: float, key: str | None, time: Time | None, move: Move | None
) -> Request:
    # Assembled ahead of the lock, because the caller's counter may be slow. A retry skips this:
    # it must return its first request even if no new one could be made.
    seen, context = journal.current(now), Sources(journal, move)
    retry = key is not None and journal.log.keyed(seen.head.id, name_of("key", key))
    early = None if retry else assemble(seen.state, wanted, now, context)
    written: list[tuple[delta.Pieces, int]] = []

    def build(batch: Batch) -> list[Record]:
        fresh = batch.start.head == seen.head and not batch.records
        made = early if early and fresh else assemble(batch.state, wanted, now, context)
        for payload in made.before:
            batch.add(payload, masked=True)
        batch.masker.values |= context.masker.values if context.masker else {}
        pieces = _cut_up(wanted, made)
        lists, base = delta.store(pieces, _base(batch), made.sources)
        written.append((pieces, base.depth + 1 if base else 1))
        check = delta.fingerprint(pieces.data)
        return [batch.add(_payload(wanted, made, check, lists, base.seq if base else None))]

    intent = ("request", wanted.format, wanted.model, wanted.tools, wanted.params, move)
    (record,) = journal.write(build, key=key, intent=intent, time=time)
    if not written:
        return replay(journal, record.seq)
    pieces, depth = written[0]
    journal.base = record, delta.Base(record.seq, depth, pieces.lists)
    return Request(journal, record, pieces)


def aside(batch: Batch, wanted: Ask, purpose: str, prompt: Prompt) -> Request:
    """Logs a request of our own, which is no part of the conversation."""
    made = assemble_aside(batch.state, wanted, prompt)
    pieces = _cut_up(wanted, made)
    lists, _ = delta.store(pieces, None, ())
    payload = _payload(wanted, made, delta.fingerprint(pieces.data), lists, None)
    return Request(batch.journal, batch.add(replace(payload, purpose=purpose)), pieces)


def _base(batch: Batch) -> delta.Base | None:
    journal, asked = batch.journal, batch.state.asked
    if asked is None:
        return None
    # The very object, since a rollback or an erasure can give its number to another request.
    if (known := journal.base) and known[0].payload is asked.payload:
        return known[1]
    _, pieces, depth = restore(journal, asked.seq)
    return delta.Base(asked.seq, depth, pieces.lists)


def restore(journal: Journal, seq: int) -> tuple[Record, delta.Pieces, int]:
    log = journal.log
    with log.database.reading():
        record = link = journal.fetch(seq)
        session = log.head(journal.name).id
        chain: list[Requested] = []
        earlier = log.backwards(session, [Requested.kind, Tombstone.kind], seq - 1)
        while True:
            if isinstance(gone := link.payload, Tombstone):
                raise erased(f"request {seq}", gone.reason, ", and cannot be replayed")
            if not isinstance(link.payload, Requested):
                raise NotFound(f"event {link.seq} is of kind {link.payload.kind!r}, not a request")
            chain.append(link.payload)
            if (base := link.payload.base) is None:
                break
            link = next((r for r in earlier if r.seq <= base), link)
            link = link if link.seq == base else log.pick(session, [base])[base]
        try:
            pieces = delta.restore(chain[::-1], lambda numbers: log.pick(session, numbers))
        except ValueError as error:
            raise Damaged(f"session {journal.name!r}", seq, str(error)) from error
    return record, pieces, len(chain)


def replay(journal: Journal, seq: int) -> Request:
    record, pieces, _ = restore(journal, seq)
    if seq < horizon(journal.refresh().state, journal.clock()):
        require_no_working_state(journal, record, pieces)
    return Request(journal, record, pieces)


def require_no_working_state(journal: Journal, record: Record, pieces: delta.Pieces) -> None:
    """For a request from before an expiry, which `store.expire()` may not have reached yet."""
    assert isinstance(record.payload, Requested)
    held = journal.log.pick(journal.log.head(journal.name).id, set(delta.held_by(pieces)))
    lost = any(after_expiry(r).kind != r.payload.kind for r in held.values())
    if lost or record.payload.purpose != "reply" or pieces.lists.get("noted"):
        raise erased(f"request {record.seq}", "expired", " with the working state that it held")
