"""When a rebuild that only saves tokens is worth what it costs the cache."""

from math import inf

from .._formats import binds_thinking
from .._settings.recipe import Prices
from .._state.state import State
from .._state.summary import covered
from .._tokens.meter import Meter
from .plan import RECENT

_FULL = 0.5
_EXCESS_SHARE = 0.4
_LEAST_EXCESS = 2_000
KEPT = 0.35
"""About this much of what leaves comes back as the digest."""


def summary_is_ready(state: State, meter: Meter) -> bool:
    """Whether it covers steps that the recipe does not want word for word."""
    recent = state.recipe.recent
    if not state.recipe.summary or (recent is None and state.recipe.budget is not None):
        return False
    older = state.steps[: -(recent or RECENT)]
    replies = (step.entries[-1].seq for step in older if step.role == "assistant")
    return next(replies, inf) <= covered(state) and not _mid_round(state, meter)


def why_now(
    state: State, meter: Meter, prices: Prices, room: int, size: int, warm: bool
) -> str | None:
    """The reason to rebuild a request that fits, if there is one.

    Nobody knows how many calls are still to come. Rebuilding once the excess has cost as much as
    the rebuild will is the rule that can be least wrong about that.
    """
    # A budget says how much history the application is happy to carry.
    if size < _FULL * room or state.asked is None or _mid_round(state, meter):
        return None
    steps, recent = state.steps, state.recipe.recent or RECENT
    calls = excess = carried = 0.0
    first = 0
    for age, step in enumerate(reversed(steps)):
        if step.role == "assistant":
            calls += 1
            if age >= recent:
                tokens = (1 - KEPT) * meter.step(step)
                excess += tokens
                carried += prices.read * tokens * max(calls - recent, 0)
                first = step.seq
    if excess < max(_LEAST_EXCESS, _EXCESS_SHARE * room):
        return None
    if not warm:
        return "the cache is cold"
    if state.edited is not None and state.edited <= first:
        return "an edit has already broken the cache"
    rewritten = meter.steps(steps[-recent:-1]) + excess * KEPT / (1 - KEPT)
    if carried >= (prices.write - prices.read) * rewritten:
        return "carrying the excess has cost as much as a rebuild"
    return None


def _mid_round(state: State, meter: Meter) -> bool:
    """Whether the model is acting on thinking that an edit would take from it."""
    if not state.steps or not state.steps[-1].results:
        return False
    bound = any(entry.thinks and not entry.turn.unbound for entry in state.steps[-1].said)
    return bound and binds_thinking(meter.format, meter.model)
