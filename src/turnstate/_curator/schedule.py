"""When a rebuild that only saves tokens is worth what it costs the cache."""

from math import inf

from .._formats import binds_thinking
from .._settings.recipe import tightest
from .._state.state import State
from .._state.summary import covered
from .._tokens.meter import Meter
from .interface import Scene
from .keeping import RECENT
from .tuning import Tuning


def summary_is_ready(state: State, meter: Meter) -> bool:
    """Whether it covers steps that the recipe does not want word for word."""
    recent = state.recipe.recent
    if not state.recipe.summary or (recent is None and tightest(state.recipe) is not None):
        return False
    older = state.steps[: -(recent or RECENT)]
    replies = (step.entries[-1].seq for step in older if step.role == "assistant")
    return next(replies, inf) <= covered(state) and not _mid_round(state, meter)


def why_now(scene: Scene, tuning: Tuning) -> str | None:
    """The reason to rebuild a request that fits, if there is one.

    Nobody knows how many calls are still to come. Rebuilding once the excess has cost as much as
    the rebuild will is the rule that can be least wrong about that.
    """
    state, meter, room, size, _, prices, warm, _ = scene
    # A budget says how much history the application is happy to carry.
    if size < tuning.worth_a_look * room or state.asked is None or _mid_round(state, meter):
        return None
    steps, recent = state.steps, state.recipe.recent or RECENT
    calls = excess = carried = 0.0
    first = 0
    for age, step in enumerate(reversed(steps)):
        if step.role == "assistant":
            calls += 1
            if age >= recent:
                tokens = (1 - tuning.kept) * meter.step(step)
                excess += tokens
                carried += prices.read * tokens * max(calls - recent, 0)
                first = step.seq
    if excess < max(
        tuning.least_excess, (tuning.excess_share if warm else tuning.cold_excess_share) * room
    ):
        return None
    if not warm:
        return "the cache is cold"
    if state.edited is not None and state.edited <= first:
        return "an edit has already broken the cache"
    rewritten = meter.steps(steps[-recent:-1]) + excess * tuning.kept / (1 - tuning.kept)
    if carried >= (prices.write - prices.read) * rewritten:
        return "carrying the excess has cost as much as a rebuild"
    return None


def _mid_round(state: State, meter: Meter) -> bool:
    """Whether the model is acting on thinking that an edit would take from it."""
    if not state.steps or not state.steps[-1].results:
        return False
    bound = any(entry.thinks and not entry.turn.unbound for entry in state.steps[-1].said)
    return bound and binds_thinking(meter.format, meter.model)
