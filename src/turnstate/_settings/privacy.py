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
    """Settings for replacing personal data with placeholders before it is logged or sent.

    Pass it as `Recipe(mask=...)`. `mask=True` uses the defaults.
    """

    kinds: Collection[str] = KINDS
    """The built-in kinds of data to look for. The default is all of them."""
    patterns: Mapping[str, str] = field(default_factory=dict)
    """Your own kinds of data, as a dict from each kind's name to a regular expression."""
    allow: Collection[str] = ()
    """Values that are never masked, such as your company's own email address."""
    regions: Collection[str] = ()
    """Countries whose national ids and local phone numbers are masked too, as two-letter codes
    such as "ES"."""
    detector: Detector | None = field(default=None, metadata={"code": True})
    """A function that takes a text and returns `(start, end, kind)` for each further value to mask.
    """

    def __post_init__(self) -> None:
        for name in ("kinds", "allow", "regions"):
            given = getattr(self, name)
            several = isinstance(given, Iterable) and not isinstance(given, str)
            values = list(given) if several else [given]
            if not all(isinstance(value, str) for value in values):
                raise InvalidInput(f"Mask.{name} must be a list of strings")
            object.__setattr__(self, name, sorted(set(values)))
        if unknown := [kind for kind in self.kinds if kind not in KINDS]:
            raise InvalidInput(f"Mask.kinds has {unknown[0]!r}; there are {', '.join(KINDS)}")
        object.__setattr__(self, "regions", sorted(set(map(_region, self.regions))))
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


def _region(code: str) -> str:
    from phonenumbers import SUPPORTED_REGIONS

    if code.upper() not in SUPPORTED_REGIONS:
        raise InvalidInput(
            f"Mask.regions has {code!r:.60}, which is not a country's two-letter ISO code, "
            "such as 'ES' for Spain or 'GB' for the United Kingdom"
        )
    return code.upper()


@dataclass(frozen=True, kw_only=True)
class Retention:
    """Settings for how long a session's data is kept. Pass it as `Recipe(retention=...)`.

    Each is a `timedelta` or a number of seconds, counted from the session's last message. None
    means for ever.
    """

    state: timedelta | float | None = None
    """After this time, requests no longer include the conversation or anything derived from it. The
    instructions stay."""
    log: timedelta | float | None = None
    """After this time, `store.expire()` erases the whole session."""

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
