"""How a session assembles its requests. The data is logged; the functions in it are not."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, TypeVar, cast

from .._base.errors import InvalidInput, StoreError
from .privacy import Mask, Retention
from .rules import Rule


def require_number(name: str, value: object, *, least: float, whole: bool = False) -> None:
    """Refuses a setting that is not a finite number from `least` up."""
    kinds = (int,) if whole else (int, float)
    if isinstance(value, bool) or not isinstance(value, kinds) or not least <= value < math.inf:
        what = "a whole number" if whole else "a number"
        raise InvalidInput(f"{name} must be {what} of at least {least}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class Prices:
    """What a provider's prefix cache costs, as multiples of its price for plain input."""

    read: float = 0.1
    write: float = 1.25
    minimum: int = 1024
    """The shortest prefix that is cached, in tokens."""
    ttl: float = 300
    """Seconds for which an unused prefix stays cached."""

    def __post_init__(self) -> None:
        for name in ("read", "write", "minimum", "ttl"):
            require_number(f"Prices.{name}", getattr(self, name), least=0)


_CODE = {"code": True}


@dataclass(frozen=True, kw_only=True)
class SummaryLine:
    """A line that has passed the built-in checks, with what it rests on."""

    text: str
    sources: Mapping[int, str]
    """The text of each event that it cites."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A running summary, which `maintain` writes and checks line by line."""

    tokens: int = 500
    """The most that it may take of a request, and never more than a quarter of the budget."""
    every: int | None = None
    """Tokens of conversation that make a summary due. None is 2,000, or less in a small budget."""
    check: Callable[[SummaryLine], bool] | None = field(default=None, metadata=_CODE)
    """The application's own test. A line for which it is not true is rejected."""

    def __post_init__(self) -> None:
        _require(self, counts=("tokens",), optional=("every",), functions=("check",))


@dataclass(frozen=True, kw_only=True)
class Facts:
    """Facts about the user, which `maintain` extracts with their evidence."""

    scope: Literal["subject", "session"] = "subject"
    """With "subject", they are shared by all of a subject's sessions that have this scope."""
    tokens: int = 400
    every: int = 1
    """How many messages from the user make an extraction due."""

    def __post_init__(self) -> None:
        _require(self, counts=("tokens", "every"))
        if self.scope not in ("subject", "session"):
            raise InvalidInput(f"Facts.scope must be 'subject' or 'session', not {self.scope!r}")


@dataclass(frozen=True, kw_only=True)
class Search:
    """Past messages that bear on the user's latest, brought into each request."""

    tokens: int = 1_000
    """The most that hits may take of a request."""
    embed: Callable[[list[str]], Sequence[Sequence[float]]] | None = field(
        default=None, metadata=_CODE
    )
    """Gives a vector for each text. With it, search is by meaning as well as by words."""

    def __post_init__(self) -> None:
        _require(self, counts=("tokens",), functions=("embed",))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of a session. With the defaults, every request holds the whole conversation."""

    budget: int | None = None
    """The most input tokens that a request may have, tools and instructions included."""
    recent: int | None = None
    """The newest steps, kept word for word if the budget can hold them. None: a few, if cheap."""
    summary: Summary | bool | None = None
    facts: Facts | bool | None = None
    search: Search | bool | None = None
    mask: Mask | bool | None = None
    retention: Retention | None = None
    definition_share: float | None = None
    """History is cut so that the instructions stay at least this part of a request."""
    prices: Prices | None = None
    """None takes the usual prices of each request's format and model."""
    count: Callable[[str], int] | None = field(default=None, metadata=_CODE)
    """Counts the tokens in a text. None is an estimate that errs high and learns from usage."""
    rules: Sequence[Rule] = field(default=(), metadata=_CODE)
    """The application's own say in what a rebuild keeps."""

    screen: Callable[[str], str | None] | None = field(default=None, metadata=_CODE)
    """Reads each user message and tool result, and returns why it must be flagged, or None."""

    def __post_init__(self) -> None:
        _require(self, optional=("budget", "recent"), functions=("count", "screen"))
        if not isinstance(self.rules, list | tuple) or not all(map(callable, self.rules)):
            raise InvalidInput("Recipe.rules must be a list of functions")
        object.__setattr__(self, "rules", tuple(self.rules))
        if (share := self.definition_share) is not None:
            require_number("Recipe.definition_share", share, least=0.001)
            if share >= 1:
                raise InvalidInput(f"Recipe.definition_share must be below 1, not {share}")
        for name, kind in _NESTED.items():
            value = getattr(self, name)
            if isinstance(value, bool) and kind is not Retention:
                object.__setattr__(self, name, kind() if value else None)
            elif not isinstance(value, kind | None):
                raise InvalidInput(f"Recipe.{name} must be a turnstate.{kind.__name__} or None")

    @classmethod
    def agent(cls, **changes: Any) -> "Recipe":
        """For long runs of tool calls. It needs no model, and loses the detail of old results."""
        return cls(**{"budget": 32_000, **changes})

    @classmethod
    def support(cls, **changes: Any) -> "Recipe":
        """For one case at a time. It keeps requests and promises, and loses the small talk."""
        return cls(**{"budget": 6_000, "recent": 6, "summary": True, **changes})

    @classmethod
    def companion(cls, **changes: Any) -> "Recipe":
        """For a long acquaintance. It loses what was neither noted as a fact nor summarised."""
        return cls(**{"budget": 8_000, "summary": True, "facts": True, **changes})

    @classmethod
    def archive(cls, **changes: Any) -> "Recipe":
        """For returning to old topics. It needs no model, and loses what a question misses."""
        return cls(**{"budget": 8_000, "search": Search(tokens=2_000), **changes})


