"""Dollars and context windows, from the data that ships with the optional `genai-prices`.

That package is slow to import, so it is loaded at the first look-up. Its updater is never started.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from .._events.kinds import Usage
from .models import HALF_DAY, HOUR, LONG_WRITES, OPENAI_PRICES, family, prices_in, quirks

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo

_LATEST = 4_102_444_800
"""The year 2100, by when every price that has been announced is in force."""


class ListPrice(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    """For the provider's usual lifetime."""
    long_writes: Mapping[int, float]
    """For each longer lifetime that a request may ask for, in seconds."""
    window: int | None
    """The model's context window, in tokens."""

    def of(self, usage: Usage) -> float:
        """The dollars for one reply and its request."""
        read, written = usage.cache_read or 0, usage.cache_write or 0
        return (
            max((usage.input or 0) - read - written, 0) * self.input
            + read * self.cache_read
            + written * self.cache_write
            + (usage.output or 0) * self.output
        ) / 1e6


def list_price(model: str, *, at: float = _LATEST, tokens: int = 0) -> ListPrice | None:
    """What `model` costs at the time `at`, in a request with this many input tokens.

    Returns None if the model is not listed, or if the `prices` extra is not installed.
    """
    if (listed := _find(model)) is None:
        return None
    prices = listed.get_prices(datetime.fromtimestamp(at, UTC))

    def dollars(name: str, otherwise: float = 0) -> float:
        price: Any = getattr(prices, f"{name}_mtok", None)
        if hasattr(price, "tiers"):
            reached = (tier.price for tier in reversed(price.tiers) if tokens > tier.start)
            price = next(reached, price.base)
        return otherwise if price is None else float(price)

    if not (base := dollars("input")):
        return None
    long_writes, write = {}, base
    if family(model) == "claude":
        long_writes[HOUR] = dollars("cache_write_1h", base * LONG_WRITES[HOUR])
    elif quirks(model).breakpoints:
        long_writes[HALF_DAY] = base * LONG_WRITES[HALF_DAY]
    if long_writes:  # These models charge for writes, even where the list leaves that out.
        write *= prices_in(OPENAI_PRICES, model).write
    read, write = dollars("cache_read", base), dollars("cache_write", write)
    return ListPrice(base, dollars("output"), read, write, long_writes, listed.context_window)


@cache
def _bundled() -> "DataSnapshot | None":
    """Not the package's current snapshot, which other code in the process may have downloaded."""
    try:
        from genai_prices.data import providers
        from genai_prices.data_snapshot import DataSnapshot
    except ImportError:
        return None
    return DataSnapshot(providers=providers, from_auto_update=False)


@lru_cache(maxsize=256)
def _find(model: str) -> "ModelInfo | None":
    if (data := _bundled()) is None:
        return None
    maker, slash, name = model.partition("/")
    places = [("openrouter", model), (maker, name)] if slash else []
    for provider, known_as in (*places, (None, model)):
        try:
            return data.find_provider_model(known_as, None, provider, None)[1]
        except LookupError:
            continue
    return None
