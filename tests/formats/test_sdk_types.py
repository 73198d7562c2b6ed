"""Every block, item and stream event that the installed SDKs know is handled or passed through.

The samples are built from the SDKs' own types, and what the library does with one decides whether
it is handled. When an SDK gains a type, a test here fails. Read what the provider requires of that
type, then either handle it or add it to a list below.
"""

import collections.abc
import types
import typing
from dataclasses import asdict
from typing import Annotated, Literal, NotRequired, Required, Union, get_args, get_origin

import pytest
from anthropic import types as claude
from anthropic.types import beta
from google.genai.types import Part
from openai.types import chat as completions
from openai.types import responses
from pydantic import BaseModel
from typing_extensions import get_type_hints, is_typeddict

import turnstate
from turnstate._formats import split
from turnstate._formats.models import quirks
from turnstate._formats.parts import Opaque
from turnstate._formats.replies import gather

PASSED_THROUGH = {
    "anthropic": """
        advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction
        container_upload fallback mcp_tool_listing mcp_tool_result mcp_tool_use search_result
        server_tool_use text_editor_code_execution_tool_result tool_addition tool_removal
        tool_search_tool_result web_fetch_tool_result web_search_tool_result""",
    "openai-responses": """
        additional_tools clock_call clock_call_output code_interpreter_call compaction
        compaction_trigger configuration_update current_time_reminder file_search_call
        image_generation_call item_reference mcp_approval_request mcp_approval_response mcp_call
        mcp_list_tools program program_output reasoning_deadline web_search_call""",
    "openai-chat": "",
    "gemini": """
        audio_metadata audio_transcription code_execution_result document_metadata executable_code
        image_metadata media_processing media_resolution part_metadata speech_metadata
        spreadsheet_metadata tool_call tool_response video_metadata""",
}
# These report progress, or a piece of an item that `output_item.done` then gives whole. The
# exception is audio, which no item holds.
SKIPPED_EVENTS = """
    audio.delta audio.done audio.transcript.delta audio.transcript.done
    code_interpreter_call.completed code_interpreter_call.in_progress
    code_interpreter_call.interpreting code_interpreter_call_code.delta
    code_interpreter_call_code.done compaction.compacting content_part.added content_part.done
    created custom_tool_call_input.delta custom_tool_call_input.done file_search_call.completed
    file_search_call.in_progress file_search_call.searching function_call_arguments.delta
    function_call_arguments.done image_generation_call.completed image_generation_call.generating
    image_generation_call.in_progress image_generation_call.partial_image in_progress
    mcp_call.completed mcp_call.failed mcp_call.in_progress mcp_call_arguments.delta
    mcp_call_arguments.done mcp_list_tools.completed mcp_list_tools.failed
    mcp_list_tools.in_progress output_text.annotation.added output_text.done queued
    reasoning_summary_part.added reasoning_summary_part.done reasoning_summary_text.delta
    reasoning_summary_text.done reasoning_text.delta reasoning_text.done refusal.done
    shell_call_command.added shell_call_command.delta shell_call_command.done
    shell_call_output_content.delta shell_call_output_content.done web_search_call.completed
    web_search_call.in_progress web_search_call.searching"""
MODELS = {"anthropic": "claude-opus-5-5", "openai-responses": "gpt-6.1-sol", "gemini": "gemini-4"}
WORD = "c2FtcGxl"
# Fields that the SDKs make optional, though a sample means nothing without them.
NEEDED = set(
    "call_id data encrypted_content execution file_id file_uri name".split()  # noqa: SIM905
)


def members(kind):
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Annotated, Required, NotRequired):
        return members(inner[0])
    if origin in (Union, types.UnionType):
        return [member for one in inner for member in members(one)]
    return [] if kind is type(None) else [kind]


def fields(kind):
    """The name and type of each field, and whether it is required."""
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        return [(name, hint, get_origin(hint) is Required) for name, hint in hints.items()]
    if any(isinstance(f.annotation, typing.ForwardRef) for f in kind.model_fields.values()):
        kind.model_rebuild()
    return [(name, f.annotation, f.is_required()) for name, f in kind.model_fields.items()]


def sample(kind):
    """A small value of an SDK's type."""
    kind = members(kind)[0]
    origin = get_origin(kind) or kind
    if origin is Literal:
        return next((v for v in ("client", "completed") if v in get_args(kind)), get_args(kind)[0])
    if is_typeddict(kind) or (isinstance(origin, type) and issubclass(origin, BaseModel)):
        wanted = {"type", *NEEDED}
        return {name: sample(t) for name, t, must in fields(kind) if must or name in wanted}
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return [sample(get_args(kind)[0])]
    if origin in (dict, object, typing.Any):
        return {"key": WORD}
    return {int: 0, float: 0.0, bool: True}.get(origin, WORD)


def samples(*unions):
    return [sample(kind) for union in unions for kind in members(union)]


def anthropic_messages():
    said = samples(claude.ContentBlock, beta.BetaContentBlock)
    from_model = {block["type"] for block in said}
    for block in said + samples(claude.ContentBlockParam, beta.BetaContentBlockParam):
        kind = block["type"]
        role = "assistant" if kind in from_model else "user"
        role = "system" if kind in ("tool_addition", "tool_removal") else role
        yield kind, block, {"role": role, "content": [block]}