_NESTED: dict[str, type] = {
    "summary": Summary,
    "facts": Facts,
    "search": Search,
    "mask": Mask,
    "retention": Retention,
    "prices": Prices,
}
T = TypeVar("T")


def chosen(setting: T | bool | None) -> T | None:
    """A recipe's setting for a kind of memory. The recipe has already made `True` the default."""
    return None if isinstance(setting, bool) else setting


def _require(
    settings: object,
    *,
    counts: Sequence[str] = (),
    optional: Sequence[str] = (),
    functions: Sequence[str] = (),
) -> None:
    owner = type(settings).__name__
    for name in (*counts, *(name for name in optional if getattr(settings, name) is not None)):
        require_number(f"{owner}.{name}", getattr(settings, name), least=1, whole=True)
    for name in functions:
        if (value := getattr(settings, name)) is not None and not callable(value):
            raise InvalidInput(f"{owner}.{name} must be a function, not {value!r:.60}")


def recipe_data(settings: Any) -> dict[str, Any]:
    """The part of a recipe that is logged."""
    values = {f.name: getattr(settings, f.name) for f in fields(settings) if not f.metadata}
    return {
        name: recipe_data(value) if is_dataclass(value) else value
        for name, value in values.items()
        if value is not None
    }


def needs(recipe: Recipe) -> list[str]:
    """Its functions that guard something, so that doing without them would be a silent hole."""
    summary, mask = chosen(recipe.summary), chosen(recipe.mask)
    guards = {
        "Mask.detector": mask and mask.detector,
        "Recipe.screen": recipe.screen,
        "Summary.check": summary and summary.check,
    }
    return [name for name, function in guards.items() if function]


def recipe_from(data: dict[str, Any]) -> Recipe:
    """Reads a stored recipe. Ignoring a setting from a later release could drop a safeguard."""
    return _stored(Recipe, data)


def _stored(kind: type[T], data: Any) -> T:
    known = {f.name for f in fields(cast(Any, kind))}
    if not isinstance(data, dict):
        raise _too_new(f"{kind.__name__} is {data!r:.60}")
    if unknown := sorted(data.keys() - known):
        raise _too_new(f"{kind.__name__}.{unknown[0]}")
    nested = _NESTED if kind is Recipe else {}
    settings = {k: _stored(nested[k], v) if k in nested else v for k, v in data.items()}
    try:
        return kind(**settings)
    except InvalidInput as error:
        raise _too_new(str(error)) from error


def _too_new(setting: str) -> StoreError:
    return StoreError(
        f"the session's stored recipe has a setting that this release does not know ({setting}). "
        "It was probably written by a later release: upgrade turnstate to open it"
    )
