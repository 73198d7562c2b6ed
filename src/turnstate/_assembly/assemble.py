"""One request from one state: repair, fit, lay out, encode, and account."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from .._base.data import dumps
from .._base.errors import InvalidInput
from .._curator.actions import Action
from .._curator.interface import Curation, Curator
from .._curator.keeping import unseen
from .._curator.marked_calls import retold
from .._curator.pointers import in_place, is_whole, pointers
from .._events.fingerprints import tools_head
from .._events.kinds import Caching, Payload, Rebuilt, Record, Span, ToolSaid
from .._formats import encode
from .._formats.parts import Draft, Encoded
from .._formats.structured import schemas_in
from .._settings.recipe import Recipe, tightest
from .._settings.tool_roles import ToolRole
from .._state.fold import apply
from .._state.items import Key
from .._state.state import State
from .._tokens.meter import MESSAGE, Meter
from . import cache, media_limits
from .adapting import adapted
from .fitting import Fit, Fitting
from .layout import Layout, account, lay_out
from .offered import annotated_roles, recall_offer

UNFINISHED = "This call did not finish, and its result is unknown."


class Ask(Struct, frozen=True, kw_only=True):
    """What the caller wants from one request."""

    format: str
    model: str
    tools: list[Any] = []
    params: dict[str, Any] = {}
    cache: bool = True
    cache_key: str | None = None
    given_tools: list[Any] = []
    """The tools before they were converted to this format."""
    code: Recipe
    """For the functions in it; the settings in force are those of the log."""
    curator: Curator

    @property
    def meter(self) -> Meter:
        return Meter(self.code.count, self.format, self.model, self.tools)


class Assembled(Struct, kw_only=True):
    before: list[Payload]
    """Repairs and curation, which must be logged ahead of the request."""
    body: dict[str, Any]
    head: str
    estimate: int
    layers: dict[str, int]
    budget: int | None
    cached: int
    caching: Caching | None = None
    rebuild: int | None
    account: dict[str, list[Any]]
    recall: str | None = None
    sources: list[dict[str, str]]


def repairs(state: State) -> list[ToolSaid]:
    """A result for each call that has none, because providers insist, unless it may run on."""
    return [
        ToolSaid(items=[{"call_id": c.id, "content": UNFINISHED, "error": True}], repair=c.event)
        for c in state.open.values()
        if not (c.repaired or c.running)
    ]


class Assembly:
    """One request in the making. It works on a copy of `state`, and does no I/O.

    Search hits depend on what the request will hold, so the shell looks them up between two
    calls: `make_room` settles what stays, and `finish` takes the hits and writes the request.
    So does what a read that answers "unchanged" points to: after `finish`, the shell looks up the
    `pointers`, hands each result to `restore`, and if that took any, calls `finish` again.
    """

    def __init__(self, state: State, ask: Ask, now: float, updates: Iterable[Payload]) -> None:
        """`updates` bring in what lies outside the session's state, such as a subject's facts."""
        self.state = state = state.clone()
        self._ask, self._now = ask, now
        self._before: list[Payload] = []
        self._rebuild: int | None = None
        self._weighed: tuple[int, Fitting] | None = None
        self._add([*repairs(state), *updates])
        self._head = tools_head(ask.tools)
        state.offer(recall_offer(ask.tools, state.recipe))
        state.retool(ask.format, self._head)
        if not (state.steps or state.instructions or state.work):
            raise InvalidInput("there is nothing to send; add a message first, as with chat.user")
        self._tools = definition_tokens(ask, ask.meter)
        self._prices = cache.prices_for(state, ask.meter, ask.params)
        self._changed = cache.changes(state, ask.meter, self._head, ask.tools, ask.params)
        self._alive, self._head_alive = cache.alive(state, self._prices, now)
        self._warm = self._alive and not self._changed
        if told := retold(state):
            why = "a call stated a value that has been replaced"
            self._log_rebuild(self._fitting().carry_out(told, why, self._warm))
        media = self._media(state)
        self._has_media = media.has_any
        if stubs := media.stubs([ask.tools, ask.params]):
            self._log_rebuild(
                self._fitting().carry_out(
                    Curation([], stubs, [], None, 0), media_limits.WHY, self._warm
                )
            )

    def _media(self, state: State) -> media_limits.MediaRoom:
        return media_limits.MediaRoom(state, self._ask.format, self._ask.model)

    def _log_rebuild(self, rebuilt: Payload | None) -> None:
        if rebuilt:
            self._add([rebuilt])
            self._rebuild = self.state.seq

    def _add(self, events: Iterable[Payload]) -> None:
        for event in events:
            self._before.append(event)
            apply(self.state, Record(self.state.seq + 1, self._now, event))

    def _fitting(self) -> Fitting:
        """Of the state as it is now, which changes only when an event is added."""
        ask = self._ask
        if (known := self._weighed) and known[0] == self.state.seq and known[1].state is self.state:
            return known[1]
        fitting = Fitting(
            self.state,
            ask.meter,
            self._tools,
            ask.code.rules,
            ask.curator,
            annotated_roles(ask.given_tools),
        )
        fitting.prices, self._weighed = self._prices, (self.state.seq, fitting)
        return fitting

    def make_room(self, tokens: int) -> int:
        """Frees up to `tokens` for search hits, and returns how many they may take."""
        self._log_rebuild(self._fitting().make_room(tokens, self._warm))
        return min(tokens, self._fitting().free())

    def pointers(self) -> tuple[list[Action], Mapping[str, ToolRole]]:
        """Those that can be changed at no cost to the cache, and the roles of the tools."""
        state, roles = self.state, self._fitting().roles
        if not state.steps:
            return [], roles
        first = unseen(state.steps)[-1].seq
        first = first if state.edited is None else min(first, state.edited)
        return list(pointers(state.steps[state.index(first) :], roles)), roles

    def restore(self, pointer: Action, source: int, text: str) -> bool:
        """Shows an earlier result in a pointer's place, if the request lacks it and has room."""
        state, fitting = self.state, self._fitting()
        if is_whole(state, source):
            return False
        whole = part = fitting.free()
        new = unseen(state.steps)
        if any(step.seq == pointer.step for step in new):  # Older steps make way for it.
            asked = fitting.meter.steps(step for step in new if step.role == "assistant")
            whole = max(whole, fitting.for_newest() - asked)
            part = whole // 2
        if (stub := in_place(pointer.outcome, source, text, whole, part, fitting.meter)) is None:
            return False
        event = Rebuilt(
            why="a read pointed to a result that was cut",
            curator=self._ask.curator.name,
            stubs=[stub],
            before=fitting.tokens,
            after=0,
        )
        self._add([event])
        self._before[-1] = replace(event, after=self._fitting().tokens)
        return True

    def _forecast(self, fitting: Fitting, fit: Fit, body: dict[str, Any]) -> tuple[Caching, int]:
        """What to record about the cache, and the tokens that should be read from it."""
        ask, state, rebuilt = self._ask, fit.state, bool(fit.rebuilt or self._rebuild)
        new = cache.caching_of(state, fitting.meter, ask.tools, ask.params, body)
        breaks = cache.breaks(state, new, self._changed, rebuilt, not self._alive)
        shared = fitting.shared(state) if self._head_alive and not self._changed else 0
        if not (self._alive and new.ttl):  # A provider that needs marks reads only up to one.
            shared = min(shared, fitting.head) if new.head_ttl else 0
        return replace(new, breaks=breaks), shared

    def finish(self, hits: Payload | None = None) -> Assembled:
        """Raises `OverBudget` if what must be sent cannot fit."""
        self._add([hits] if hits else [])
        fitting = self._fitting()
        fit, layout, encoded, size = _encode_within(fitting, self._ask, self._warm)
        gauge, state = fitting.gauge, fit.state
        if self._has_media:
            self._media(state).check(encoded.body)
        tokens = gauge.tokens(size)
        caching, shared = self._forecast(fitting, fit, encoded.body)
        shared = min(shared, size)
        held = account(state, layout, encoded.silent)
        held["outgrown"] = _outgrown(fitting, state)
        held["partial"] += [Span(seq, seq, f"part:{name}") for seq, name in encoded.omitted]
        if fit.rebuilt:
            self._before.append(replace(fit.rebuilt, after=tokens))
            self.state, self._rebuild = state, state.seq
        return Assembled(
            before=list(self._before),
            body=encoded.body,
            head=self._head,
            estimate=size,
            layers=_layers(fitting, layout, tokens),
            budget=fitting.budget,
            cached=gauge.tokens(shared) if shared and shared >= fitting.prices.minimum else 0,
            caching=caching,
            rebuild=self._rebuild,
            account=held,
            recall=state.recall if state.pages else None,
            sources=[entry.shared for entry in (*layout.system, *layout.entries)],
        )


