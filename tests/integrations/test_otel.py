import json

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

import turnstate
from support import telegram
from support.keeper import Keeper
from support.talk import ask, calling, completion
from turnstate._formats import register, registry
from turnstate.integrations.otel import instrument


@pytest.fixture
def traced():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with turnstate.open(":memory:") as store:

        def start(recipe=None, **options):
            instrument(store, tracer_provider=provider, **options)
            return store.session("s", recipe), exporter.get_finished_spans, provider

        yield start


def said(text):
    return completion({"role": "assistant", "content": text}, prompt_tokens=31)


def test_a_call_is_a_span_without_content(traced):
    chat, spans, provider = traced()
    chat.user("A secret")
    with provider.get_tracer("app").start_as_current_span("turn") as turn:
        chat.record(ask(chat, time=1000), said("Another secret"), time=1002.5)
    span = spans()[0]
    assert (span.name, span.kind, span.parent) == ("chat m", SpanKind.CLIENT, turn.context)
    assert (span.start_time, span.end_time) == (1000 * 10**9, 10025 * 10**8)
    assert span.attributes["gen_ai.usage.input_tokens"] == 31
    assert span.attributes["gen_ai.conversation.id"] == "s"
    assert span.attributes["gen_ai.response.finish_reasons"] == ("stop",)
    assert "secret" not in span.to_json()


def test_cache_writes_have_the_current_name_and_the_earlier_one(traced):
    chat, spans, _ = traced()
    chat.user("Hello")
    reply = said("Hi")
    reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 7, "cache_write_tokens": 9}
    chat.record(ask(chat), reply)
    assert {name: n for name, n in spans()[0].attributes.items() if "usage.cache" in name} == {
        "gen_ai.usage.cache_read.input_tokens": 7,
        "gen_ai.usage.cache_write.input_tokens": 9,
        "gen_ai.usage.cache_creation.input_tokens": 9,
    }


def test_a_failure_is_an_error_without_its_text(traced):
    chat, spans, _ = traced()
    chat.user("Hello")
    chat.fail(ask(chat), ValueError("a secret"))
    (span,) = spans()
    assert span.status.status_code is StatusCode.ERROR
    assert "secret" not in span.to_json()


def test_content_is_what_was_sent_and_never_a_withheld_reply(traced):
    chat, spans, _ = traced(turnstate.Recipe(mask=True), content=True)
    chat.user("Write to ada@mail.org")
    chat.add([calling("a")])
    chat.tool_result("a", "sent")
    chat.record(ask(chat), said("Blurted"), withheld=True)
    chat.record(ask(chat), said("Done"))
    withheld, shown = spans()
    given = json.loads(shown.attributes["gen_ai.input.messages"])
    assert [m["parts"][0]["type"] for m in given] == ["text", "tool_call", "tool_call_response"]
    assert "Done" in shown.attributes["gen_ai.output.messages"]
    assert "ada@" not in shown.to_json()
    assert "Blurted" not in withheld.to_json()


def test_our_own_model_calls_have_spans(traced):
    chat, spans, _ = traced(turnstate.Recipe(facts=True))
    for n in range(12):
        chat.user(f"I live in Durban, at number {n}.")
    chat.maintain(Keeper(), format="openai-chat", model="m")
    assert {span.attributes["turnstate.request.purpose"] for span in spans()} == {"facts"}


def test_a_new_format_is_traced_under_its_own_name(traced, monkeypatch):
    monkeypatch.setattr(registry, "_REGISTERED", dict(registry._REGISTERED))
    register(telegram.FORMAT)
    chat, spans, _ = traced()
    chat.user("Hello")
    chat.fail(chat.request("telegram", model="morse"), ValueError("no line"))
    (span,) = spans()
    assert span.attributes["gen_ai.provider.name"] == "telegram"
