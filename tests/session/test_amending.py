import pytest

import turnstate
from support.talk import FORMATS, ask, calling, completion, contents, sent, thinking_reply


@pytest.fixture
def chat(store):
    return store.session("s")


def test_instructions_are_replaced_by_name_and_repeating_them_writes_nothing(chat):
    first = chat.instruct("Refunds up to 50.", name="refunds", version="1")
    assert chat.instruct("Refunds up to 50.", name="refunds", version="1") == first
    second = chat.instruct("Refunds up to 20.", name="refunds", version="2")
    assert chat.instruct("Refunds up to 50.", name="refunds", default=True) == second
    chat.user("Hi")
    request = ask(chat)
    assert contents(request) == ["Refunds up to 20.", "Hi"]
    assert (request.explain(first).reason, request.explain(first).by) == ("replaced", second.seq)
    chat.instruct("", name="refunds")
    assert chat.instruct("Refunds up to 50.", name="refunds", default=True) is None
    assert contents(ask(chat)) == ["Hi"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_excluded_result_leaves_its_call_answered(chat, format):
    chat.user("Look")
    chat.add([calling("a", "b")])
    bad = chat.tool_result("a", "poison")
    chat.tool_result("b", "fine")
    chat.exclude(bad, why="the provider refuses it")
    request = ask(chat, format)
    assert "poison" not in sent(request)
    assert "fine" in sent(request)
    assert "the provider refuses it" in str(request.explain(bad.seq))
    with pytest.raises(turnstate.NotFound, match="excluded"):
        chat.recall(bad)


def test_an_excluded_call_takes_its_results(chat):
    chat.user("Look")
    (call,) = chat.add([calling("a")])
    result = chat.tool_result("a", "found")
    chat.exclude(call)
    request = ask(chat)
    assert contents(request) == ["Look"]
    assert request.explain(result).reason == "call_left"


def test_a_correction_stands_in_place_and_old_requests_keep_the_original(chat):
    typo = chat.user("Order 1024")
    old = ask(chat)
    chat.assistant("Looking")
    fix = chat.correct(typo, "Order 1042", why="typo")
    request = ask(chat)
    assert contents(request) == ["Order 1042", "Looking"]
    assert (request.explain(typo).sent, request.explain(fix).sent) == (False, True)
    assert contents(chat.replay(old.id)) == ["Order 1024"]
    assert chat.recall(typo) == chat.timeline()[0].text == "Order 1042"


def test_rewinding_regenerates_and_does_not_bring_back_what_was_excluded(store, chat):
    bad = chat.user("poison")
    chat.user("Tell a joke")
    request = ask(chat)
    reply = chat.record(request, completion("A bad one"))
    with pytest.raises(turnstate.Conflict, match="rewind"):
        chat.record(request, completion("Another"))
    chat.exclude(bad)
    store.session("s", turnstate.Recipe(budget=500))
    chat.rewind(before=reply)
    again = ask(chat)
    assert (contents(again), again.report.budget) == (["Tell a joke"], 500)
    assert again.explain(reply).reason == "rewound"
    assert [e.status for e in chat.timeline(audience="operator") if e == reply] == ["rewound"]


def test_a_reply_to_a_rewound_request_is_logged_but_not_sent(chat):
    question = chat.user("First thought")
    request = ask(chat)
    chat.rewind(before=question)
    chat.user("Second thought")
    chat.record(request, completion("An answer to the first"))
    assert contents(ask(chat)) == ["Second thought"]


def test_a_withheld_reply_is_seen_only_by_the_operator(chat):
    chat.user("What is the answer?")
    request = ask(chat)
    blocked = chat.record(request, completion("It is 42"), withheld="gave it away")
    chat.record(request, completion("What have you tried?"))
    assert "42" not in sent(ask(chat))
    assert [e.text for e in chat.timeline()] == ["What is the answer?", "What have you tried?"]
    assert blocked in chat.timeline(audience="operator")


def test_a_fork_shares_the_past_and_not_the_future(store):
    chat = store.session("s", turnstate.Recipe(budget=900), subject="p")
    chat.user("One")
    request = ask(chat)
    reply = chat.record(request, completion("Two"))
    chat.user("Three")
    branch = chat.fork("branch", at=reply)
    branch.user("Other")
    assert contents(ask(branch)) == ["One", "Two", "Other"]
    assert contents(ask(chat)) == ["One", "Two", "Three"]
    assert branch.replay(request.id).body == request.body
    assert [s.id for s in store.sessions(subject="p")] == ["s", "branch"]
    with pytest.raises(turnstate.Conflict, match="already"):
        chat.fork("branch")


@pytest.mark.parametrize("edit", ["correct", "instruct", "tools"])
def test_thinking_after_an_edit_is_stripped_and_never_restored(chat, edit):
    tools = [{"name": "t", "description": "one", "input_schema": {"type": "object"}}]
    options = {"model": "claude-opus-5-5", "tools": tools}
    questions = []
    for thought in ("alpha", "beta"):
        questions.append(chat.user(f"Question {len(questions)}"))
        reply = thinking_reply(thought, {"type": "text", "text": "So."})
        chat.record(ask(chat, "anthropic", **options), reply)
    chat.user("Go on")
    assert "sig-" not in sent(ask(chat, "gemini"))
    assert sent(ask(chat, "anthropic", **options)).count("sig-") == 2
    if edit == "correct":
        chat.correct(questions[1], "Another question")
    elif edit == "instruct":
        chat.instruct("Be brief.")
    else:
        ask(chat, "anthropic", **{**options, "tools": [{**tools[0], "description": "two"}]})
    body = sent(ask(chat, "anthropic", **options))
    assert ("sig-alpha" in body, "sig-beta" in body) == (edit == "correct", False)


def test_a_logged_reply_can_still_be_withheld_and_offers_no_calls(chat):
    chat.user("Go")
    request, response = ask(chat), completion(calling("a", text="Deleting it all"))
    chat.record(request, response)
    assert chat.record(request, response, withheld="dangerous").calls == []
    assert contents(ask(chat)) == [event.text for event in chat.timeline()] == ["Go"]


def test_recording_again_does_not_bring_back_an_excluded_reply(chat):
    chat.user("Go")
    request = ask(chat)
    reply = chat.record(request, completion("poison"))
    chat.exclude(reply)
    assert chat.record(request, completion("poison")) == reply
    assert contents(ask(chat)) == ["Go"]


def test_a_fork_of_a_rewound_branch_keeps_its_exclusions_and_keys(chat):
    chat.user("Hi", key="k")
    bad = chat.user("poison")
    reply = chat.assistant("Well")
    chat.exclude(bad)
    chat.rewind(before=bad)
    branch = chat.fork("branch", at=reply)
    branch.user("Hi", key="k")
    assert contents(ask(branch)) == ["Hi", "Well"]
