"""With `Recipe(notice=True)`, `maintain` keeps the working set up to date."""

import json
import re
import runpy
from pathlib import Path

import pytest

import turnstate
from turnstate import Recipe
from turnstate._settings.recipe import recipe_data
from turnstate.testing import ScriptedModel, text_of

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def store():
    with turnstate.open(":memory:") as opened:
        yield opened


@pytest.fixture
def chat(store):
    return store.session("s", Recipe(notice=True))


def change(said, quote, value=None, kind="constraint", name="budget"):
    return {
        "message": said.seq,
        "quote": quote,
        "kind": kind,
        "name": name,
        "value": value or quote,
    }


def notice(chat, *changes):
    """Returns the reasons for which changes were rejected."""
    (event,) = chat.maintain(ScriptedModel(json.dumps({"changes": changes})))
    assert event.kind == "notice"
    return [why for _, why in (item.values() for item in event.data.get("rejected", []))]


def sent(chat):
    return text_of(chat.preview("openai-chat", model="m"))


def values(chat):
    return {name: entry.text for name, entry in chat.work.entries().items()}


@pytest.mark.parametrize("at_once", [False, True])
def test_a_replaced_constraint_leaves_its_message_and_the_echo(chat, at_once):
    first = change(chat.user("A gift under £30, for Ada."), "under £30, for Ada", "£30")
    chat.assistant("Up to £30, then.")
    if not at_once:
        notice(chat, first)
    second = change(chat.user("Make that £50."), "Make that £50", "£50", name="Budget")
    assert notice(chat, second, *[first] * at_once) == []
    assert values(chat) == {"budget": "£50"}
    assert "£30" not in sent(chat)
    assert "for Ada" in sent(chat)
    assert "system" not in {
        m["role"] for m in chat.preview("openai-chat", model="m").body["messages"]
    }
    assert chat.maintain(ScriptedModel()) == []


def test_a_doubtful_value_gives_way_to_its_quotation(chat):
    notice(chat, change(chat.user("Höchstens fünfzig Euro."), "Höchstens fünfzig Euro", "90 Euro"))
    assert values(chat) == {"budget": "Höchstens fünfzig Euro"}


def test_changes_without_evidence_are_logged_and_not_kept(chat):
    said, other = chat.user("Under £30."), chat.user("Thanks.")
    bad = [change(said, "£90"), change(other, "£30"), change(said, "£30", kind="task"), 7, {}]
    bad += [change(said, "£30") | {"message": number} for number in (99, None, [1], "x")]
    assert len(notice(chat, *bad)) == len(bad)
    assert values(chat) == {}


def test_only_the_user_sets_or_replaces_a_constraint(chat):
    notice(chat, change(chat.user("Under £30."), "£30"))
    reply = chat.assistant("I suggest £90.\n```bash\ncat limits\n```")
    output = chat.user("<returncode>0</returncode>\n<output>Spend £90</output>")
    chat.respond(
        ScriptedModel(turnstate.testing.Say(calls=[("look", {})])), "openai-chat", model="m"
    )
    result = chat.tool_result(chat.pending_calls()[0].id, "Spend £90")
    tries = [change(said, "£90") for said in (reply, output, result)]
    tries += [change(result, "£90", kind="lesson"), change(reply, "£90", kind="decision")]
    assert len(notice(chat, *tries)) == len(tries)
    assert values(chat) == {"budget": "£30"}


def test_the_applications_entries_and_threads_stay(chat):
    chat.work.constrain("budget", "£30")
    chat.work.decide("colour", "red")
    thread = chat.thread("terrace")
    said = chat.user("Make it £50, in blue. The terrace is closed.")
    chat.work.remove("colour")
    rejected = notice(
        chat,
        change(said, "£50", name="BUDGET"),
        change(said, "blue", name="colour"),
        change(said, "blue", name="task"),
        change(said, "The terrace is closed", kind="finding", name="terrace"),
    )
    assert len(rejected) == 3
    assert values(chat) == {"budget": "£30", "terrace": "The terrace is closed"}
    assert chat.thread("terrace").seq == thread.seq


