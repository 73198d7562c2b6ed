"""A state weighed against its budget, and the rebuild that it needs or would gain from."""

import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from .._base.errors import OverBudget
from .._curator.interface import Curation, Curator, Scene
from .._curator.plan import summarised_only
from .._curator.schedule import summary_is_ready
from .._curator.speech import live_steps
from .._events.kinds import Rebuilt, Record
from .._settings.rules import Rule
from .._settings.tool_roles import ToolRole, combined
from .._state.fold import apply
from .._state.gauge import Gauge
from .._state.state import State
from .._state.summary import still_to_show
from .._tokens.meter import Meter
from . import cache
from .layout import head, lay_out

_LEAST_HISTORY = 500
"""Short instructions must not leave a conversation with no past at all."""
_FRAMING = 40
"""For the tags around hits, and what a format may add."""


class Fit(NamedTuple):
    state: State
    rebuilt: Rebuilt | None = None
    too_large: bool = False
    """Even though nothing more can go."""


class Fitting:
    """Sizes here are the counter's own; what usage has taught is applied only at the edges."""

    def __init__(
        self,
        state: State,
        meter: Meter,
        tools: int,
        rules: Sequence[Rule],
        curator: Curator,
        roles: Mapping[str, ToolRole],
    ) -> None:
        self.state, self.meter, self._rules, self._curator = state, meter, rules, curator
        self.roles = combined(state.recipe.tool_roles or {}, roles)
        self.prices = cache.prices_for(state, meter)
        learned = state.gauges.get(meter.model, Gauge())
        self.gauge = Gauge(ceiling=learned.ceiling) if meter.exact else learned
        if budget := state.recipe.budget:
            self.gauge = self.gauge.within(budget)
        self.fixed = {"tools": tools, "instructions": sum(map(meter.entry, head(state)))}
        self.head = sum(self.fixed.values())
        self._given = sum(int(size * self.gauge.scale) for size in self.fixed.values())
        self._given += self.gauge.overhead
        history = state.recipe.history
        totals = (state.recipe.budget, history and self._given + history)
        self.budget = min(filter(None, totals), default=None)
        """The most tokens that the whole request may have, by the tighter of the two settings."""
        self.hard = None if self.budget is None else self.gauge.room(self.budget)
        share = state.recipe.definition_share
        floor = int(self.fixed["instructions"] / share) if share else 0
        floor = floor and max(floor, self.head + _LEAST_HISTORY)
        limits = {
            "over budget": self.hard,
            "the provider refused a request as too long": self.gauge.ceiling,
            "the instructions' share fell below its floor": floor or None,
        }
        bounds = sorted((n, why) for why, n in limits.items() if n is not None)
        self.limit: int | None = bounds[0][0] if bounds else None
        self._why = bounds[0][1] if bounds else ""
        self._pinned = sum(meter.entry(group.entry) for group in state.shown.groups)
        self._size = meter.steps(state.steps) + sum(meter.entry(p.entry) for p in state.pages)

    def fit(self, reserve: int, warm: bool) -> Fit:
        """The state to send, with `reserve` tokens to spare."""
        ready = "the summary covers the older steps" * summary_is_ready(self.state, self.meter)
        if self.limit is None:
            return (
                self._apply(summarised_only(self.state), ready, warm) if ready else Fit(self.state)
            )
        room = self.limit - self.head - self._pinned - reserve
        if self._size <= room:
            due = ready or self._curator.due(self._scene(room, warm))
            fit = self._rebuild(room, due, warm) if due else Fit(self.state)
            return Fit(self.state) if fit.too_large else fit
        fit = self._rebuild(room, self._why, warm)
        if fit.too_large and (self._optional or self.state.lines):
            return self._rebuild(room + self._optional, self._why, warm, shed=True)
        return fit

    def make_room(self, tokens: int, warm: bool) -> Rebuilt | None:
        """The rebuild, if any, that leaves `tokens` for hits; or what the newest steps allow."""
        if self.limit is not None:
            room = self.limit - self.head - self._pinned
            last = self.state.steps[-(self.state.recipe.recent or 1) :]
            tokens = min(tokens + _FRAMING, max(room - self.meter.steps(last) - _FRAMING, 0))
        return self.fit(tokens, warm).rebuilt

    def carry_out(self, made: Curation, why: str, warm: bool) -> Rebuilt | None:
        """The rebuild that makes a change which is needed whatever the budget."""
        return self._apply(made, why, warm).rebuilt

    def free(self) -> int:
        taken = self.head + self._pinned + self._size + _FRAMING
        return sys.maxsize if self.limit is None else self.limit - taken

    def for_newest(self) -> int:
        """The most that the newest step can have if all leaves that may, with some to spare."""
        if self.limit is None:
            return sys.maxsize
        room, steps = self.limit - self.head - self._pinned - _FRAMING, self.state.steps
        live = live_steps(steps)
        asked = max(self.meter.steps(live[:1]), min(self.meter.steps(live), room // 2))
        return int(0.95 * room) - asked

    def rebuild_now(self, why: str, warm: bool) -> Fit:
        room = max(2 * self._size, 2_000)
        if self.limit is not None:
            room = min(room, self.limit - self.head - self._pinned)
        fit = self._rebuild(room, why, warm)
        return fit._replace(rebuilt=fit.rebuilt and replace(fit.rebuilt, by="application"))

    @property
    def tokens(self) -> int:
        return self.gauge.tokens(self.head + self._pinned + self._size)

    @property
    def _optional(self) -> int:
        groups = self.state.shown.groups
        return sum(self.meter.entry(g.entry) for g in groups if g.layer not in ("carried", "tail"))

    def _scene(self, room: int, warm: bool) -> Scene:
        return Scene(
            self.state, self.meter, room, self._size, self._rules, self.prices, warm, self.roles
        )

    def _rebuild(self, room: int, why: str, warm: bool, *, shed: bool = False) -> Fit:
        # A rebuild brings in the summary's lines for what it takes out.
        growth = 0 if shed else still_to_show(self.state)
        made = self._curator.curate(self._scene(room - growth, warm))
        if not shed and (not made.changes or made.size >= self._size):
            return Fit(self.state, too_large=self._size > room)
        fit = self._apply(made, why, warm, shed=shed)
        return fit._replace(too_large=made.size > room - growth)

    def _apply(self, made: Curation, why: str, warm: bool, *, shed: bool = False) -> Fit:
        event = Rebuilt(
            why=why,
            curator=self._curator.name,
            dropped=made.dropped,
            stubs=made.stubs,
            notes=made.notes,
            since=made.since,
            end=made.end,
            shed=shed,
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
        return Fit(state, event)

    def shared(self, state: State) -> int:
        return cache.shared_prefix(state, self.meter, self.head)

    def over(self, state: State, size: int) -> OverBudget:
        budget, needed = self.budget or 0, self.gauge.tokens(size)
        parts = dict(self.fixed)
        if items := [item for item in state.work.values() if not item.is_rule]:
            largest = max(items, key=lambda item: len(item.text)).title
            pinned = sum(self.meter.entry(group.entry) for group in state.shown.groups)
            parts[f"the working set (its largest entry is {largest!r})"] = pinned
        for live in live_steps(state.steps)[:1]:
            parts[f"the user's message (event {live.seq})"] = self.meter.step(live)
        parts["the newest step at its shortest, and framing"] = size - sum(parts.values())
        passed = "and the budget is"
        if budget != state.recipe.budget:
            passed = "besides its instructions and tools, and Recipe.history is"
            budget, needed = budget - self._given, needed - self._given
            parts = {name: n for name, n in parts.items() if name not in self.fixed}
        listed = ", ".join(f"{k} {round(n * self.gauge.scale):,}" for k, n in parts.items() if n)
        return OverBudget(
            f"the request needs {needed:,} tokens {passed} {budget:,}: {listed}", needed, budget
        )
