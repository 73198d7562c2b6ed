"""How a session assembles its requests. The data is logged; the functions in it are not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from .errors import InvalidInput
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


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of a session. With the defaults, every request holds the whole conversation."""

    budget: int | None = None
    """The most input tokens that a request may have, tools and instructions included."""
    recent: int | None = None
    """The newest steps, kept word for word if the budget can hold them. None: a few, if cheap."""
    prices: Prices | None = None
    """None takes the usual prices of each request's format and model."""
    count: Callable[[str], int] | None = field(default=None, metadata={"code": True})
    """Counts the tokens in a text. None is an estimate that errs high and learns from usage."""
    rules: Sequence[Rule] = field(default=(), metadata={"code": True})
    """The application's own say in what a rebuild keeps."""

    def __post_init__(self) -> None:
        if not isinstance(self.rules, list | tuple) or not all(map(callable, self.rules)):
            raise InvalidInput("Recipe.rules must be a list of functions")
        object.__setattr__(self, "rules", tuple(self.rules))
        for name in ("budget", "recent"):
            if (value := getattr(self, name)) is not None:
                require_number(f"Recipe.{name}", value, least=1, whole=True)
        for name, kind in _NESTED.items():
            if not isinstance(getattr(self, name), kind | None):
                raise InvalidInput(f"Recipe.{name} must be a turnstate.{kind.__name__} or None")
        if self.count is not None and not callable(self.count):
            raise InvalidInput("Recipe.count must be a function from text to a number of tokens")


_NESTED: dict[str, type] = {"prices": Prices}


def recipe_data(settings: Any) -> dict[str, Any]:
    """The part of a recipe that is logged."""
    values = {f.name: getattr(settings, f.name) for f in fields(settings) if not f.metadata}
    return {
        name: recipe_data(value) if is_dataclass(value) else value
        for name, value in values.items()
        if value is not None
    }


def recipe_from(data: dict[str, Any]) -> Recipe:
    settings = {k: _NESTED[k](**v) if k in _NESTED else v for k, v in data.items()}
    return Recipe(**settings)
