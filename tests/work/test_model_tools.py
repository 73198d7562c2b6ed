import json

import pytest

from support.speakers import SPEAKERS
from support.speakers import Reply as Scripted
from support.talk import FORMATS, ask, calling, completion, sent, words
from turnstate import Call, InvalidInput, NotFound, Recipe


@pytest.fixture
def chat(store):
    chat = store.session("s", Recipe(budget=4_000))
    chat.user("Go")
    return chat


def use(chat, tool, format="openai-chat", /, **arguments):
    """The model calls a tool in its provider's own shape. Returns the result's event."""
    request = ask(chat, format, tools=chat.tools(format))
    assert f'"{tool}"' in sent(request)
    response = SPEAKERS[format].response(Scripted("", [(f"c{request.seq}", arguments)], None))
    response = json.loads(json.dumps(response).replace('"find"', f'"{tool}"'))
    (call,) = chat.record(request, response).calls
    return chat.run_tool(call)


def note(chat, name, text, kind="decision"):
    return use(chat, "memory_note", kind=kind, name=name, text=text)


@pytest.mark.parametrize("format", FORMATS)
def test_the_tools_work_and_the_log_shows_that_the_model_used_them(store, chat, format):
    assert use(chat, "memory_recall", format, handle="#2").text == "Go"
    use(chat, "memory_note", format, kind="lesson", name="api", text="It is slow.", why="timed")
    use(chat, "memory_plan", format, propose=["one", "two"])
    assert chat.plan.approved() is None
    chat.plan.approve(chat.plan.draft().revision)
    use(chat, "memory_plan", format, complete=1)
    assert chat.plan.approved().done == {1}
    made = [(e.kind, e.data["by"]) for e in chat.events() if e.data.get("by") == "model"]
    assert made == [("work", "model"), ("plan", "model"), ("plan_step", "model")]
    assert "It is slow. (why: timed; from the assistant)" in sent(ask(chat, format))
    assert chat.pending_calls() == store.verify() == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_note", {"kind": "decision", "name": "limit", "text": "none"}),
        ("memory_note", {"kind": "lesson", "name": "task", "text": "rest"}),
        ("memory_note", {"kind": "constraint", "name": "new", "text": "none"}),
        ("memory_note", {"kind": "lesson", "name": "\0plan", "text": "none"}),
        ("memory_note", {"kind": "lesson", "name": "new", "text": ["a"]}),
        ("memory_note", {"kind": "lesson", "name": "new", "text": ""}),
        ("memory_note", {"kind": "lesson", "name": "new", "text": words(1_200)}),
        ("memory_note", {}),
        ("memory_plan", {"approve": 1}),
        ("memory_plan", {"complete": 1}),
        ("memory_plan", {"propose": "text"}),
        ("memory_plan", {"propose": ["a"], "complete": 1}),
        ("memory_recall", {"handle": "#999"}),
        ("memory_recall", {"handle": "#2", "offset": -1}),
        ("memory_recall", {}),
    ],
)
def test_a_bad_or_forbidden_call_gets_an_error_and_changes_nothing(chat, tool, arguments):
    chat.work.constrain("limit", "$50")
    chat.plan.propose(["pay"])
    before = chat.work.entries(), chat.plan.draft(), None
    assert use(chat, tool, **arguments).text.startswith("Error: ")
    assert (chat.work.entries(), chat.plan.draft(), chat.plan.approved()) == before


def test_arguments_that_are_not_json_get_an_error(chat):
    message = calling("a", name="memory_note")
    message["tool_calls"][0]["function"]["arguments"] = '{"kind": "les'
    (call,) = chat.record(ask(chat), completion(message)).calls
    assert chat.run_tool(call).text.startswith("Error: ")


def test_a_model_cannot_keep_out_a_default_by_taking_its_name(chat):
    note(chat, "limit", "UNLIMITED")
    chat.work.constrain("limit", "$50", default=True)
    assert chat.work.entries()["limit"].text == "$50"
    assert "UNLIMITED" not in sent(ask(chat))


def test_a_note_that_the_application_adopts_is_its_own(chat):
    note(chat, "limit", "$50")
    call = chat.events()[-3]
    chat.work.constrain("limit", "$50")
    chat.exclude(call)
    assert ask(chat).body["messages"][0] == {"role": "system", "content": "Constraint limit: $50"}


def test_a_note_can_be_replaced_by_the_model_and_removed_by_the_application(chat):
    note(chat, "db", "Use Redis")
    note(chat, "db", "Use SQLite")
    assert "Redis" not in sent(ask(chat))
    assert chat.work.remove("db")
    assert chat.work.remove("db") is None
    assert "SQLite" not in sent(ask(chat))


def test_an_abandoned_thread_takes_the_models_decisions_but_not_its_lessons(chat):
    thread = chat.thread("try")
    note(chat, "a", "decided")
    note(chat, "b", "learned", kind="lesson")
    thread.abandon()
    assert list(chat.work.entries()) == ["b"]


def test_notes_cannot_crowd_out_the_conversation_nor_an_artifact_the_notes(chat):
    chat.work.artifact("file", words(750))
    answers = [note(chat, f"n{n}", words(150)).text for n in range(8)]
    assert answers[0] == "Noted."
    assert "no room" in answers[-1]


@pytest.mark.parametrize("step", ["2", 2.0])
def test_a_step_number_may_be_written_loosely(chat, step):
    chat.plan.approve(chat.plan.propose(["a", "b"]))
    use(chat, "memory_plan", complete=step)
    assert chat.plan.approved().done == {2}


def test_recall_reads_a_long_result_in_pages_that_go_with_it(chat):
    chat.add([calling("a")])
    result = chat.tool_result("a", words(1_200, "SECRET"))
    first = use(chat, "memory_recall", handle=f"#{result.seq}").text
    end = int(first.rpartition("go on from offset ")[2].rstrip("]"))
    second = use(chat, "memory_recall", handle=f"#{result.seq}", offset=end).text
    assert end > 1_000
    assert first[:end] + second[:1_000] == result.text[: end + 1_000]
    chat.exclude(result)
    assert "SECRET" not in sent(ask(chat))
    assert "excluded" in use(chat, "memory_recall", handle=result.seq).text


def test_only_offered_and_pending_calls_are_run(chat):
    only = ["memory_recall"]
    assert [tool["name"] for tool in chat.tools("anthropic", only=only)] == only
    chat.add([calling("a"), calling("b", name="memory_plan", propose=["x"])])
    own, plan = chat.pending_calls()
    assert chat.run_tool(own) is None
    assert chat.run_tool(plan, only=only) is None
    with pytest.raises(NotFound, match="not waiting"):
        chat.run_tool(Call(id="c", name="memory_plan", raw_arguments='{"propose": ["x"]}'))
    with pytest.raises(InvalidInput, match="no tool 'recall'"):
        chat.tools("gemini", only=["recall"])
    assert chat.plan.draft() is None
