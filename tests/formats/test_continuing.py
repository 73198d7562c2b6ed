"""Replies that another model took over, replies that were paused, and prefills."""

import json

import anthropic
import httpx2
import pytest

import turnstate
from support.speakers import MODELS, SPEAKERS, Reply
from support.validity import problems

NEW, OLD = MODELS["anthropic"], "claude-haiku-4-5"
HOP = {"type": "fallback", "from": {"model": NEW}, "to": {"model": "claude-opus-5"}}
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
QUESTION = {"role": "user", "content": "When is high tide?"}


def text(words):
    return {"type": "text", "text": words}


def use(id, **more):
    return {"type": "tool_use", "id": id, "name": "pay", "input": {}, **more}


def said(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def response(stop, *blocks):
    return {"type": "message", **said(*blocks), "stop_reason": stop}


def sent(chat, model=NEW, format="anthropic", **options):
    body = chat.request(format, model=model, cache=False, **options).body
    assert problems(format, body) == []
    return body.get("messages") or body.get("input") or body["contents"]


def answer(chat, stop, *blocks):
    return chat.record(chat.request("anthropic", model=NEW), response(stop, *blocks))


@pytest.fixture
def chat():
    with turnstate.open(":memory:") as store:
        chat = store.session("s")
        chat.sync([QUESTION], format="anthropic")
        yield chat


@pytest.mark.parametrize("recorded", [True, False])
def test_calls_before_a_fallback_are_neither_offered_nor_sent(chat, recorded):
    kept = [text("Well,"), SEARCH, FOUND]
    blocks = [THINKING, *kept, {**SEARCH, "id": "srvtoolu_2"}, use("declined"), HOP, use("served")]
    if recorded:
        assert [call.id for call in answer(chat, "tool_use", *blocks).calls] == ["served"]
    else:
        chat.add([said(*blocks)], format="anthropic")
    assert [call.id for call in chat.pending_calls()] == ["served"]
    chat.tool_result("served", "Paid.")
    assert sent(chat)[1] == said(*kept, HOP, use("served"))
    for format, model in MODELS.items():
        assert "declined" not in str(sent(chat, model, format))


def test_a_block_that_a_fallback_cut_off_does_not_interrupt_the_reply(chat):
    events = []
    for index, block in [(0, use("half")), (0, HOP), (1, text("Noon."))]:
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index, "incomplete": "id" in block})
    events.append({"type": "message_delta", "delta": {"stop_reason": "end_turn"}})
    reply = chat.stream(chat.request("anthropic", model=NEW), events).reply
    assert (reply.interrupted, reply.calls, reply.text) == (False, [], "Noon.")


def test_a_toolset_is_named_on_the_call_and_its_result(chat):
    reply = answer(chat, "tool_use", use("a", toolset_name="computer", caller={"type": "direct"}))
    (call,) = {*reply.calls, *chat.pending_calls()}
    assert (call.toolset_name, call.caller) == ("computer", {"type": "direct"})
    chat.tool_result("a", "ok")
    result = {"type": "tool_result", "tool_use_id": "a", "content": "ok"}
    assert sent(chat)[-1]["content"] == [result | {"toolset_name": "computer"}]


def test_a_namespace_and_a_caller_are_on_the_call_and_its_result(chat):
    origin = {"namespace": "drafts", "caller": {"type": "program", "caller_id": "p"}}
    item = {"type": "function_call", "call_id": "c", "name": "delete", "arguments": "{}", **origin}
    program = {"type": "program", "id": "pg", "call_id": "p", "code": "go()", "fingerprint": "f"}
    chat.add([program, item], format="openai-responses")
    (call,) = chat.pending_calls()
    assert {"namespace": call.namespace, "caller": call.caller} == origin
    call.caller.clear()
    assert sent(chat, "gpt-5.6", "openai-responses")[-1].items() >= origin.items()


@pytest.mark.parametrize(
    ("stop", "blocks", "rest"),
    [
        ("pause_turn", [THINKING, SEARCH], [FOUND]),
        ("pause_turn", [SEARCH, FOUND, text("So far,")], []),
        ("compaction", [{"type": "compaction", "content": "About tides."}], []),
    ],
)
def test_a_paused_reply_is_sent_back_as_it_is(chat, stop, blocks, rest):
    answer(chat, stop, *blocks)
    body = chat.request("anthropic", model=NEW, cache=False).body
    assert body["messages"][-1] == said(*blocks)
    answer(chat, "end_turn", *rest, text("Noon."))
    later = [QUESTION, said(*blocks, *rest, text("Noon.")), {"role": "user", "content": "Thanks."}]
    assert [event.kind for event in chat.sync(later, format="anthropic")] == ["user"]
    assert sent(chat)[-3:-1] == [said(*blocks), said(*rest, text("Noon."))]


def test_context_that_arrives_during_a_pause_does_not_end_the_turn(chat):
    answer(chat, "pause_turn", SEARCH)
    chat.retrieved("The harbour is Looe.")
    first = sent(chat)
    assert first[-1] == said(SEARCH)
    assert "Looe" in str(first)
    answer(chat, "end_turn", FOUND, text("Noon."))
    assert sent(chat)[: len(first)] == first


@pytest.mark.parametrize(
    ("format", "model", "params", "continued"),
    [
        ("anthropic", OLD, {}, True),
        ("anthropic", OLD, {"thinking": {"type": "enabled", "budget_tokens": 1024}}, False),
        ("anthropic", NEW, {}, False),
        ("gemini", "gemini-2.5-flash", {}, True),
        ("gemini", "gemini-3.5-flash-lite", {}, False),
        ("gemini", "gemini-3.6-flash", {}, False),
    ],
)
def test_a_prefill_is_continued_where_the_model_allows_it(chat, format, model, params, continued):
    chat.add(SPEAKERS[format].assistant(Reply("It is at ", [], None)), format=format)
    assert ("Continue." not in str(sent(chat, model, format, params=params))) == continued


@pytest.mark.parametrize("joined", [True, False])
def test_the_list_after_a_wrapped_prefill_is_no_edit(chat, joined):
    bodies = []

    def serve(request):
        bodies.append(json.loads(request.content))
        return httpx2.Response(200, json=response("end_turn", text(" noon.")))

    http = httpx2.Client(transport=httpx2.MockTransport(serve))
    client = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1:9", http_client=http)
    create = turnstate.wrap(client, chat).messages.create
    prefill = {"role": "assistant", "content": "It is at"}
    kept = [said(text("It is at noon."))] if joined else [prefill, said(text(" noon."))]
    later = [QUESTION, *kept, {"role": "user", "content": "And low tide?"}]
    last = [*later, said(text(" noon.")), {"role": "user", "content": "Thanks."}]
    for messages in ([QUESTION, prefill], later, last):
        create(model=OLD, max_tokens=9, messages=messages)
    assert bodies[0]["messages"] == [QUESTION, prefill]
    assert bodies[1]["messages"] == [QUESTION, prefill, said(text(" noon.")), later[-1]]
    assert {event.kind for event in chat.events()} <= {"recipe", "user", "assistant", "request"}
