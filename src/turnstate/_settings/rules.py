"""How an application tells the curator what its tools' results are worth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A tool call and its result, as passed to each function in `Recipe.rules`.

    The model has already seen the result.
    """

    event: int
    """The number of the result's event."""
    tool: str | None
    """The tool's name, or None for a command whose output came as a user message."""
    arguments: Mapping[str, Any]
    """The arguments of the call."""
    result: str
    """The text of the result."""
    failed: bool
    """Whether the result is an error."""
    age: int
    """How many steps have come since. A step is a user message, or an assistant message with its
    tool results."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What a function in `Recipe.rules` returns to decide how one tool result is shortened."""

    keep: bool = False
    """If true, the call and its result stay word for word while the budget allows."""
    stub: str | None = None
    """Text to send in place of the result. An empty string keeps nothing of it."""


class Rule(Protocol):
    """The type of the functions in `Recipe.rules`, which decide how tool results are shortened.

    A rule takes an `Exchange` and returns a `Verdict`. It can return None to leave the decision to
    the next rule, or to turnstate. Rules are called at each rebuild, which is when older messages
    are shortened to fit the budget.
    """

    def __call__(self, exchange: Exchange, /) -> Verdict | None:
        """Returns what to do with this tool result, or None for no opinion."""
