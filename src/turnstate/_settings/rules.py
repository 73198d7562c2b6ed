"""How an application tells the curator what its tools' results are worth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A call and its result, which the model has already seen."""

    event: int
    """The result's event."""
    tool: str | None
    """None for a command whose output came as a user message."""
    arguments: Mapping[str, Any]
    result: str
    failed: bool
    age: int
    """How many steps have come after it."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What a rule decides about one result."""

    keep: bool = False
    """Its step stays word for word, for as long as the budget can hold it."""
    stub: str | None = None
    """This stands for the result. With "", nothing of the result is kept."""


class Rule(Protocol):
    """A function from an `Exchange` to a `Verdict`, or to None."""

    def __call__(self, exchange: Exchange, /) -> Verdict | None:
        """Asked at each rebuild. None leaves the decision to the next rule, or to the curator."""
