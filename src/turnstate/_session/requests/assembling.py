"""Making the next request, and logging it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..._assembly.assemble import Ask, Assembled, Assembly
from ..._assembly.maintenance_request import Prompt, assemble_maintenance
from ..._base.data import loads, plain
from ..._base.errors import InvalidInput
from ..._events import delta, fingerprints
from ..._events.kinds import Expired, Record, Requested
from ..._formats import check_format, check_params, history_key, wire_format
from ..._formats.tools import convert_tools
from ..._state.fold import apply
from ..._state.lifetime import is_due
from ..._state.state import State
from ..inputs import Time, name_of
from ..journal import Batch, Journal, StateAtHead
from .context import Sources
from .policy import Move
from .replaying import replay, restore
from .request import Request

_FEW_MESSAGES = 24
"""Pointing to so few takes little disk, and less time than reading the last request back."""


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
    if isinstance(given, dict) and wire_format(format).tools.lone:
        given = [given]
    if not isinstance(given, list):
        raise InvalidInput("tools must be a list of tool definitions")
    if not isinstance(settings, dict):
        raise InvalidInput("params must be a dict of the provider's settings")
    check_params(format, settings)
    return Ask(
        format=format,
        model=name_of("model", model),
        tools=convert_tools(format, given),
        given_tools=given,
        params=settings,
        cache=cache,
        cache_key=fingerprints.cache_key(journal.name),
        code=journal.code,
        curator=journal.curator,
    )


def cut_up(wanted: Ask, made: Assembled) -> delta.Pieces:
    return delta.cut_up(made.body, history_key(wanted.format), made.account)


def payload_of(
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
        caching=made.caching,
        rebuild=made.rebuild,
        recall=made.recall,
        labels=True,
    )


def _assemble(state: State, wanted: Ask, now: float, sources: Sources) -> Assembled:
    """The shell's part in assembling: it fetches what the pure steps need, as they need it."""
    meter = wanted.meter
    assembly = Assembly(state, wanted, now, sources.updates(state, meter))
    hits = None
    if tokens := sources.wanted(assembly.state):
        room = assembly.make_room(tokens)
        hits = sources.find(assembly.state, meter, room)
    made = assembly.finish(hits)
    while sources.bring_back(assembly):
        made = assembly.finish()
    return made


def preview(journal: Journal, wanted: Ask, now: float, move: Move | None) -> Request:
    state = journal.refresh().state
    if is_due(state, now):  # On a copy, since an expiry that is logged cannot be undone.
        state = state.clone()
        apply(state, Record(state.seq + 1, now, Expired()))
    made = _assemble(state, wanted, now, Sources(journal, move))
    record = Record(state.seq + 1, now, payload_of(wanted, made, "", {}, None))
    return Request(journal, record, cut_up(wanted, made), logged=False)


class Early(NamedTuple):
    """A request assembled ahead of the lock. It is used if the log has not moved since."""

    seen: StateAtHead
    made: Assembled
    sources: Sources


def assemble_early(journal: Journal, wanted: Ask, now: float, move: Move | None) -> Early:
    """The application's counter or embedder may be slow, and other writers should not wait."""
    seen, sources = journal.current(now), Sources(journal, move)
    return Early(seen, _assemble(seen.state, wanted, now, sources), sources)


def request(
    journal: Journal,
    wanted: Ask,
    now: float,
    key: str | None,
    time: Time | None,
    move: Move | None,
    early: Early | None = None,
) -> Request:
    # A retry must return its first request even if no new one could be made.
    retry = key is not None and journal.log.keyed(journal.refresh().head.id, name_of("key", key))
    if not retry and not (early and early.seen.head == journal.refresh().head):
        early = assemble_early(journal, wanted, now, move)
    written: list[tuple[delta.Pieces, int]] = []

    def build(batch: Batch) -> list[Record]:
        unmoved = early and batch.start.head == early.seen.head and not batch.records
        if early and unmoved and early.sources.still_stand(batch.state):
            made, context = early.made, early.sources
        else:
            context = Sources(journal, move, locked=True)
            made = _assemble(batch.state, wanted, now, context)
        for payload in made.before:
            batch.add(payload, masked=True)
        batch.masker.values |= context.masker.values if context.masker else {}
        pieces = cut_up(wanted, made)
        earlier = stored_base(batch, read=len(pieces.lists["history"]) > _FEW_MESSAGES)
        lists, base = delta.store(pieces, earlier, made.sources)
        written.append((pieces, base.depth + 1 if base else 1))
        check = fingerprints.body_check(pieces.data)
        return [batch.add(payload_of(wanted, made, check, lists, base.seq if base else None))]

    def intent(tools: list[Any]) -> fingerprints.Intent:
        chosen = (move.name, move.instruction, move.why) if move else None
        return fingerprints.request_intent(
            wanted.format, wanted.model, tools, wanted.params, chosen
        )

    (record,) = journal.write(
        build,
        key=key,
        intent=None if key is None else intent(wanted.given_tools),
        former=lambda first: map(intent, _once_converted(journal, wanted, first)),
        time=time,
    )
    if not written:
        return replay(journal, record.seq)
    pieces, depth = written[0]
    journal.base = record, delta.Base(record.seq, depth, pieces.lists)
    return Request(journal, record, pieces)


def _once_converted(journal: Journal, wanted: Ask, first: Record) -> Iterator[list[Any]]:
    """What the caller's tools may have been converted to when a version 1 key was written.

    Conversion may have changed since, so the tools that the first request sent count too, if they
    have the same names. A cache breakpoint may have been added to one of them.
    """
    yield wanted.tools
    if wanted.tools == wanted.given_tools or not isinstance(first.payload, Requested):
        return
    body = loads(restore(journal, first.seq)[1].data)
    sent = body.get("tools") or body.get("config", {}).get("tools", [])  # The second is Gemini's.
    if _names(sent) == _names(wanted.tools):
        yield sent
        for n, tool in enumerate(sent):
            if "cache_control" in tool:
                bare = {key: value for key, value in tool.items() if key != "cache_control"}
                yield [*sent[:n], bare, *sent[n + 1 :]]


def _names(tools: list[Any]) -> list[str | None]:
    groups = (tool.get("function_declarations") or [tool.get("function", tool)] for tool in tools)
    return [function.get("name") for group in groups for function in group]


def maintenance_request(batch: Batch, wanted: Ask, purpose: str, prompt: Prompt) -> Request:
    """Logs a request of our own, which is no part of the conversation."""
    made = assemble_maintenance(batch.state, wanted, prompt)
    pieces = cut_up(wanted, made)
    lists, _ = delta.store(pieces, None, ())
    payload = payload_of(wanted, made, fingerprints.body_check(pieces.data), lists, None)
    return Request(batch.journal, batch.add(replace(payload, purpose=purpose)), pieces)


def stored_base(batch: Batch, *, read: bool = True) -> delta.Base | None:
    """The last request, to store the next against. Without `read`, only if it is in memory."""
    journal, asked = batch.journal, batch.state.asked
    if asked is None:
        return None
    # The very object, since a rollback or an erasure can give its number to another request.
    if (known := journal.base) and known[0].payload is asked.payload:
        return known[1]
    if not read:
        return None
    _, pieces, depth = restore(journal, asked.seq)
    return delta.Base(asked.seq, depth, pieces.lists)
