"""The provider's prefix cache: what it costs, and how much of a request it should hold."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from .._events.fingerprints import prefix_part
from .._events.kinds import Caching
from .._formats import cache_rules
from .._formats.cache_marks import asked_lifetime, lifetimes, marks_only_end
from .._formats.models import LOCAL_PRICES, LONG_WRITES, prices_in
from .._formats.price_list import list_price
from .._formats.structured import schemas_in
from .._settings.recipe import Prices
from .._state.state import HEAD, State
from .._tokens.meter import Meter
from .layout import head as instructions_of
from .layout import lay_out


@lru_cache(maxsize=256)
def _family_prices(format: str, model: str) -> Prices:
    return prices_in(cache_rules(format).prices, model)


def usual_prices(format: str, model: str) -> Prices:
    prices = _family_prices(format, model)
    listed = None if cache_rules(format).prices is LOCAL_PRICES else list_price(model)
    if listed is None:
        return prices
    read, write = (round(p / listed.input, 4) for p in (listed.cache_read, listed.cache_write))
    # A model with no price for reads may still be cached by whoever serves it.
    return replace(prices, read=read, write=write) if read < 1 else prices


def prices_for(state: State, meter: Meter, params: dict[str, Any] | None = None) -> Prices:
    """For the next request. Unless `params` name a lifetime, it is that of the latest request."""
    if state.recipe.prices:
        return state.recipe.prices
    prices = _family_prices(meter.format, meter.model)
    last = state.asked.payload if state.asked else None
    # The list takes a moment to load, and decides nothing until there is a cache to lose.
    if last and last.estimate >= prices.minimum:
        prices = usual_prices(meter.format, meter.model)
    ttl: float | None = asked_lifetime(params or {})
    if not ttl and last and last.caching and last.model == meter.model:
        ttl = last.caching.ttl
    if not ttl or ttl == prices.ttl:
        return prices
    return replace(prices, ttl=ttl, write=LONG_WRITES.get(int(ttl), prices.write))


def caching_of(
    state: State, meter: Meter, tools: list[Any], params: dict[str, Any], body: dict[str, Any]
) -> Caching:
    """What the request with this body leaves in the cache."""
    given = state.recipe.prices
    usual = given or _family_prices(meter.format, meter.model)
    ttl, head_ttl = lifetimes(meter.format, meter.model, body, usual.ttl)
    return Caching(
        ttl=ttl,
        head_ttl=head_ttl,
        only_end=marks_only_end(meter.format, meter.model, body),
        tools=len(tools),
        order=prefix_part(tools),
        schema=prefix_part(schemas_in(params)),
        instructions=prefix_part([entry.turn.message.text for entry in instructions_of(state)]),
    )


def changes(
    state: State, meter: Meter, head: str, tools: list[Any], params: dict[str, Any]
) -> list[str]:
    """The differences from the latest request that leave nothing of it to read from the cache."""
    if state.asked is None:
        return []
    last, found = state.asked.payload, []
    was = last.caching
    if (last.format, last.model) != (meter.format, meter.model):
        found.append("model")
    if last.format != meter.format:  # The same tools and schema are written in another way.
        return found
    if last.head != head:
        more = len(tools) - was.tools if was else 0
        found.append("tool_added" if more > 0 else "tool_removed" if more else "tool_changed")
    elif was and was.order != prefix_part(tools):
        found.append("tools_reordered")
    if was and was.schema != prefix_part(schemas_in(params)):
        found.append("schema")
    return found


def alive(state: State, prices: Prices, now: float) -> tuple[bool, bool]:
    """Whether the cache still holds all of the latest request, and whether its head."""
    if state.asked is None:
        return False, False
    was, idle = state.asked.payload.caching, now - state.asked.at
    whole, head = (was.ttl, was.head_ttl) if was else (prices.ttl, prices.ttl)
    return bool(whole) and idle <= whole, bool(head) and idle <= head


def is_warm(state: State, meter: Meter, head: str, prices: Prices, now: float) -> bool:
    if state.asked is None or not alive(state, prices, now)[0]:
        return False
    last = state.asked.payload
    return (last.format, last.model, last.head) == (meter.format, meter.model, head)


def breaks(
    state: State, new: Caching, changed: list[str], rebuilt: bool, expired: bool
) -> tuple[str, ...]:
    """Every reason why the next request cannot read all of the latest one from the cache."""
    if state.asked is None:
        return ()
    was, found = state.asked.payload.caching, list(changed)
    if was and not was.ttl:
        found.append("no_mark")
    elif expired:
        found.append("pause")
    if was and was.instructions != new.instructions:
        found.append("instructions")
    if state.edited is not None and state.edited <= state.asked.seq:
        if rebuilt:
            found.append("rebuild")
        elif state.edited != HEAD or not found or found in (["pause"], ["no_mark"]):
            found.append("edit")
    return tuple(found)


def shared_prefix(state: State, meter: Meter, head_tokens: int) -> int:
    """The tokens at the start of the next request that the latest one had too."""
    if state.asked is None or state.edited == HEAD:
        return 0
    if state.edited is None:
        return state.asked.payload.estimate
    if (was := state.asked.payload.caching) and was.only_end:
        return 0
    end = min(state.edited, state.asked.seq)
    if cache_rules(meter.format).needs_marks(meter.model):
        end = state.asked.settled if state.asked.settled <= end else HEAD
    return head_tokens + sum(map(meter.entry, lay_out(state).before(end)))
