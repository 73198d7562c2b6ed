"""What a model's name says about the rules and prices that apply to it.

This is the only module that knows model versions. A new model needs at most a row in a table here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from .._settings.recipe import Prices

_FAMILY = re.compile(
    r"(?P<oss>gpt-oss)|(?P<gpt>gpt|\bo\d\b)|(?P<claude>claude)|(?P<gemini>gemini)|(?P<gemma>gemma)"
    r"|(?P<deepseek>deepseek)|(?P<qwen>qwen|qwq)|(?P<llama>(?<!o)llama)|(?P<glm>glm)|(?P<grok>grok)"
    r"|(?P<mistral>(?:mis|mix|magis|minis|codes|devs|pix|vox)tral)|(?P<kimi>kimi)|(?P<minimax>minimax)"
)
# A minor version has one or two digits, which tells it from a date. "35" is Azure's GPT-3.5.
_VERSION = re.compile(
    r"(claude|gpt|gemini)-(?:[a-z]+-)?(?!35)(\d{1,2})(?![\db])(?:[.-](\d{1,2})(?![\db]))?"
)

_Version = tuple[int, int]
_Test = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Quirks:
    """The defaults are for a model that no row matches. A format reads the fields that it needs."""

    binds_thinking: bool = True
    """An edit voids all later thinking, in a format that signs it."""
    system_turns: bool = True
    """It takes a system message in the middle of a conversation."""
    assistant_first: bool = False
    """It takes a conversation that opens with the assistant's greeting."""
    prefill: bool = False
    """It goes on with an assistant's text that ends a request."""
    temperature: bool = True
    most_images: int | None = None
    """For a model that takes fewer than its provider's others."""
    checks_signatures: bool = True
    """The first call of a step must have a thought signature."""
    breakpoints: bool = False
    """A request may say where a cached prefix ends, and no other prefix can be read back."""
    at_openai: bool = False
    """OpenAI itself serves it, and not a server that imitates its API."""
    at_deepseek: bool = False
    via_gateway: bool = False
    """It is named as "maker/model", and the maker is not OpenAI."""


def _version(model: str, line: str) -> _Version | None:
    found = _VERSION.search(model.lower().replace("gpt-35", "gpt-3.5"))  # Azure's spelling
    return (int(found[2]), int(found[3] or 0)) if found and found[1] == line else None


def _before(line: str, *release: int) -> _Test:
    """Matches a model that is known to be older than `release`."""
    return lambda model: (known := _version(model, line)) and known < release


def _since(line: str, *release: int) -> _Test:
    """Matches a model that is known to be `release` or later."""
    return lambda model: (known := _version(model, line)) and known >= release


def _named(pattern: str) -> _Test:
    return re.compile(pattern).search


def _claude(names: str, *release: int) -> _Test:
    """Matches these kinds of Claude from `release` on."""
    return lambda model: re.search(names, model) and _since("claude", *release)(model)


# Every row that matches applies.
_QUIRKS: tuple[tuple[_Test, dict[str, Any]], ...] = (
    (_before("claude", 4, 6), {"assistant_first": True, "most_images": 100}),
    (_before("claude", 4, 6), {"prefill": True}),
    (_before("gemini", 3, 6), {"prefill": True}),
    (_named(r"gemini-3\.5-flash-lite"), {"prefill": False}),
    (_since("claude", 4, 7), {"temperature": False}),
    (_before("claude", 4, 8), {"system_turns": False}),
    (
        lambda m: _named("sonnet|haiku")(m) and not _since("claude", 5, 5)(m),
        {"system_turns": False},
    ),
    (_before("claude", 5, 0), {"binds_thinking": False}),
    (_before("gemini", 3, 0), {"checks_signatures": False}),
    (_since("gpt", 5, 6), {"breakpoints": True}),
    (_named(r"^(ft:)?(gpt-(?!oss)|o\d\b)"), {"at_openai": True}),
    # R1 and the older open weights are served only by others, some of which refuse unknown fields.
    (_named("^deepseek-(?!r1|coder|llm)"), {"at_deepseek": True}),
    (_named("^(?!openai/).*/"), {"via_gateway": True}),
)

PriceTable = tuple[tuple[_Test, Prices], ...]
"""Tests of a model's name, and its cache's rules. The first row that matches applies.

The multipliers serve where `price_list` does not know the model. Each family's first row is open
ended, so that a new model gets the latest rules.
"""

ANTHROPIC_PRICES: PriceTable = (
    (_claude("fable|mythos", 5, 1), Prices(read=0.025, minimum=512)),
    (_claude("opus|sonnet", 5, 5), Prices(read=0.05, minimum=512)),
    (_since("claude", 5, 5), Prices(minimum=512)),
    (_named("opus-5|fable"), Prices(minimum=512)),
    (_named("opus-4[-.]7"), Prices(minimum=2048)),
    (_named("opus-4[-.][56]|haiku-4[-.]5"), Prices(minimum=4096)),
)
OPENAI_PRICES: PriceTable = (
    (_since("gpt", 6, 1), Prices(read=0.05, ttl=1800)),
    (_since("gpt", 5, 6), Prices(ttl=1800)),
    (_since("gpt", 5, 5), Prices(write=1, ttl=1800)),
    (_named("gpt-5"), Prices(write=1)),
    (_named(r"gpt-4|^o\d"), Prices(read=0.5, write=1)),
    *ANTHROPIC_PRICES,  # Gateways serve Claude in OpenAI's formats.
)
GEMINI_PRICES: PriceTable = (
    (_since("gemini", 4, 0), Prices(read=0.05, write=1, minimum=4096)),
    (_named("gemini-2"), Prices(write=1, minimum=2048)),
    (_named(""), Prices(write=1, minimum=4096)),
)
# A local server keeps its cache until another conversation needs the space.
LOCAL_PRICES: PriceTable = ((_named(""), Prices(write=1, minimum=0, ttl=86_400)),)
HOUR, HALF_DAY = 3600, 43_200
LONG_WRITES = {HOUR: 2.0, HALF_DAY: 2.5}
"""What a write costs, as a multiple of the input price, by the seconds that it is asked to last."""
_OTHER_PRICES = Prices()


class MediaLimits(NamedTuple):
    """What a provider takes in one request that has images or files."""

    size: int
    """The bytes of the whole body."""
    images: int
    few: int = 0
    side_if_many: int | None = None
    """The most pixels a side, once there are more than `few` images."""


_ANTHROPIC_MEDIA = MediaLimits(32_000_000, 600, few=20, side_if_many=2000)
_OPENAI_MEDIA = MediaLimits(512_000_000, 1500)
_GEMINI_MEDIA = MediaLimits(100_000_000, 3000)


def anthropic_media(model: str) -> MediaLimits:
    return _ANTHROPIC_MEDIA._replace(images=quirks(model).most_images or _ANTHROPIC_MEDIA.images)


def openai_media(model: str) -> MediaLimits | None:
    return _OPENAI_MEDIA if quirks(model).at_openai else None


def gemini_media(model: str) -> MediaLimits:
    return _GEMINI_MEDIA


@lru_cache(maxsize=256)
def family(model: str | None) -> str | None:
    found = _FAMILY.search(model.lower()) if model else None
    return found.lastgroup if found else None


@lru_cache(maxsize=256)
def quirks(model: str) -> Quirks:
    return Quirks(**{k: v for applies, row in _QUIRKS if applies(model) for k, v in row.items()})


def prices_in(table: PriceTable, model: str) -> Prices:
    return next((prices for applies, prices in table if applies(model)), _OTHER_PRICES)
