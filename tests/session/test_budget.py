import base64
import random
from itertools import pairwise
from types import SimpleNamespace

import pytest

import turnstate
from support.talk import FORMATS, ask, calling, completion, contents, sent, tool_steps, words
from turnstate import Recipe
from turnstate._assembly import media_limits
from turnstate._formats.models import MediaLimits

pytestmark = pytest.mark.sqlite_alone


def test_without_a_budget_everything_is_sent_as_it_is(store):
    chat = store.session("s")
    chat.user("Go")
    tool_steps(chat, 30, size=3000)
    request = ask(chat)
    assert len(request.body["messages"]) == 61
    assert request.report.left_out == request.report.shortened == ()


def test_a_large_image_counts_as_an_image(store):
    chat = store.session("s", Recipe(budget=8000))
    data = base64.b64encode(random.Random(1).randbytes(1_500_000)).decode()
    chat.user([{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}])
    assert data in sent(ask(chat))


def test_chinese_arguments_and_tools_are_all_counted(store):
    chat = store.session("s")
    chat.user("你好世界" * 500)
    text = ask(chat).report.tokens
    assert text >= 2000
    chat.add([calling("a", code=words(9000))])
    chat.tool_result("a", "ok")
    assert ask(chat).report.tokens - text >= 9000
    tools = [
        {"type": "function", "function": {"name": f"tool{n}", "description": words(60)}}
        for n in range(40)
    ]
    report = ask(chat, tools=tools).report
    assert report.layers["tools"] >= 40 * 60
    assert sum(report.layers.values()) == report.tokens


@pytest.mark.parametrize("format", FORMATS)
def test_an_oversized_result_is_sent_as_its_start_and_end_once(store, format):
    chat = store.session("s", Recipe(budget=1000))
    chat.user("Read the log")
    chat.add([calling("a")])
    whole = f"FIRST {words(10_000)} LAST"
    result = chat.tool_result("a", whole)
    request = ask(chat, format)
    why = request.explain(result)
    assert (why.sent, why.whole) == (True, False)
    assert all(piece in sent(request) for piece in ("FIRST", "LAST", why.handle))
    assert chat.recall(why.handle) == whole
    again = ask(chat, format)
    assert (again.body, again.report.rebuild) == (request.body, None)


def test_a_call_that_is_too_large_goes_to_the_digest_with_its_result(store):
    chat = store.session("s", Recipe(budget=1000))
    chat.user("Write it")
    chat.add([calling("a", path="a.txt", content=words(9000))])
    chat.tool_result("a", "written")
    body = sent(ask(chat, "anthropic"))
    assert "tool_use" not in body
    assert all(piece in body for piece in ("a.txt", "has just given", "written"))


def test_instructions_over_the_budget_are_an_error_with_both_sizes(store):
    chat = store.session("s", Recipe(budget=100, count=lambda text: len(text.split())))
    chat.instruct("rule " * 500)
    chat.user("Hi")
    before = chat.events()
    with pytest.raises(turnstate.OverBudget, match=r"budget is 100.*instructions 504") as raised:
        chat.request("openai-chat", model="m")
    assert raised.value.needed > 500
    assert chat.events() == before


def test_the_live_request_is_never_shortened(store):
    chat = store.session("s", Recipe(budget=200))
    long = chat.user(words(900))
    with pytest.raises(turnstate.OverBudget, match=f"event {long.seq}"):
        chat.request("openai-chat", model="m")


def test_the_request_is_still_there_after_200_steps_and_cuts_are_seldom(store):
    chat = store.session("s", Recipe(budget=6000))
    chat.user("Find the invoice for the oak table.")
    requests = tool_steps(chat, 200, size=150)
    assert "Find the invoice for the oak table." in contents(requests[-1])
    lists = [request.body["messages"] for request in requests]
    breaks = sum(after[: len(before)] != before for before, after in pairwise(lists))
    assert 0 < breaks == sum(r.report.rebuild is not None for r in requests) <= 25


def test_command_output_in_user_messages_is_not_the_live_request(store):
    chat = store.session("s", Recipe(budget=1500))
    chat.user("An earlier question")
    chat.assistant("An earlier answer")
    chat.user("Fix the parser.")
    for n in range(20):
        chat.assistant(f"```bash\ncat part{n}.py\n```")
        chat.user(f"<returncode>0</returncode>\n<output>{words(3000 if n == 19 else 300)}</output>")
        assert "Fix the parser." in contents(ask(chat))


