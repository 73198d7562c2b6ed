"""A state weighed against its budget, and the rebuild that it needs or would gain from."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from .._events.errors import OverBudget
from .._events.kinds import Author, Rebuilt, Record
from .._events.rules import Rule
from .._workset.fold import apply
from .._workset.gauge import Gauge
from .._workset.state import State
from . import cache
from .curator.plan import live_request, plan
from .layout import head, lay_out
from .meter import Meter
from .schedule import KEPT, why_now


class Fit(NamedTuple):
    state: State
    rebuilt: Rebuilt | None = None
    too_large: bool = False
    """Even though nothing more can go."""


class Fitting:
    """Sizes here are the counter's own; what usage has taught is applied only at the edges."""

    def __init__(self, state: State, meter: Meter, tools: int, rules: Sequence[Rule]) -> None:
        self.state, self.meter, self.rules = state, meter, rules
        self.prices = state.recipe.prices or cache.usual_prices(meter.format, meter.model)
        learned = state.gauges.get(meter.model, Gauge())
        self.gauge = Gauge(ceiling=learned.ceiling) if meter.exact else learned
        self.fixed = {"tools": tools, "instructions": sum(map(meter.entry, head(state)))}
        self.head = sum(self.fixed.values())
        budget = state.recipe.budget
        self.hard = None if budget is None else self.gauge.room(budget)
        self.limit = min(
            (n for n in (self.hard, self.gauge.ceiling) if n is not None), default=None
        )
        self._pinned = sum(meter.entry(group.entry) for group in state.shown.groups)
        self._size = meter.steps(state.steps) + sum(meter.entry(p.entry) for p in state.pages)

    def fit(self, reserve: int, warm: bool) -> Fit:
        """The state to send, with `reserve` tokens to spare."""
        if self.limit is None:
            return Fit(self.state)
        room = self.limit - self.head - self._pinned - reserve
        if self._size > room:
            refused = self.limit == self.gauge.ceiling
            why = "the provider refused a request as too long" if refused else "over budget"
            return self._rebuild(room, why, "rule", warm, kept=0.6)
        if due := why_now(self.state, self.meter, self.prices, room, self._size, warm):
            return self._rebuild(room, due, "rule", warm, kept=KEPT)
        return Fit(self.state)

    def rebuild_now(self, why: str, warm: bool) -> Fit:
        room = max(2 * self._size, 2_000)
        if self.limit is not None:
            room = min(room, self.limit - self.head - self._pinned)
        return self._rebuild(room, why, "application", warm, kept=KEPT)

    @property
    def tokens(self) -> int:
        return self.gauge.tokens(self.head + self._pinned + self._size)

    def _rebuild(self, room: int, why: str, by: Author, warm: bool, *, kept: float) -> Fit:
        made = plan(self.state, self.meter, room, self.rules, kept)
        if not made.changes or made.size >= self._size:
            return Fit(self.state, too_large=self._size > room)
        event = Rebuilt(
            why=why,
            by=by,
            dropped=made.dropped,
            stubs=made.stubs,
            notes=made.notes,
            since=made.since,
            before=self.tokens,
            after=0,
        )
        state = self.state.clone()
        apply(state, Record(state.seq + 1, 0, event))
        size = self.head + sum(map(self.meter.entry, lay_out(state).entries))
        # The tokens that would have been read from the cache, and are now written to it.
        lost = 0
        if warm:
            unsent = self.head + self._pinned + self._size - self.shared(self.state)
            lost = max(size - unsent - self.shared(state), 0)
        after, prices = self.gauge.tokens(size), self.prices
        event = replace(
            event,
            after=after,
            cost=round(lost * self.gauge.scale * max(prices.write - prices.read, 0)),
            saving=round((event.before - after) * prices.read),
        )
        return Fit(state, event, made.size > room)

    def shared(self, state: State) -> int:
        return cache.shared_prefix(state, self.meter, self.head)

    def over(self, state: State, size: int) -> OverBudget:
        budget, needed = state.recipe.budget or 0, self.gauge.tokens(size)
        parts = dict(self.fixed)
        if items := [item for item in state.work.values() if not item.is_rule]:
            largest = max(items, key=lambda item: len(item.text)).name.strip("\0")
            pinned = sum(self.meter.entry(group.entry) for group in state.shown.groups)
            parts[f"the working set (its largest entry is {largest!r})"] = pinned
        if live := live_request(state.steps):
            parts[f"the user's message (event {live.seq})"] = self.meter.step(live)
        parts["the newest step at its shortest, and framing"] = size - sum(parts.values())
        listed = ", ".join(f"{k} {round(n * self.gauge.scale):,}" for k, n in parts.items() if n)
        return OverBudget(
            f"the request needs {needed:,} tokens and the budget is {budget:,}: {listed}",
            needed,
            budget,
        )
