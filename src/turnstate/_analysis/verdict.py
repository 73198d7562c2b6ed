"""What a comparison means, in plain words."""

from collections.abc import Sequence
from typing import NamedTuple

from .._settings.recipe import Prices
from .compare import Tally

_WORTHWHILE = 0.9
"""Above this share of the bill, the saving does not make up for a shorter history."""
_RIVALS = {"window": "A sliding window", "clear": "Clearing old results"}


class Advice(NamedTuple):
    choice: str
    text: str


def method(tallies: Sequence[Tally], prices: Prices) -> str:
    """How the bills of these runs were worked out."""
    writes = {(tally.prices or prices).write for tally in tallies}
    dearer = "".join(
        f" ({w:g} in runs that were cached for an hour)" for w in writes - {prices.write}
    )
    return (
        "Tokens are estimated. The bill is in tokens of plain input: a cached prefix of"
        f" {prices.minimum:,} or more costs {prices.read:g} a token, and the rest"
        f" {prices.write:g}{dearer}."
        " It does not say how well a model would answer from the shorter requests."
    )


def verdict(total: Tally) -> Advice:
    append = total.costs["append"]
    tokens, bill = total.shares("turnstate")
    largest = f"{append.largest:,} tokens"
    if not append.over:
        return Advice(
            "append",
            f"Appending is the right choice here: its largest request is {largest}, within the"
            " budget, so there is nothing to cut.",
        )
    figures = f"turnstate sends {tokens:.0%} of the tokens of appending for {bill:.0%} of its bill"
    bills = {name: total.shares(name)[1] for name in _RIVALS}
    fitting = [name for name in _RIVALS if not total.costs[name].over]
    best = min(fitting, key=bills.__getitem__, default=None)
    if best and bills[best] < min(bill, _WORTHWHILE):
        return Advice(
            best,
            f"{_RIVALS[best]} is the cheapest way to stay within the budget here, at"
            f" {bills[best]:.0%} of the bill; {figures}. The difference is that turnstate keeps"
            " excerpts of what it cuts.",
        )
    rivals = " ".join(_rival(total, name) for name in _RIVALS)
    if bill > _WORTHWHILE:
        return Advice(
            "append",
            f"Appending is the right choice here, if your model takes {largest}: {figures}."
            " Use turnstate if the budget is a hard limit; appending passes it on"
            f" {append.over:,} of {total.calls:,} calls. {rivals}",
        )
    return Advice("turnstate", f"Assembling pays here: {figures}. {rivals}")


def _rival(total: Tally, name: str) -> str:
    bill, over = total.shares(name)[1], total.costs[name].over
    words = f"{_RIVALS[name]} costs {bill:.0%}"
    if bill >= total.shares("turnstate")[1]:
        return f"{words}."
    but = f", but passes the budget on {over:,} of {total.calls:,} calls" if over else ""
    return f"{words}, which is less than turnstate{but}."
