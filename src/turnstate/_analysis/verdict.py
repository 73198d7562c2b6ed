"""What a comparison means, in plain words."""

from collections.abc import Mapping
from typing import NamedTuple

from .baselines import Limits
from .compare import LABELS, Tally

_WORTHWHILE = 0.9
"""Above this share of the bill, the saving does not make up for a shorter history."""
_RIVALS = {"window": "A sliding window", "clear": "Clearing old results"}
_ENOUGH_USED, _ENOUGH_SAID = 0.95, 0.8
"""A setting is recommended only if it keeps these shares of what was used and what was said."""
_NOTICEABLE = 0.02


class Advice(NamedTuple):
    choice: str
    text: str


def verdict(total: Tally) -> Advice:
    append = total.costs["append"]
    tokens, bill = total.shares("turnstate")
    largest = f"{append.largest:,} tokens"
    if not append.over and bill > _WORTHWHILE:
        return Advice(
            "append",
            f"Appending is the right choice here: its largest request is {largest}, within the"
            " budget, so there is nothing to cut. A smaller limit may still save money: leave the"
            " limit out to try several.",
        )
    if total.refused:
        return Advice(
            "append",
            f"This limit is too small: on {total.refused:,} of {total.calls:,} calls it cannot hold"
            " the part of the request that is never cut. Raise it, or leave it out to try several.",
        )
    figures = f"turnstate sends {tokens:.0%} of the tokens of appending for {bill:.0%} of its bill"
    bills = {name: total.shares(name)[1] for name in _RIVALS}
    fitting = [name for name in _RIVALS if not total.costs[name].over]
    best = min(fitting, key=bills.__getitem__, default=None)
    if best and bills[best] < min(bill, _WORTHWHILE):
        return Advice(
            best,
            f"{_RIVALS[best]} is the cheapest way to stay within the budget here, at"
            f" {bills[best]:.0%} of the bill; {figures}. It {_keeps(total, best)};"
            f" turnstate {_keeps(total, 'turnstate')}.",
        )
    rivals = " ".join(_rival(total, name) for name in _RIVALS)
    if bill > _WORTHWHILE:
        return Advice(
            "append",
            f"Appending is the right choice here, if your model takes {largest}: {figures}."
            " Use turnstate if the budget is a hard limit; appending passes it on"
            f" {append.over:,} of {total.calls:,} calls. {rivals}",
        )
    return Advice("turnstate", f"Shortening the history pays here: {figures}. {rivals}")


def _rival(total: Tally, name: str) -> str:
    bill, over = total.shares(name)[1], total.costs[name].over
    words = f"{_RIVALS[name]} costs {bill:.0%}"
    if bill >= total.shares("turnstate")[1]:
        return f"{words}."
    but = f", but passes the budget on {over:,} of {total.calls:,} calls" if over else ""
    return f"{words}, which is less than turnstate{but}."


def _keeps(total: Tally, name: str) -> str:
    used, said = total.kept(name)
    return f"keeps {used:.1%} of what next steps used and {said:.1%} of what people said"


class Option(NamedTuple):
    limits: Limits
    name: str
    total: Tally

    @property
    def price(self) -> float:
        return self.total.price(self.name)

    @property
    def is_safe(self) -> bool:
        used, said = self.total.kept(self.name)
        return used >= _ENOUGH_USED and said >= _ENOUGH_SAID

    @property
    def loss(self) -> float:
        """The mean of the two shares that it loses."""
        return 1 - sum(self.total.kept(self.name)) / 2

    def __str__(self) -> str:
        return (
            f"{_RIVALS.get(self.name, self.name)} with a history of {self.limits.history:,} tokens"
            f" costs {self.price:.0%} of appending, and {_keeps(self.total, self.name)}."
        )


def options(totals: Mapping[Limits, Tally]) -> list[Option]:
    """Every way to shorten requests that works at its setting."""
    return [
        Option(limits, name, total)
        for limits, total in totals.items()
        for name in LABELS
        if name != "append" and not (name == "turnstate" and total.refused)
    ]


def recommend(totals: Mapping[Limits, Tally]) -> tuple[Limits, Advice]:
    """The cheapest option that loses little. With appending, the setting is the largest."""
    saving = [option for option in options(totals) if option.price <= _WORTHWHILE]
    safe = [option for option in saving if option.is_safe]
    if not safe:
        limits, total = list(totals.items())[-1]
        text = (
            "Appending is the right choice here, if your model takes"
            f" {total.costs['append'].largest:,} tokens: no setting saves a tenth of its cost"
        )
        if saving:
            text += (
                f" and keeps {_ENOUGH_USED:.0%} of what next steps used and {_ENOUGH_SAID:.0%} of"
                f" what people said. {min(saving, key=lambda option: option.loss)}"
            )
        return limits, Advice("append", text if saving else f"{text}.")
    best = _best(safe)
    others = [option for option in safe if option.name == "turnstate"]
    if best.name != "turnstate":
        ours = f" {_best(others)}" if others else ""
        text = f"A simpler way than turnstate is the better choice here. {best}{ours}"
        return best.limits, Advice(best.name, text)
    text = f"Shortening the history pays here: {best}"
    rivals = [option for option in saving if option.name != "turnstate"]
    if cheaper := [option for option in rivals if option.price < best.price]:
        text += f" A simpler way is cheaper, but loses more. {min(cheaper, key=lambda o: o.loss)}"
    return best.limits, Advice("turnstate", text)


def _best(safe: list[Option]) -> Option:
    """Of those that cost about the least, the one that loses least. A tie goes to the simpler."""
    least = min(option.price for option in safe)
    near = (option for option in safe if option.price <= least + _NOTICEABLE)
    return min(near, key=lambda option: (option.loss, option.price, option.name == "turnstate"))
