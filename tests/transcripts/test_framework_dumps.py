"""Files that the installed LangChain, pydantic-ai and OpenTelemetry SDK write."""

import json

import pytest
from langchain_core import messages as lc
from langchain_core.load import dumpd
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, BinaryContent
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.usage import RequestUsage

from turnstate import InvalidInput, Usage
from turnstate._formats import split
from turnstate._transcripts.reading import read_runs

TURN = [("user", "Where?"), ("assistant", ""), ("tool", "Lyon"), ("assistant", "In Lyon.")]
SYSTEM = ("system", "Be brief.")
USAGE = Usage(input=100, output=7, cache_read=60, cache_write=30)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "dump.json").write_text(text, encoding="utf-8")
        return read_runs([str(tmp_path / "dump.json")])

    return read


def said(run):
    return [(message.role, message.text) for message in split(run.format, run.body)]


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("dump", [lc.message_to_dict, dumpd, lc.BaseMessage.model_dump])
@pytest.mark.parametrize(
    "save",
    [json.dumps, lambda m: "\n".join(map(json.dumps, m)), lambda m: json.dumps({"messages": m})],
)
def test_langchain(read, dump, save, start):
    cache = {"cache_read": 60, "cache_creation": 30}
    usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    messages = [
        lc.SystemMessage("Be brief."),
        lc.HumanMessage("Where?"),
        lc.AIMessage(
            [{"type": "tool_use", "id": "c", "name": "find", "input": {"n": 1}}],
            tool_calls=[{"id": "c", "name": "find", "args": {"n": 1}}],
            usage_metadata={**usage, "input_token_details": cache},
            response_metadata={"model_name": "m"},
        ),
        lc.ToolMessage("Lyon", tool_call_id="c"),
        lc.AIMessageChunk("In Lyon."),
    ]
    [run] = read(save([dump(message) for message in messages[start:]]))
    assert said(run) == [SYSTEM, *TURN][start:]
    assert [c["function"]["arguments"] for c in run.history[-3]["tool_calls"]] == ['{"n": 1}']
    assert [(call.model, call.usage) for call in run.calls] == [("m", USAGE), ("unknown", None)]


def test_a_broken_langchain_message_is_named_by_its_line(read):
    with pytest.raises(InvalidInput, match="line 2: expected a LangChain message, but 'content'"):
        read('{"type": "human", "content": "Hi"}\n{"type": "ai"}\n')


@pytest.mark.parametrize("count", [5.0, "5"])
def test_a_count_is_read_however_it_is_spelled(read, count):
    [run] = read(
        json.dumps({"type": "ai", "content": "Hi", "usage_metadata": {"input_tokens": count}})
    )
    assert run.calls[0].usage == Usage(input=5)


def test_a_first_message_without_content_is_still_langchain(read):
    with pytest.raises(InvalidInput, match="line 1: expected a LangChain message"):
        read('{"type": "human", "data": {}}')


def agent(find=lambda: "Lyon", **options):
    def answer(messages, info):
        answered = messages[-1].parts[-1].part_kind == "tool-return"
        part = TextPart("In Lyon.") if answered else ToolCallPart("find", {})
        usage = RequestUsage(
            input_tokens=100, output_tokens=7, cache_read_tokens=60, cache_write_tokens=30
        )
        return ModelResponse([part], usage=usage)

    made = Agent(FunctionModel(answer, model_name="m"), instructions="Be brief.", **options)
    made.tool_plain(name="find")(find)
    return made


def two_turns(agent):
    return agent.run_sync("Where?", message_history=agent.run_sync("Where?").all_messages())


def test_pydantic_ai(read):
    result = two_turns(agent())
    [run] = read(result.all_messages_json().decode())
    assert said(run) == [SYSTEM, *TURN, *TURN]
    assert [(call.model, call.usage) for call in run.calls] == [("m", USAGE)] * 4
    assert run.calls[-1].time == result.response.timestamp.timestamp()


def test_a_pydantic_ai_image_keeps_its_bytes(read):
    image = BinaryContent(b"\xfb\xff\xfe", media_type="image/png")
    [run] = read(agent().run_sync(["Where?", image]).all_messages_json().decode())
    assert run.history[1]["content"][1]["image_url"]["url"] == image.data_uri


def traced(**settings):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    settings = InstrumentationSettings(tracer_provider=provider, **settings)
    return exporter.get_finished_spans, {"capabilities": [Instrumentation(settings=settings)]}


def as_sdk(spans):
    return "\n".join(span.to_json() for span in spans)


def as_otlp(spans):
    def typed(value):
        return {"intValue" if isinstance(value, int) else "stringValue": str(value)}

    listed = [
        {
            "traceId": f"{span.context.trace_id:032x}",
            "spanId": f"{span.context.span_id:016x}",
            "parentSpanId": f"{span.parent.span_id:016x}" if span.parent else "",
            "startTimeUnixNano": str(span.start_time),
            "endTimeUnixNano": str(span.end_time),
            "attributes": [{"key": k, "value": typed(v)} for k, v in span.attributes.items()],
        }
        for span in reversed(spans)
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]})


@pytest.mark.parametrize("save", [as_sdk, as_otlp])
def test_spans_join_into_conversations(read, save):
    spans, options = traced()
    two_turns(agent(**options))
    agent(**options).run_sync("Where?")
    long, short = read(save(spans()))
    assert (said(long), said(short)) == ([SYSTEM, *TURN, *TURN], [SYSTEM, *TURN])
    assert [(call.model, call.usage) for call in long.calls] == [("m", USAGE)] * 4
    assert long.calls[0].time == pytest.approx(spans()[0].end_time / 1e9, abs=1e-3)
    assert long.tools[0]["function"]["name"] == "find"
    assert long.id != short.id


def test_the_spans_of_a_sub_agent_name_its_parent(read):
    spans, options = traced()

    async def find():
        return (await agent(**options).run("Where?")).output

    agent(find, **options).run_sync("Where?")
    outer, inner = read(as_sdk(spans()))
    assert (outer.parent, inner.parent) == (None, outer.id)
    assert (len(outer.calls), len(inner.calls)) == (2, 2)


def test_spans_that_hold_only_what_is_new(read):
    spans, options = traced(include_message_history=False)
    agent(**options).run_sync("Where?")
    assert list(map(said, read(as_sdk(spans())))) == [[SYSTEM, *TURN]]


def test_spans_without_content_are_refused(read):
    spans, options = traced(include_content=False)
    agent(**options).run_sync("Where?")
    with pytest.raises(InvalidInput, match="record message content"):
        read(as_sdk(spans()))
