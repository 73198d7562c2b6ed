"""A recipe's settings for personal data: what is masked, and how long things are kept."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from .._base.errors import InvalidInput

KINDS = ("za_id", "ssn", "card", "iban", "email", "phone", "ip", "api_key")

Detector = Callable[[str], Iterable[tuple[int, int, str]]]


@dataclass(frozen=True, kw_only=True)
class Mask:
    """Which personal data is replaced by placeholders before anything is logged."""

    kinds: Collection[str] = KINDS
    patterns: Mapping[str, str] = field(default_factory=dict)
    """Kinds of the application's own, each with a regular expression."""
    allow: Collection[str] = ()
    """Values that are left as they are, such as the company's own address."""
    detector: Detector | None = field(default=None, metadata={"code": True})
    """Gives the start, end and kind of further values in a text."""

    def __post_init__(self) -> None:
        for name in ("kinds", "allow"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str) else list(given)
            if not all(isinstance(value, str) for value in values):
                raise InvalidInput(f"Mask.{name} must be a list of strings")
            object.__setattr__(self, name, sorted(set(values)))
        if unknown := [kind for kind in self.kinds if kind not in KINDS]:
            raise InvalidInput(f"Mask.kinds has {unknown[0]!r}; there are {', '.join(KINDS)}")
        object.__setattr__(self, "patterns", dict(self.patterns))
        for kind, pattern in self.patterns.items():
            try:
                re.compile(pattern if isinstance(pattern, str) else "(?not a string)")
            except re.error as error:
                raise InvalidInput(
                    f"Mask.patterns[{kind!r}] is not a regular expression in a string"
                ) from error
        if self.detector is not None and not callable(self.detector):
            raise InvalidInput("Mask.detector must be a function")


@dataclass(frozen=True, kw_only=True)
class Retention:
    """Lifetimes, as seconds or timedeltas, counted from a session's last message."""

    state: timedelta | float | None = None
    """After this, the conversation and all that was derived from it reach no request."""
    log: timedelta | float | None = None
    """After this, `store.expire()` erases the session."""

    def __post_init__(self) -> None:
        for name in ("state", "log"):
            given = getattr(self, name)
            seconds = given.total_seconds() if isinstance(given, timedelta) else given
            if seconds is not None:
                if type(seconds) not in (int, float) or not 0 < seconds < 1e11:
                    raise InvalidInput(f"Retention.{name} must be a length of time, not {given!r}")
                object.__setattr__(self, name, float(seconds))


def seconds(lifetime: timedelta | float | None) -> float | None:
    return lifetime.total_seconds() if isinstance(lifetime, timedelta) else lifetime
