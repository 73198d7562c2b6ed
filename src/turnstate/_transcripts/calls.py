"""What a recording says about its model calls: when each was made, to whom, and with what cache."""

from .._base.errors import InvalidInput
from .._session.inputs import moment
from .documents import Node
from .runs import Call, Run

__all__ = ["Call", "read_calls"]

_FIELDS = {"time", "model", "usage"}


def read_calls(run: Run, count: int) -> list[Call]:
    """One for each of the run's `count` replies, whether or not the run lists its `calls`."""
    if len(run.calls) == count:
        return list(run.calls)
    given = run.body.get("calls")
    # Another program may use this key for something else, such as a count or the tool calls.
    if not isinstance(given, list) or not any(
        isinstance(call, dict) and _FIELDS & call.keys() for call in given
    ):
        return [Call(run.model)] * count
    node = run.node.child("calls")
    if len(given) != count:
        raise node.error(
            f"'calls' needs one entry for each of the {count:,} assistant messages,"
            f" and has {len(given):,}"
        )
    return [_call(child, run.model) for child in node.children()]


def _call(node: Node, usual_model: str) -> Call:
    if not isinstance(node.value, dict):
        raise node.error(f"an entry of 'calls' must be an object, not {node.value!r:.60}")
    time, model, usage = map(node.value.get, ("time", "model", "usage"))
    if not isinstance(model, str | None):
        raise node.error(f"a call's model must be a string, not {model!r:.60}")
    written = usage.get("cache_creation") if isinstance(usage, dict) else None
    hour = isinstance(written, dict) and bool(written.get("ephemeral_1h_input_tokens"))
    try:
        return Call(model or usual_model, None if time is None else moment(time), hour)
    except InvalidInput as error:
        raise node.error(f"a call's {error}") from None
