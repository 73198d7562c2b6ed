"""What a comparison means, in plain words."""

from typing import NamedTuple

from .compare import Tally

_WORTHWHILE = 0.9
"""Above this share of the bill, the saving does not make up for a shorter history."""


class Advice(NamedTuple):
    choice: str
    text: str


def verdict(total: Tally) -> Advice:
    append = total.costs["append"]
    tokens, bill = total.shares("turnstate")
    _, window = total.shares("window")
    largest = f"{append.largest:,} tokens"
    if not append.over:
        return Advice(
            "append",
            f"Appending is the right choice here: its largest request is {largest}, within the"
            " budget, so there is nothing to cut.",
        )
    figures = f"turnstate sends {tokens:.0%} of the tokens of appending for {bill:.0%} of its bill"
    if bill > _WORTHWHILE:
        return Advice(
            "append",
            f"Appending is the right choice here, if your model takes {largest}: {figures}."
            " Use turnstate if the budget is a hard limit; appending passes it on"
            f" {append.over:,} of {total.calls:,} calls.",
        )
    if window < bill and not total.costs["window"].over:
        return Advice(
            "window", f"A sliding window is cheapest here, at {window:.0%} of the bill; {figures}."
        )
    return Advice(
        "turnstate", f"Assembling pays here: {figures}. A sliding window's bill is {window:.0%}."
    )
