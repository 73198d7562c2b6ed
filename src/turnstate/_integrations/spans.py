"""OpenTelemetry spans for model calls, by the GenAI conventions.

A span is made when a request's outcome has been logged, from the two events' times. So it needs
no state, and a request may be made in one process and recorded in another.
"""

import json
import logging
from collections.abc import Sequence
from typing import Any

from .._base.errors import InvalidInput
from .._base.extras import extra
from .._events.kinds import Answered, AssistantSaid, Failed, Record, Requested, Setback, Usage
from .._formats import parts, read, split
from .._session.aio import AsyncStore
from .._session.internals import log_of, sync_store
from .._session.journal import Journal
from .._session.requests.replaying import restore
from .._session.store import Store

with extra("otel"):
    from opentelemetry import trace

_PROVIDERS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "anthropic": "anthropic",
    "gemini": "gcp.gemini",
    "local-chat": "local",
}
_Outcome = AssistantSaid | Answered | Failed | Setback


def instrument(
    store: Store | AsyncStore,
    *,
    tracer_provider: trace.TracerProvider | None = None,
    content: bool = False,
) -> None:
    """Creates an OpenTelemetry span for each model call that is logged through `store`.

    `tracer_provider` defaults to the global one. With `content=True`, spans also include the
    messages as they were logged. It needs the extra `turnstate[otel]`.
    """
    plain = sync_store(store)
    if not isinstance(plain, Store):
        raise InvalidInput(f"instrument takes a store, not {type(store).__name__}")
    tracer = trace.get_tracer("turnstate", tracer_provider=tracer_provider)

    def watch(journal: Journal, records: Sequence[Record]) -> None:
        outcomes: dict[int, list[Record]] = {}
        for record in records:
            if isinstance(record.payload, _Outcome) and record.payload.request:
                outcomes.setdefault(record.payload.request, []).append(record)
        for seq, ended in outcomes.items():
            try:
                _span(tracer, journal, journal.fetch(seq), ended, content)
            except Exception:
                # The write has landed, and must not seem to have failed.
                logging.getLogger("turnstate").exception("no span for request %d", seq)

    log_of(plain).watcher = watch


def _span(
    tracer: trace.Tracer, journal: Journal, asked: Record, ended: list[Record], content: bool
) -> None:
    request = asked.payload
    assert isinstance(request, Requested)
    operation = "generate_content" if request.format == "gemini" else "chat"
    attributes: dict[str, Any] = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(request.format, request.format),
        "gen_ai.request.model": request.model,
        "gen_ai.conversation.id": journal.name,
        "turnstate.request.id": asked.seq,
        "turnstate.request.purpose": request.purpose,
        "turnstate.request.tokens": sum(request.layers.values()),
        "turnstate.request.expected_cached_tokens": request.cached,
        "turnstate.request.budget": request.budget,
        "turnstate.request.rebuilt": request.rebuild is not None,
    }
    if journal.standing(journal.log.head(journal.name)).lines.is_side(asked.seq):
        attributes["turnstate.request.side_call"] = True
    if content:
        body = restore(journal, asked.seq)[1].data
        said = split(request.format, json.loads(body))
        attributes["gen_ai.input.messages"] = json.dumps([_message(m) for m in said])
    for outcome in (record.payload for record in ended):
        if isinstance(outcome, AssistantSaid | Answered):
            attributes |= _reply(outcome, content)
        elif isinstance(outcome, Failed):
            # An error's text can quote the conversation, so only its sort is given.
            attributes["error.type"] = "context_length_exceeded" if outcome.overflow else "_OTHER"
        elif len(ended) == 1:
            attributes["error.type"] = "_OTHER"
    span = tracer.start_span(
        f"{operation} {request.model}",
        kind=trace.SpanKind.CLIENT,
        attributes={name: value for name, value in attributes.items() if value is not None},
        start_time=int(asked.at * 1e9),
    )
    if "error.type" in attributes:
        span.set_status(trace.StatusCode.ERROR)
    span.end(int(max(asked.at, ended[-1].at) * 1e9))


def _reply(reply: AssistantSaid | Answered, content: bool) -> dict[str, Any]:
    usage = reply.usage or Usage()
    attributes = {
        "gen_ai.response.finish_reasons": [reply.finish] if reply.finish else None,
        "gen_ai.usage.input_tokens": usage.input,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
        "gen_ai.usage.cache_write.input_tokens": usage.cache_write,
        # The conventions' earlier name, which existing dashboards read.
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write,
    }
    if not content or (isinstance(reply, AssistantSaid) and reply.withheld):
        return attributes
    said = _message(read(reply.format, "assistant", reply.items))
    output = [said | {"finish_reason": reply.finish or "error"}]
    return attributes | {"gen_ai.output.messages": json.dumps(output)}


def _message(message: parts.Message) -> dict[str, Any]:
    """Text, calls and results. Media and reasoning are left out."""
    held: list[dict[str, Any]] = []
    if message.role == "tool":
        id = message.result.call_id
        held.append({"type": "tool_call_response", "id": id, "response": message.text})
    elif message.text:
        held.append({"type": "text", "content": message.text})
    for call in message.calls:
        held.append(
            {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
        )
    return {"role": message.role, "parts": held}