@pytest.mark.parametrize("budget", [None, 50_000])
def test_after_too_long_the_next_request_is_smaller(store, budget):
    chat = store.session("s", Recipe(budget=budget))
    chat.user("Go")
    tool_steps(chat, 10)
    refused = ask(chat)
    counted = 2 * refused.report.tokens
    chat.fail(refused, RuntimeError(f"prompt is too long: {counted} tokens > 4000 maximum"))
    smaller = ask(chat)
    assert smaller.report.tokens <= 4000
    assert smaller.report.tokens / len(sent(smaller)) > 1.5 * refused.report.tokens / len(
        sent(refused)
    )


def test_another_failure_changes_nothing(store):
    chat = store.session("s")
    chat.user("Go")
    first = ask(chat)
    assert chat.fail(first, TimeoutError("no answer")).kind == "failure"
    assert ask(chat).body == first.body


def test_the_estimate_learns_for_each_model_and_an_exact_counter_is_left_alone(store):
    for name, recipe, learns in (("a", Recipe(), True), ("b", Recipe(count=len), False)):
        chat = store.session(name, recipe)
        chat.user(words(900))
        request = ask(chat)
        reported = 2 * request.report.tokens
        chat.record(request, completion("Yes", prompt_tokens=reported))
        assert (ask(chat).report.tokens >= reported) is learns
        assert ask(chat, model="other").report.tokens < reported


def test_the_estimate_learns_from_a_reply_that_was_cut_off(store):
    chat = store.session("s")
    chat.user(words(900))
    request = ask(chat)
    reported = 2 * request.report.tokens
    cut_off = completion("Yes", prompt_tokens=reported, finish="length")
    assert chat.record(request, cut_off).interrupted
    assert ask(chat).report.tokens >= reported


def test_the_cache_is_expected_only_while_it_is_warm(store):
    chat = store.session("s")
    chat.instruct(words(1500))
    chat.user("Hello")
    first = ask(chat, "anthropic", time=1000)
    assert first.report.expected_cached == 0
    assert first.report.definition_share > 0.9
    chat.assistant("Hi")
    chat.user("More")
    expected = [
        chat.preview("anthropic", model="m", time=time).report.expected_cached
        for time in (1200, 1400)
    ]
    assert expected == [first.report.tokens, 0]
    chat.instruct(words(1500, "new"))
    assert ask(chat, "anthropic", time=1200).report.expected_cached == 0


def test_too_long_is_remembered_after_another_request_and_a_rewind(store):
    chat = store.session("s")
    chat.user("Go")
    tool_steps(chat, 10)
    last = chat.user("And?")
    refused = ask(chat)
    ask(chat)
    chat.fail(refused, {"error": {"code": "context_length_exceeded"}})
    chat.rewind(before=last)
    assert ask(chat).report.tokens < 0.8 * refused.report.tokens


def test_one_refusal_without_figures_does_not_cap_the_session_for_ever(store):
    chat = store.session("s")
    chat.user("Hi")
    chat.fail(ask(chat), {"error": {"code": "context_length_exceeded"}})
    for n in range(10):
        chat.record(ask(chat), completion(f"Answer {n}"))
        chat.user(words(60))
    assert ask(chat).report.left_out == ()


def stock_tool(n, **more):
    schema = {"type": "object", "description": words(200)}
    return {"name": f"stock_{n}", "input_schema": schema, **more}


def test_a_deferred_tool_counts_once_a_message_has_loaded_it(store):
    chat = store.session("s", Recipe(budget=3000))
    chat.user("Go")
    tools = [stock_tool(0), *(stock_tool(n, defer_loading=True) for n in range(1, 100))]
    loaded = ask(chat, "anthropic", tools=tools[:1]).report.tokens
    assert ask(chat, "anthropic", tools=tools).report.tokens == loaded
    chat.add([calling("a")])
    found = [{"type": "tool_reference", "tool_name": "stock_7"}]
    result = {"type": "tool_result", "tool_use_id": "a", "content": found}
    chat.add([{"role": "user", "content": [result]}], format="anthropic")
    without = ask(chat, "anthropic", tools=tools[:7]).report.tokens
    assert 200 < ask(chat, "anthropic", tools=tools).report.tokens - without < 400


