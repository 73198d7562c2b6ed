"""One request from one state: repair, fit, lay out, encode, and account."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from .._events.data import digest, dumps
from .._events.errors import InvalidInput, OverBudget
from .._events.kinds import Payload, Rebuilt, Record, Span, ToolSaid
from .._events.ranges import ranges
from .._formats import encode
from .._formats.parts import Draft, Encoded
from .._workset.fold import apply
from .._workset.gauge import Gauge
from .._workset.state import State
from .._workset.steps import Entry
from . import cache
from .cut import cut, live_request
from .layout import Layout, account, lay_out
from .meter import MESSAGE, Meter

UNFINISHED = "This call did not finish, and its result is unknown."
_SCHEMA_PARAMS = ("response_format", "text", "output_config", "response_json_schema")


class Ask(Struct, frozen=True, kw_only=True):
    """What the caller wants from one request."""

    format: str
    model: str
    tools: list[Any] = []
    params: dict[str, Any] = {}
    cache: bool = True
    cache_key: str | None = None
    count: Callable[[str], int] | None = None


class Assembled(Struct, kw_only=True):
    before: list[Payload]
    """Repairs and curation, which must be logged ahead of the request."""
    body: dict[str, Any]
    head: str
    estimate: int
    layers: dict[str, int]
    budget: int | None
    cached: int
    rebuild: int | None
    account: dict[str, list[Any]]
    sources: list[Entry]


def repairs(state: State) -> list[ToolSaid]:
    """A result for each call that has none, because no provider accepts a call without."""
    return [
        ToolSaid(items=[{"call_id": c.id, "content": UNFINISHED, "error": True}], repair=c.event)
        for c in state.open.values()
        if not c.repaired
    ]


def assemble(state: State, ask: Ask, now: float) -> Assembled:
    """Leaves `state` as it is. Raises `OverBudget` if what must be sent cannot fit."""
    return _Assembly(state.clone(), ask, now).run()


class _Assembly:
    """Sizes here are the counter's own; what usage has taught is applied only at the edges."""

    def __init__(self, state: State, ask: Ask, now: float) -> None:
        self.state, self.ask, self.now = state, ask, now
        self.meter = Meter(ask.count, ask.format, ask.model)
        self.prices = state.recipe.prices or cache.usual_prices(ask.format, ask.model)
        learned = state.gauges.get(ask.model, Gauge())
        self.gauge = learned if ask.count is None else Gauge(ceiling=learned.ceiling)
        # The order of the tools does not void thinking, but any other change does.
        self.head = digest(b"".join(sorted(map(dumps, ask.tools))))
        definitions = [ask.tools, *(ask.params.get(name) for name in _SCHEMA_PARAMS)]
        self.fixed = {
            "tools": sum(self.meter.definitions(dumps(data)) for data in definitions if data),
            "instructions": sum(self.meter.entry(b.entry) for b in state.instructions.values()),
        }
        self.head_tokens = sum(self.fixed.values())

    def run(self) -> Assembled:
        state = self.state
        before: list[Payload] = [*repairs(state)]
        for repair in before:
            apply(state, Record(state.seq + 1, self.now, repair))
        state.retool(self.ask.format, self.head)
        if not state.steps and not state.instructions:
            raise InvalidInput("there is nothing to send: the session has no messages in force")
        budget = state.recipe.budget
        hard = None if budget is None else self.gauge.room(budget)
        limit = min((n for n in (hard, self.gauge.ceiling) if n is not None), default=None)

        # What a format's rules add is known only after encoding, so a near miss goes round again.
        reserve = 0
        while True:
            state, rebuilt, smallest = self._fit(limit, reserve)
            layout = lay_out(state)
            size = self.head_tokens + sum(map(self.meter.entry, layout.entries))
            encoded = encode(self._draft(layout, size))
            added = sum(MESSAGE + self.meter.text(text) for text in encoded.added)
            if limit is None or size + added <= limit:
                break
            if smallest:
                if hard is not None and size + added > hard:
                    raise self._over(state, size + added)
                break  # Under the budget, and as small as it gets: the provider may yet take it.
            reserve = max(added, reserve + 1)
        return self._finish(state, before, rebuilt, layout, encoded, size + added)

    def _fit(self, limit: int | None, reserve: int) -> tuple[State, Rebuilt | None, bool]:
        """The state to send, the cut that made it, and whether it is still too large."""
        state = self.state
        size = self.meter.steps(state.steps)
        if limit is None or size <= (room := limit - self.head_tokens - reserve):
            return state, None, False
        if not state.steps:
            return state, None, True
        plan = cut(state, self.meter, room)
        if not plan.dropped and not plan.stubs:
            return state, None, True
        rebuilt = Rebuilt(
            why="the provider refused a request as too long"
            if limit == self.gauge.ceiling
            else "over budget",
            dropped=plan.dropped,
            stubs=plan.stubs,
            before=self.gauge.tokens(self.head_tokens + size),
            after=0,
        )
        state = state.clone()
        apply(state, Record(state.seq + 1, self.now, rebuilt))
        return state, rebuilt, plan.size > room

    def _draft(self, layout: Layout, size: int) -> Draft:
        ask, minimum = self.ask, self.prices.minimum
        marks: list[int] = []
        if ask.cache and size >= minimum:
            marks = [0] * (self.head_tokens >= minimum) + [len(layout.entries)]
        return Draft(
            format=ask.format,
            model=ask.model,
            system=[entry.turn for entry in layout.system],
            turns=layout.turns,
            tools=ask.tools,
            params=ask.params,
            marks=tuple(sorted(set(marks))),
            cache_key=ask.cache_key if marks else None,
        )

    def _over(self, state: State, size: int) -> OverBudget:
        budget, needed = state.recipe.budget or 0, self.gauge.tokens(size)
        parts = dict(self.fixed)
        if live := live_request(state.steps):
            parts[f"the user's message (event {live.seq})"] = self.meter.step(live)
        parts["the newest step at its shortest, and framing"] = size - sum(parts.values())
        listed = ", ".join(f"{k} {round(n * self.gauge.scale):,}" for k, n in parts.items() if n)
        return OverBudget(
            f"the request needs {needed:,} tokens and the budget is {budget:,}: {listed}",
            needed,
            budget,
        )

    def _finish(
        self,
        state: State,
        before: list[Payload],
        rebuilt: Rebuilt | None,
        layout: Layout,
        encoded: Encoded,
        size: int,
    ) -> Assembled:
        tokens = self.gauge.tokens(size)
        layers = {name: int(n * self.gauge.scale) for name, n in self.fixed.items()}
        layers["recent"] = tokens - sum(layers.values())
        cached = 0
        if self._may_read_cache(state):
            cached = self.gauge.tokens(
                min(cache.shared_prefix(state, self.meter, self.head_tokens), size)
            )
        held, partial = account(layout, encoded.silent)
        partial += [Span(seq, seq, f"part:{name}") for seq, name in encoded.omitted]
        silent = [Span(seq, seq, "not_carried") for seq in encoded.silent]
        return Assembled(
            before=[*before, replace(rebuilt, after=tokens)] if rebuilt else before,
            body=encoded.body,
            head=self.head,
            estimate=size,
            layers=layers,
            budget=state.recipe.budget,
            cached=cached if cached >= max(self.prices.minimum, self.gauge.overhead + 1) else 0,
            rebuild=state.seq if rebuilt else None,
            account={"held": ranges(held), "partial": partial, "gone": state.gone + silent},
            sources=layout.system + layout.entries,
        )

    def _may_read_cache(self, state: State) -> bool:
        unmarked = self.ask.format == "anthropic" and not self.ask.cache
        return not unmarked and cache.is_warm(state, self.meter, self.head, self.prices, self.now)
