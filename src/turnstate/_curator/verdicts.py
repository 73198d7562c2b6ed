"""Asking the application's rules about the results that a rebuild could take out."""

from collections.abc import Sequence

from .._base.errors import InvalidInput
from .._formats.values import as_object
from .._settings.rules import Exchange, Rule, Verdict
from .._state.steps import Step
from .outputs import output_of


def verdicts(steps: Sequence[Step], rules: Sequence[Rule]) -> dict[int, Verdict]:
    """By the event of each result. The newest step is yet to be read, and is left alone."""
    found: dict[int, Verdict] = {}
    for age, step in enumerate(reversed(steps[:-1] if rules else ()), 1):
        calls = {
            key: call
            for entry in step.said
            for key, call in zip(entry.turn.ids, entry.original.calls, strict=True)
        }
        for result in step.results:
            call = calls[result.turn.ids[0]] if result.turn.ids else None
            exchange = Exchange(
                event=result.seq,
                tool=call.name if call else None,
                arguments=as_object(call.arguments) if call else {},
                result=result.original.text,
                failed=output_of(result).failed,
                age=age,
            )
            if not result.void and (verdict := _first(rules, exchange)):
                found[result.seq] = verdict
    return found


def _first(rules: Sequence[Rule], exchange: Exchange) -> Verdict | None:
    for rule in rules:
        verdict: object = rule(exchange)
        if isinstance(verdict, Verdict) and isinstance(verdict.stub, str | None):
            return verdict
        if verdict is not None:
            name = getattr(rule, "__name__", type(rule).__name__)
            raise InvalidInput(
                f"the rule {name} returned {verdict!r:.60} for event {exchange.event}; "
                "a rule returns a turnstate.Verdict or None"
            )
    return None