def test_openai_is_shown_the_name_of_a_deferred_tool_without_its_parameters(store):
    chat = store.session("s")
    chat.user("Go")
    schema = {"type": "object", "description": words(900)}
    tool = {"type": "function", "name": "stock", "parameters": schema, "defer_loading": True}
    group = {"type": "namespace", "name": "shop", "description": "The shop.", "tools": [tool]}
    assert 30 < ask(chat, "openai-responses", tools=[tool, group]).report.layers["tools"] < 100


def test_claude_is_charged_for_its_preamble_only_with_tools(store):
    chat = store.session("s")
    chat.user("Go")
    for tools, more in (([], 0), ([stock_tool(0)], 500)):
        claude, other = (
            ask(chat, "anthropic", model=model, tools=tools).report.tokens
            for model in ("claude-sonnet-4-5", "m")
        )
        assert claude - other == more


def drawn(size):
    data = base64.b64encode(random.Random(size).randbytes(size)).decode()
    item = {"type": "image_generation_call", "id": f"ig_{size}", "status": "completed"}
    return {"status": "completed", "output": [{**item, "result": data}]}


def test_a_generated_image_counts_as_an_image_and_stays(store):
    chat = store.session("s", Recipe(budget=3000))
    chat.user("Draw a heron.")
    response = drawn(300_000)
    chat.record(ask(chat, "openai-responses"), response)
    chat.user("Calmer.")
    request = ask(chat, "openai-responses")
    assert request.report.tokens > 1000
    assert response["output"][0]["result"] in sent(request)


def test_generated_images_leave_before_the_limit_on_bytes(store, monkeypatch):
    rules = SimpleNamespace(media_limits=lambda model: MediaLimits(images=100, size=100_000))
    monkeypatch.setattr(media_limits, "send_rules", lambda format: rules)
    chat = store.session("s")
    for n in range(8):
        chat.user("Draw a heron.")
        request = ask(chat, "openai-responses")
        assert len(sent(request)) < 100_000
        chat.record(request, drawn(20_000 + n))
    assert "left out]" in sent(request)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1.0), (500, 1.0), (40_000, 0.9), (300, 1.6)])
def test_an_offset_and_a_scale_are_told_apart(store, offset, scale):
    chat = store.session("s")
    for n in range(6):
        chat.user(words(300 * (n + 1)))
        request = ask(chat)
        truth = offset + int(scale * chat.events()[-1].data["estimate"])
        assert n < 2 or truth <= request.report.tokens <= 1.15 * truth
        chat.record(request, completion("Yes", prompt_tokens=truth))


@pytest.mark.parametrize("kept", [2050, 4096])
def test_a_server_that_truncates_does_not_make_requests_grow(store, kept):
    chat = store.session("s", Recipe(budget=6000))
    for _ in range(40):
        chat.user(words(200))
        request = ask(chat)
        size = chat.events()[-1].data["estimate"]
        assert size <= 6000
        chat.record(request, completion("Yes", prompt_tokens=size if size <= 4096 else kept))


def test_one_huge_report_does_not_leave_the_session_without_room(store):
    chat = store.session("s", Recipe(budget=4000))
    chat.user("Hi")
    chat.record(ask(chat), completion("Yes", prompt_tokens=50_000))
    chat.user("More")
    assert 3000 < ask(chat).report.tokens <= 4000


def test_generated_audio_counts_as_audio_and_goes_back_as_its_id(store):
    chat = store.session("s", Recipe(budget=8000))
    chat.user("Say it.")
    data = base64.b64encode(random.Random(1).randbytes(300_000)).decode()
    message = {"role": "assistant", "content": None, "audio": {"id": "audio_1", "data": data}}
    chat.record(ask(chat), {"choices": [{"message": message, "finish_reason": "stop"}]})
    chat.user("Calmer.")
    request = ask(chat)
    assert request.report.tokens > 1000
    assert request.body["messages"][1]["audio"] == {"id": "audio_1"}
