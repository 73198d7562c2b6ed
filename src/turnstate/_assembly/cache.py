"""The provider's prefix cache: what it costs, and how much of a request it should hold."""

from .._formats import cache_rules
from .._formats.models import prices_in
from .._settings.recipe import Prices
from .._state.state import HEAD, State
from .._tokens.meter import Meter
from .layout import lay_out


def usual_prices(format: str, model: str) -> Prices:
    return prices_in(cache_rules(format).prices, model)


def is_warm(state: State, meter: Meter, head: str, prices: Prices, now: float) -> bool:
    if state.asked is None or now - state.asked.at > prices.ttl:
        return False
    last = state.asked.payload
    return (last.format, last.model, last.head) == (meter.format, meter.model, head)


def shared_prefix(state: State, meter: Meter, head_tokens: int) -> int:
    """The tokens at the start of the next request that the latest one had too."""
    if state.asked is None or state.edited == HEAD:
        return 0
    if state.edited is None:
        return state.asked.payload.estimate
    end = min(state.edited, state.asked.seq)
    if cache_rules(meter.format).needs_marks(meter.model):
        end = state.asked.settled if state.asked.settled <= end else HEAD
    return head_tokens + sum(map(meter.entry, lay_out(state).before(end)))