def _outgrown(fitting: Fitting, state: State) -> list[tuple[str]]:
    """The typed states that take more than their share of the budget. They are sent whole."""
    found, budget = [], tightest(state.recipe)
    room = budget and fitting.gauge.room(budget)
    for name, declared in state.declared.items():
        item = state.work.get(Key("state", name))
        if item and room and fitting.meter.text(item.text) > declared.share * room:
            found.append((name,))
    return found


def definition_tokens(ask: Ask, meter: Meter) -> int:
    schemas = (meter.definitions(dumps(data)) for data in schemas_in(ask.params) if data)
    return meter.tools(ask.tools) + sum(schemas)


def _encode_within(fitting: Fitting, ask: Ask, warm: bool) -> tuple[Fit, Layout, Encoded, int]:
    """What a format's rules add is known only after encoding, so a near miss goes round again."""
    meter, reserve = fitting.meter, 0
    while True:
        fit = fitting.fit(reserve, warm)
        whole = lay_out(fit.state)
        layout = adapted(fit.state, whole, ask.format)
        size = fitting.head + sum(map(meter.entry, layout.entries))
        encoded = encode(_draft(fitting, fit.state, ask, layout, size))
        added = sum(MESSAGE + meter.text(text) for text in encoded.added)
        size += added
        if fit.too_large and fitting.hard is not None and size > fitting.hard:
            raise fitting.over(fit.state, size)
        # What is only over a size that was once refused is sent: the provider may yet take it.
        if fit.too_large or fitting.limit is None or size <= fitting.limit:
            return fit, layout, encoded, size
        added += max(
            sum(map(meter.entry, layout.entries)) - sum(map(meter.entry, whole.entries)), 0
        )
        reserve = max(added, reserve + 1)


