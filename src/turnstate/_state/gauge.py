"""What a provider's own counts have taught us about our estimate of one model's tokens."""

import math

from msgspec import Struct
from msgspec.structs import replace

from .._events.kinds import Refusal

_MARGIN = 1.05
_LEAST, _MOST = 0.75, 3.0
_SMALL = 300
_MOST_OVERHEAD = 600


class Gauge(Struct, frozen=True):
    scale: float = 1.0
    overhead: int = 0
    """Tokens that the provider adds to any request, such as its own preamble for tools."""
    ceiling: int | None = None
    """The estimate must stay under this, because a larger request was refused."""
    sure: bool = False

    def tokens(self, estimate: int) -> int:
        return math.ceil(estimate * self.scale) + self.overhead

    def room(self, budget: int) -> int:
        """The largest estimate whose `tokens` are within `budget`."""
        room = int((budget - self.overhead) / self.scale)
        return room - (self.tokens(room) > budget)

    def told(self, estimate: int, reported: int) -> "Gauge":
        """Rises at once and falls slowly, because too low is the costly mistake."""
        if reported < estimate * 0.3:
            return self  # Some servers truncate silently, and count only what they kept.
        if estimate < _SMALL:
            extra = reported - math.ceil(estimate * self.scale)
            return replace(self, overhead=min(max(extra, 0), _MOST_OVERHEAD))
        scale = min(max(_MARGIN * reported / estimate, _LEAST), _MOST)
        return replace(self, scale=max(scale, (scale + self.scale) / 2), overhead=0)

    def refused(self, refusal: Refusal) -> "Gauge":
        """After "too long". Where the error has figures, they say how much too long."""
        estimate, counted, limit = refusal.estimate, refusal.counted, refusal.limit
        at_least = counted or limit or 0
        gauge = self.told(estimate, at_least) if at_least > self.tokens(estimate) else self
        if counted and limit and limit < counted:
            return replace(gauge, ceiling=int(estimate * 0.9 * limit / counted), sure=True)
        return replace(gauge, ceiling=int(estimate * 0.75), sure=self.ceiling is not None)

    def accepted(self) -> "Gauge":
        """One refusal without figures may have had another cause, such as the output limit."""
        if self.ceiling is None or self.sure:
            return self
        return replace(self, ceiling=min(int(self.ceiling * 1.1) + 500, 10**9))