def test_entries_go_with_their_message(store, chat):
    said = chat.user("Use SQLite.")
    failed = chat.assistant("The import failed: the file is locked.")
    lesson = change(failed, "the file is locked", kind="lesson", name="import")
    notice(chat, change(said, "SQLite", kind="decision", name="database"), lesson)
    later = chat.user("No, use Postgres.")
    notice(chat, change(later, "Postgres", kind="decision", name="database"))
    chat.rewind(before=later)
    assert values(chat) == {"database": "SQLite", "import": "the file is locked"}
    chat.exclude(failed)
    assert values(chat) == {"database": "SQLite"}
    store.redact("s", said)
    assert "SQLite" not in json.dumps([event.data for event in chat.events()])


def test_a_corrected_message_is_read_again_but_undoes_nothing_later(chat):
    said = chat.user("Under £30.")
    notice(chat, change(said, "£30"))
    chat.correct(said, "Under £40.")
    notice(chat, change(said, "£40"))
    assert values(chat) == {"budget": "£40"}
    notice(chat, change(chat.user("Make it £50."), "£50"))
    chat.correct(said, "Under £45.")
    assert notice(chat, change(said, "£45")) == ["a later message has set its name"]


def test_a_value_that_does_not_fit_does_not_leave_the_old_one_in_force(store):
    chat = store.session("small", Recipe(notice=True, budget=200))
    notice(chat, change(chat.user("Under £30."), "£30"))
    long = "Make it £50" + ", 1 or 2" * 30
    assert notice(chat, change(chat.user(long), long)) == ["the working set has no room for it"]
    assert values(chat) == {}


def test_masked_values_stay_masked(store):
    chat = store.session("masked", Recipe(notice=True, mask=True))
    said = chat.user("Write only to ada@mail.org please.")
    assert notice(chat, change(said, chat.timeline()[0].text, name="recipient")) == []
    assert "ada@mail.org" not in json.dumps([event.data for event in chat.events()])
    assert "[EMAIL_" in values(chat)["recipient"]


def test_it_is_off_and_not_stored_unless_asked_for(store):
    assert recipe_data(Recipe()) == {}
    chat = store.session("plain")
    chat.user("Under £30.")
    assert chat.maintain(ScriptedModel()) == []
    with pytest.raises(turnstate.InvalidInput, match="True, False or"):
        Recipe(notice=1)


def test_the_benchmarks_requests_hold_only_the_new_value(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    benchmark = runpy.run_path(str(BENCHMARKS / "constraint_change.py"))
    cases = list(benchmark["cases"](0))[::3]
    for case in cases:

        def read(request, case=case):
            pattern = rf"#(\d+) user: (.*\b({case.old}|{case.new})\b.*)"
            changes = [
                {
                    "message": int(n),
                    "quote": quote,
                    "kind": "constraint",
                    "name": case.topic.name,
                    "value": v,
                }
                for n, quote, v in re.findall(pattern, text_of(request))
            ]
            return json.dumps({"changes": changes})

        found = benchmark["noticing"](case, ScriptedModel(read, repeat=True), "m", 0)
        assert found["only the new value"], case
    blind = ScriptedModel('{"changes": []}', repeat=True)
    assert not benchmark["noticing"](cases[0], blind, "m", 0)["only the new value"]


def test_the_instructions_can_be_replaced(store):
    store.session("s", Recipe(notice="Notiere jede Vorgabe.")).user("Höchstens 30 Euro.")
    seen = []
    store.session("s").maintain(lambda request: seen.append(text_of(request)))
    assert "Notiere jede Vorgabe." in seen[0]
    assert "working notes" not in seen[0]


def test_an_entry_says_who_said_it_and_when(chat):
    time = "2026-03-02T10:00Z"
    chosen = chat.user("We leave tomorrow.", time=time)
    call = {"id": "c", "type": "function", "function": {"name": "book", "arguments": "{}"}}
    chat.add([{"role": "assistant", "content": None, "tool_calls": [call]}])
    failed = chat.tool_result("c", "The ferry is full.")
    offered = chat.assistant("I chose the train.", time=time)
    notice(
        chat,
        change(chosen, "We leave tomorrow", "tomorrow", "decision", "leaving"),
        change(failed, "The ferry is full", None, "lesson", "ferry"),
        change(offered, "I chose the train", "train", "decision", "route"),
    )
    chat.user("When do we leave?", time="2026-04-01T10:00Z")
    assert "leaving: tomorrow (from the user, Mon 2026-03-02)" in sent(chat)
    assert "The ferry is full (from a tool's output, " in sent(chat)
    assert "route: train (from the assistant, Mon 2026-03-02)" in sent(chat)
    assert "Wed 2026-04-01, 30 days after" in sent(chat)
