"""OpenTelemetry spans in one shape, from OTLP JSON or from the Python SDK's `to_json`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .dialogue import Json
from .runs import seconds


class Span(NamedTuple):
    trace: str
    id: str
    parent: str | None
    start: float | None
    end: float | None
    attributes: Json


def holds_spans(record: Json) -> bool:
    context = record.get("context")
    from_sdk = isinstance(context, dict) and "span_id" in context and "attributes" in record
    return from_sdk or "resourceSpans" in record


def spans_in(record: Json) -> Iterator[Span]:
    if "resourceSpans" not in record:
        ids = record["context"]["trace_id"], record["context"]["span_id"], record.get("parent_id")
        start, end = seconds(record.get("start_time")), seconds(record.get("end_time"))
        yield Span(*ids, start, end, record["attributes"] or {})
        return
    for resource in record["resourceSpans"]:
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                ids = span["traceId"], span["spanId"], span.get("parentSpanId") or None
                start, end = (
                    seconds(int(span.get(key, 0)) / 10**9 or None)
                    for key in ("startTimeUnixNano", "endTimeUnixNano")
                )
                yield Span(*ids, start, end, _pairs(span.get("attributes", [])))


def _pairs(pairs: list[Json]) -> Json:
    return {pair["key"]: _value(pair.get("value", {})) for pair in pairs}


def _value(typed: Json) -> Any:
    kind, value = next(iter(typed.items()), ("", None))
    if kind == "arrayValue":
        return [_value(item) for item in typed[kind].get("values", ())]
    if kind == "kvlistValue":
        return _pairs(typed[kind].get("values", []))
    return int(typed[kind]) if kind == "intValue" else value
