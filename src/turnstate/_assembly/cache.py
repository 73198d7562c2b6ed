"""The provider's prefix cache: what it costs, and how much of a request it should hold."""

import re

from .._settings.recipe import Prices
from .._state.state import HEAD, State
from .._tokens.meter import Meter
from .layout import lay_out

_MARKED_GPT = re.compile(r"gpt-(?:5\.(?:[6-9]|\d\d)|[6-9])")

_USUAL: tuple[tuple[str, re.Pattern[str], Prices], ...] = (
    ("anthropic", re.compile(r"opus-4-[56]|haiku-4-5"), Prices(minimum=4096)),
    ("anthropic", re.compile(r"opus-4-7"), Prices(minimum=2048)),
    ("anthropic", re.compile(r"(?:opus|sonnet)-5-5"), Prices(read=0.05, minimum=512)),
    ("anthropic", re.compile(r"(?:fable|mythos)-5-[12]"), Prices(read=0.025, minimum=512)),
    ("anthropic", re.compile(r"opus-5|fable|haiku-5-5"), Prices(minimum=512)),
    ("openai", _MARKED_GPT, Prices(ttl=1800)),
    ("openai", re.compile(r"gpt-5"), Prices(write=1)),
    ("openai", re.compile(r"gpt-4|^o\d"), Prices(read=0.5, write=1)),
    ("gemini", re.compile(r"gemini-2"), Prices(write=1, minimum=2048)),
    ("gemini", re.compile(r"gemini-4"), Prices(read=0.05, write=1, minimum=4096)),
    ("gemini", re.compile(""), Prices(write=1, minimum=4096)),
    # A local server keeps its cache until another conversation needs the space.
    ("local", re.compile(""), Prices(write=1, minimum=0, ttl=86_400)),
)
_OTHER = Prices()


def usual_prices(format: str, model: str) -> Prices:
    found = (p for start, name, p in _USUAL if format.startswith(start) and name.search(model))
    return next(found, _OTHER)


def needs_marks(format: str, model: str) -> bool:
    """Whether only a prefix that ended at a breakpoint can be read back."""
    return format == "anthropic" or (
        format.startswith("openai") and bool(_MARKED_GPT.search(model))
    )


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
    if needs_marks(meter.format, meter.model):
        end = state.asked.settled if state.asked.settled <= end else HEAD
    return head_tokens + sum(map(meter.entry, lay_out(state).before(end)))
