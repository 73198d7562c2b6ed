import pytest

import turnstate
from support.talk import FORMATS, ask, calling, completion, contents, sent, words

pytestmark = pytest.mark.sqlite_alone


@pytest.fixture
def chat(store):
    chat = store.session("s")
    chat.user("Where is my order?")
    return chat


def test_calls_are_pending_until_answered_or_denied(chat):
    reply = chat.record(ask(chat), completion(calling("a", "b", order=7)))
    assert reply.calls == chat.pending_calls()
    assert [(c.id, c.name, c.arguments) for c in reply.calls] == [
        ("a", "look_up", {"order": 7}),
        ("b", "look_up", {"order": 7}),
    ]
    chat.tool_result("a", {"status": "late"})
    assert [call.id for call in chat.pending_calls()] == ["b"]
    chat.tool_denied("b", why="not your order")
    assert chat.pending_calls() == []
    assert contents(ask(chat))[2:] == ['{"status": "late"}', "This call was denied: not your order"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_call_and_its_results_stay_or_go_together_at_every_budget(store, format):
    outcomes = set()
    for budget in range(150, 900, 25):
        chat = store.session(f"s{budget}", turnstate.Recipe(budget=budget))
        chat.user("Start")
        chat.add([calling("a", "b")])
        results = [chat.tool_result(id, words(150, f"result-{id}")) for id in "ab"]
        chat.assistant("Done")
        chat.user("Next")
        request = ask(chat, format)
        outcomes.add(
            tuple(request.explain(result).reason not in ("cut", "digest") for result in results)
        )
    assert outcomes == {(True, True), (False, False)}


@pytest.mark.parametrize("format", FORMATS)
def test_a_call_that_never_finished_is_repaired_in_the_log(chat, format):
    (call,) = chat.add([calling("a")])
    chat.user("Hello?")
    assert "did not finish" in sent(ask(chat, format))
    assert [e.data["repair"] for e in chat.events() if e.kind == "tool_result"] == [call.seq]
    assert chat.pending_calls() == []


def test_a_late_result_takes_the_place_of_its_repair(chat):
    chat.add([calling("a")])
    chat.user("Hello?")
    chat.record(ask(chat), completion("Still waiting."))
    chat.tool_result("a", "On the van")
    assert contents(ask(chat))[2:] == ["On the van", "Hello?", "Still waiting."]


def test_a_result_without_a_call_is_left_out_with_that_reason(chat):
    orphan = chat.tool_result("nobody", "stray")
    request = ask(chat)
    assert "stray" not in sent(request)
    assert request.explain(orphan).reason == "no_call"
    assert [(o.first, o.reason) for o in request.report.left_out] == [(orphan.seq, "no_call")]


def test_a_reused_id_is_paired_with_its_own_result_and_stays_stable(chat):
    for answer in ("first", "second"):
        chat.add([calling("call_0")])
        chat.tool_result("call_0", answer)
    messages = ask(chat).body["messages"]
    ids = [message["tool_calls"][0]["id"] for message in messages[1::2]]
    assert len(set(ids)) == 2
    assert [(m["tool_call_id"], m["content"]) for m in messages[2::2]] == [
        (ids[0], "first"),
        (ids[1], "second"),
    ]
    chat.user("And now?")
    assert ask(chat).body["messages"][:5] == messages


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("result", ["", None, 0, [], [1, 2]])
def test_an_empty_reply_is_not_sent_and_an_odd_result_stays_a_result(chat, format, result):
    empty = chat.record(ask(chat), completion(""))
    chat.add([calling("a")])
    answer = chat.tool_result("a", result)
    request = ask(chat, format)
    assert not request.explain(empty).sent
    assert request.explain(answer).whole


def test_arguments_that_are_not_json_are_an_error_only_when_read(chat):
    message = calling("a")
    message["tool_calls"][0]["function"]["arguments"] = "order=7"
    (call,) = chat.add([message])[0].calls
    assert call.raw_arguments == "order=7"
    with pytest.raises(turnstate.InvalidInput, match="call 'a' to 'look_up'"):
        _ = call.arguments
