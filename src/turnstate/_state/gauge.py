"""What a provider's own counts have taught us about our estimate of one model's tokens."""

import math

from msgspec import Struct
from msgspec.structs import replace

from .._events.kinds import Refusal

_MARGIN = 1.02
"""On the last reported total."""
_SLACK = 20
"""Tokens on top of that, for framing that a margin on a small request would not cover."""
_NEW_MARGIN = 1.15
"""On what has been added since, which may be denser than what came before."""
_LEAST, _MOST = 0.75, 3.0
"""The provider's tokens for each estimated one."""
_USUAL_OVERHEAD = 600
"""Until changes in size show otherwise, this much of an excess is taken to be fixed."""
_FIRST_WEIGHT = 300
"""The rate that one report suggests counts as much as a change of this many tokens."""
_MEMORY = 20_000
"""The rate is that of about this many tokens of the latest changes."""
_SMALLEST_WINDOW = 1_000
"""No server cuts a prompt down to less."""
_CHANGE = 50
"""A smaller change in the estimate need not show in the provider's count."""


class Gauge(Struct, frozen=True):
    """A line through the last reported total, so that only the change since is estimated."""

    scale: float = 1.0
    overhead: int = 0
    """Tokens that the provider adds to any request, such as instructions of its own."""
    ceiling: int | None = None
    """The estimate must stay under this, because a larger request was refused."""
    sure: bool = False
    estimate: int = 0
    reported: int = 0
    """The two counts of the last request that was learned from."""
    surcharge: float = 0.0
    """What is added to `scale` for each token beyond `estimate`."""
    rate: float = 1.0
    """How far the provider's count has moved for each token that the estimate moved."""
    weight: int = 0
    """The tokens of change that `rate` rests on."""
    truncating: bool = False
    """The latest report seemed to count only a part of its request."""

    def tokens(self, estimate: int) -> int:
        new = max(estimate - self.estimate, 0)
        return math.ceil(estimate * self.scale + new * self.surcharge) + self.overhead

    def room(self, budget: int) -> int:
        """The largest estimate whose `tokens` are within `budget`."""
        left = budget - self.overhead
        beyond = (left + self.estimate * self.surcharge) / (self.scale + self.surcharge)
        room = int(min(left / self.scale, beyond))
        return room - (self.tokens(room) > budget)

    def within(self, budget: int) -> "Gauge":
        """Leaves some of `budget` free. If no request fitted, no reply could correct a mistake."""
        most = max(budget * 3 // 4, _USUAL_OVERHEAD)
        return self if self.overhead <= most else replace(self, overhead=most)

    def told(self, estimate: int, reported: int) -> "Gauge":
        """After the provider counted `reported` tokens in a request."""
        if estimate <= 0 or reported < estimate * 0.3:
            return self
        if self._truncated(estimate, reported):
            # The report before may have been cut too, so nothing that lowered the count is kept.
            scale = max(self.scale, 1.0)
            surcharge = max(self.scale + self.surcharge - scale, 0.0)
            return replace(self, scale=scale, surcharge=surcharge, truncating=True)
        rate, weight = self._rate(estimate, reported)
        total = _MARGIN * reported
        scale = min(rate, total / estimate)
        return replace(
            self,
            scale=scale,
            overhead=round(total - estimate * scale) + _SLACK,
            estimate=estimate,
            reported=reported,
            surcharge=_NEW_MARGIN * rate - scale,
            rate=rate,
            weight=weight,
            truncating=False,
        )

    def _truncated(self, estimate: int, reported: int) -> bool:
        """Some servers cut a long prompt silently, and count only what they kept.

        Their count is then far too low, or fails to follow the size of the request.
        """
        if not _SMALLEST_WINDOW <= reported < estimate:
            return False
        if reported < 0.6 * estimate:
            return True
        change = estimate - self.estimate
        if not self.reported or abs(change) < _CHANGE:
            return self.truncating
        return (reported - self.reported) / change < 0.3

    def _rate(self, estimate: int, reported: int) -> tuple[float, int]:
        if not self.reported:
            rate = max((reported - _USUAL_OVERHEAD) / estimate, 1.0)
            return min(rate, _MOST), _FIRST_WEIGHT
        change = estimate - self.estimate
        seen = (reported - self.reported) / change if change else 0.0
        if seen <= 0:  # Something that we cannot see has changed.
            return self.rate, self.weight
        weight = self.weight + abs(change)
        rate = self.rate + (min(max(seen, _LEAST), _MOST) - self.rate) * abs(change) / weight
        return rate, min(weight, _MEMORY)

    def refused(self, refusal: Refusal) -> "Gauge":
        """After "too long". Where the error has figures, they say how much too long."""
        estimate, counted, limit = refusal.estimate, refusal.counted, refusal.limit
        at_least = counted or limit or 0
        gauge = self.told(estimate, at_least) if at_least > self.tokens(estimate) else self
        if counted and limit and limit < counted:
            # The overhead does not shrink with the request, so a proportion may not be enough.
            fits = min(int(estimate * 0.9 * limit / counted), gauge.room(int(0.95 * limit)))
            return replace(gauge, ceiling=max(fits, 1), sure=True)
        return replace(gauge, ceiling=int(estimate * 0.75), sure=self.ceiling is not None)

    def accepted(self) -> "Gauge":
        """One refusal without figures may have had another cause, such as the output limit."""
        if self.ceiling is None or self.sure:
            return self
        return replace(self, ceiling=min(int(self.ceiling * 1.1) + 500, 10**9))