def _draft(fitting: Fitting, state: State, ask: Ask, layout: Layout, size: int) -> Draft:
    minimum = fitting.prices.minimum
    marks: set[int] = set()
    if ask.cache and size >= minimum:
        marks = {len(layout.entries)} | ({0} if fitting.head >= minimum else set())
        if state.settled:
            marks.add(len(layout.before(state.settled)))
    return Draft(
        format=ask.format,
        model=ask.model,
        system=[entry.turn for entry in layout.system],
        turns=layout.turns,
        tools=ask.tools,
        params=ask.params,
        marks=tuple(sorted(marks)),
        cache_key=ask.cache_key if marks else None,
    )


def _layers(fitting: Fitting, layout: Layout, tokens: int) -> dict[str, int]:
    sizes = dict(fitting.fixed)
    for place in layout.placed:
        if place.layer != "recent":
            size = sum(map(fitting.meter.entry, place.entries))
            sizes[place.layer] = sizes.get(place.layer, 0) + size
    layers = {name: int(size * fitting.gauge.scale) for name, size in sizes.items() if size}
    if fitting.state.recipe.history:  # What the provider adds is no part of the history.
        layers["instructions"] = layers.get("instructions", 0) + fitting.gauge.overhead
    return {**layers, "recent": tokens - sum(layers.values())}
