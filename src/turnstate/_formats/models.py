"""What a model's name says about the rules that apply to it."""

import re
from functools import lru_cache

_FAMILY = re.compile(
    r"(?P<oss>gpt-oss)|(?P<gpt>gpt|\bo\d\b)|(?P<claude>claude)|(?P<gemini>gemini)|(?P<gemma>gemma)"
    r"|(?P<deepseek>deepseek)|(?P<qwen>qwen|qwq)|(?P<llama>(?<!o)llama)|(?P<glm>glm)|(?P<grok>grok)"
    r"|(?P<mistral>(?:mis|mix|magis|minis|codes|devs|pix)tral)|(?P<kimi>kimi)|(?P<minimax>minimax)"
)
# A minor version has one or two digits, which tells it from a date.
_VERSION = re.compile(r"(claude|gpt|gemini)-(?:[a-z]+-)?(\d{1,2})(?!\d)(?:[.-](\d{1,2})(?![\db]))?")
_OPENAI = re.compile(r"(ft:)?(gpt-(?!oss)|o\d\b)")

Version = tuple[int, int]


@lru_cache(maxsize=256)
def family(model: str | None) -> str | None:
    found = _FAMILY.search(model.lower()) if model else None
    return found.lastgroup if found else None


@lru_cache(maxsize=256)
def version(model: str, line: str) -> Version | None:
    """The version of a model of the "claude", "gpt" or "gemini" line; None for any other model."""
    found = _VERSION.search(model.lower())
    return (int(found[2]), int(found[3] or 0)) if found and found[1] == line else None


def before(model: str, line: str, release: Version) -> bool:
    """Whether the model is known to be older than `release`. An unknown one is taken to be new."""
    known = version(model, line)
    return known is not None and known < release


def since(model: str, line: str, release: Version) -> bool:
    """Whether the model is known to be `release` or later."""
    known = version(model, line)
    return known is not None and known >= release


def served_by_openai(model: str) -> bool:
    return _OPENAI.match(model) is not None


def served_by_deepseek(model: str) -> bool:
    return model.startswith(("deepseek-reasoner", "deepseek-v"))


def via_gateway(model: str) -> bool:
    """Whether it is named as "maker/model", and the maker is not OpenAI."""
    return "/" in model and not model.startswith("openai/")


def binds_thinking(format: str, model: str) -> bool:
    """Whether an edit to a request voids all the thinking that comes after it."""
    return format == "anthropic" and not before(model, "claude", (5, 0))