def responses_messages():
    for item in samples(responses.ResponseOutputItem, responses.ResponseInputItemParam):
        yield item["type"], item, item
    for block in samples(responses.ResponseInputContentParam):
        yield block["type"], block, {"role": "user", "content": [block]}


def chat_messages():
    for message in samples(completions.ChatCompletionMessageParam):
        yield message["role"], message, {"content": WORD, **message}
    for block in samples(completions.ChatCompletionContentPartParam):
        yield block["type"], block, {"role": "user", "content": [block]}
    for call in samples(completions.ChatCompletionMessageToolCallUnion):
        yield call["type"], call, {"role": "assistant", "tool_calls": [call]}


def gemini_messages():
    for name, kind, _ in fields(Part):
        part = {name: sample(kind)} | ({"text": WORD} if name == "thought" else {})
        role = "user" if name == "function_response" else "model"
        yield name, part, {"role": role, "parts": [part]}


MESSAGES = {
    "anthropic": anthropic_messages,
    "openai-responses": responses_messages,
    "openai-chat": chat_messages,
    "gemini": gemini_messages,
}


def understood(format, message):
    parts = [part for said in split(format, [message]) for part in said.parts]
    return bool(parts) and not any(isinstance(part, Opaque) for part in parts)


def holds(value, wanted):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value == wanted or any(holds(one, wanted) for one in inner)


@pytest.mark.parametrize("format", MESSAGES)
def test_each_block_and_item_is_understood_or_listed(format):
    opaque = {kind for kind, _, message in MESSAGES[format]() if not understood(format, message)}
    assert opaque == set(PASSED_THROUGH[format].split())


@pytest.mark.parametrize("format", MODELS)
def test_what_is_passed_through_comes_back_unchanged(format):
    def say(role):
        if format == "gemini":
            return {"role": role.replace("assistant", "model"), "parts": [{"text": "Well?"}]}
        return {"role": role, "content": "Well?"}

    listed, back = set(PASSED_THROUGH[format].split()), {}
    with turnstate.open(":memory:") as store:
        for n, (kind, block, message) in enumerate(MESSAGES[format]()):
            if kind in listed:
                chat = store.session(str(n))
                chat.add([say("user"), message, say("assistant"), say("user")], format=format)
                body = chat.preview(format, model=MODELS[format], cache=False).body
                back[kind] = back.get(kind, True) and holds(body, block)
    assert back == dict.fromkeys(listed, True)


def test_each_responses_event_changes_the_reply_or_is_listed():
    written = {"type": "response.output_text.delta", "output_index": 0, "delta": "Hello"}
    before = gather("openai-responses", [written])
    skipped = set()
    for event in samples(responses.ResponseStreamEvent):
        if "response" in event:
            event["response"] = {"output": []}
        if gather("openai-responses", [written, event]) == before:
            skipped.add(event["type"].removeprefix("response."))
    assert skipped == set(SKIPPED_EVENTS.split())


def anthropic_stream(block, delta):
    return [
        {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 3}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ]


def test_each_anthropic_event_changes_the_reply_or_is_listed():
    call = {"type": "tool_use", "id": "t", "name": "look", "input": {}}
    whole = anthropic_stream(call, {"type": "input_json_delta", "partial_json": '{"a": 1}'})

    def matters(kind):
        return any(
            gather("anthropic", [event for event in stream if event["type"] != kind])
            != gather("anthropic", stream)
            for stream in (whole, whole[:4])
        )

    events = samples(claude.RawMessageStreamEvent, beta.BetaRawMessageStreamEvent)
    assert {event["type"] for event in events if not matters(event["type"])} == {"message_stop"}


def test_each_anthropic_delta_ends_in_a_field_that_its_block_has():
    blocks = {sample(kind)["type"]: kind for kind in members(beta.BetaContentBlock)}
    owners = {"input_json": "tool_use", "citations": "text", "signature": "thinking"}
    for delta in samples(claude.RawContentBlockDelta, beta.BetaRawContentBlockDelta):
        name = delta["type"].removesuffix("_delta")
        kind = blocks[owners.get(name, name)]
        if name == "input_json":
            delta["partial_json"] = '{"grown": true}'
        start = {key: "" if v == WORD else v for key, v in sample(kind).items()}
        start |= {"id": "t", "name": "look"} if name == "input_json" else {}
        (block,) = gather("anthropic", anthropic_stream(start, delta)).message.items[0]["content"]
        assert block != start, name
        assert block.keys() <= kind.model_fields.keys(), name


@pytest.mark.parametrize(
    ("latest", "newer"),
    [
        ("claude-opus-5-5", ["claude-opus-5-10", "claude-opus-6", "claude-opus-12-20300101"]),
        ("claude-sonnet-5-5", ["claude-sonnet-5-9", "claude-sonnet-10"]),
        ("claude-fable-5-1", ["claude-fable-7", "claude-saga-6"]),
        ("gpt-6.1-sol", ["gpt-6.12-sol", "gpt-7", "gpt-10", "gpt-11.2-mini"]),
        ("gemini-4-pro", ["gemini-5-flash", "gemini-10.5-pro"]),
        ("deepseek-v4-pro", ["deepseek-v10", "deepseek-r2"]),
    ],
)
def test_a_newer_model_gets_its_familys_latest_rules(latest, newer):
    for model in newer:
        assert asdict(quirks(model)) == asdict(quirks(latest)), model


def test_azures_name_for_an_old_model_is_not_a_new_version():
    assert quirks("gpt-35-turbo") == quirks("gpt-3.5-turbo")
