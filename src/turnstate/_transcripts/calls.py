"""What a recording says about its model calls: when each was made, to whom, and with what cache."""

from typing import Any

from .._base.errors import InvalidInput
from .._events.kinds import Usage
from .._formats.replies.reading import reported, tokens, total
from .._session.inputs import moment
from .documents import Node
from .runs import Call, Run

__all__ = ["Call", "read_calls", "reported_call"]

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
    try:
        return reported_call(model or usual_model, None if time is None else moment(time), usage)
    except InvalidInput as error:
        raise node.error(f"a call's {error}") from None


def reported_call(model: str | None, time: float | None, usage: Any) -> Call:
    """A call whose `usage` is as Anthropic, OpenAI or Codex writes it."""
    if not isinstance(usage, dict):
        return Call(model or "unknown", time)

    def first(*keys: str) -> int | None:
        return next((n for key in keys if (n := tokens(usage, key)) is not None), None)

    details = usage.get("input_tokens_details") or usage.get("prompt_tokens_details")
    given = first("input_tokens", "prompt_tokens")
    # Only Anthropic leaves the cached tokens out of its count of the input.
    apart = first("cache_read_input_tokens"), first("cache_creation_input_tokens")
    read = first("cache_read_input_tokens", "cached_input_tokens")
    counts = Usage(
        input=given if given is None or "prompt_tokens" in usage else total(given, *apart),
        output=first("output_tokens", "completion_tokens"),
        cache_read=tokens(details, "cached_tokens") if read is None else read,
        cache_write=first("cache_creation_input_tokens", "cache_write_input_tokens"),
    )
    hour = bool(tokens(usage.get("cache_creation"), "ephemeral_1h_input_tokens"))
    return Call(model or "unknown", time, hour, reported(counts))
