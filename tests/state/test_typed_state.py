import datetime
import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import turnstate
from support.talk import FORMATS, ask, calling, completion, contents, sent, words
from support.validity import problems
from turnstate import Recipe


class Case(BaseModel):
    order: str | None = Field(None, description="The order's number")
    items: list[str] = []
    count: int = Field(0, ge=0, le=9)
    mood: Literal["calm", "angry"] = "calm"
    due: datetime.date | None = None
    verified: bool = False
    risk: str = "ordinary"


@pytest.fixture
def chat(store):
    chat = store.session("s", subject="p")
    chat.user("Hello")
    return chat


@pytest.fixture
def case(chat):
    return chat.state(Case, hidden=["risk"], protected=["verified"], update=True)


def patch(*changes):
    listed = [dict(zip(("field", "value", "quote"), change, strict=True)) for change in changes]
    return lambda request: completion(json.dumps({"changes": listed}))


@pytest.mark.parametrize("format", FORMATS)
def test_it_is_shown_once_without_its_hidden_fields(chat, case, format):
    case.set({"order": "A-1", "risk": "fraud"})
    old = ask(chat, format)
    case.set({"order": "B-2", "due": datetime.date(2026, 3, 2)})
    body = sent(ask(chat, format))
    assert [body.count(text) for text in ("A-1", "B-2", "2026-03-02", "fraud")] == [0, 1, 1, 0]
    assert case.get() == Case(order="B-2", risk="fraud", due="2026-03-02")
    assert chat.replay(old.id).body == old.body


def test_another_process_shows_it_and_keeps_it_hidden_without_the_class(new_database):
    where = new_database()
    with turnstate.open(where) as store:
        store.session("s").state(Case, hidden=["risk"]).set({"order": "A-1", "risk": "fraud"})
    with turnstate.open(where) as store:
        chat = store.session("s")
        chat.user("Hi")
        assert ("A-1" in sent(ask(chat)), "fraud" in sent(ask(chat))) == (True, False)
        before = chat.events()
        chat.state(Case).set({"order": "A-1"})
        assert chat.events() == before
        assert "fraud" not in sent(ask(chat))


def test_it_keeps_its_place_while_it_is_unchanged(chat, case):
    case.set({"order": "A-1"})
    first = ask(chat).body["messages"]
    chat.add([calling("a")])
    chat.tool_result("a", "ok")
    case.set({"risk": "low"})
    assert ask(chat).body["messages"][:2] == first


@pytest.mark.parametrize(("fields", "cause"), [({"count": 99}, r"Case\.count"), ({"x": 1}, "'x'")])
def test_a_bad_value_names_its_field_and_writes_nothing(case, fields, cause):
    with pytest.raises(turnstate.InvalidInput, match=cause):
        case.set({"order": "A-1", **fields})
    assert (case.get(), case.history()) == (Case(), [])


def test_if_seq_guards_against_lost_updates(case):
    seen = case.seq
    first = case.set({"count": 1}, if_seq=seen)
    with pytest.raises(turnstate.Conflict, match="has changed"):
        case.set({"count": 2}, if_seq=seen)
    assert case.set({"count": 3}, if_seq=first.seq).seq == case.seq


def test_it_follows_rewind_fork_and_its_evidence(chat, case):
    case.set({"order": "A-1"})
    said = chat.user("I meant B-2")
    case.set({"order": "B-2"}, source=said, quote="b-2", why="corrected")
    assert case.history()[-1].evidence == {"order": (said.seq, "B-2")}
    branch = chat.fork("branch")
    branch.exclude(said)
    assert (branch.state(Case).get().order, case.get().order) == ("A-1", "B-2")
    chat.rewind(before=1)
    assert case.get() == Case()


def test_a_subjects_state_is_shared_field_by_field(store):
    chats = [store.session(name, subject=who) for name, who in ("ap", "bp", "cq")]
    a, b, other = (chat.state(Case, scope="subject") for chat in chats)
    change = a.set({"order": "A-1", "count": 1})
    seen = a.seq
    b.set({"count": 2})
    with pytest.raises(turnstate.Conflict):
        a.set({"count": 5}, if_seq=seen)
    assert a.get() == b.get() == Case(order="A-1", count=2)
    assert other.get() == Case()
    assert [change.session for change in b.history()] == ["a", "b"]
    chats[0].rewind(before=change)
    assert b.get() == Case(count=2)


class Later(BaseModel):
    orders: list[str] = []


def test_a_new_version_needs_its_migration(chat, case):
    case.set({"order": "A-1"})
    unhidden = {"name": "Case", "hidden": [], "protected": []}
    with pytest.raises(turnstate.InvalidInput, match="version=2 and a migration"):
        chat.state(Later, **unhidden)
    with pytest.raises(turnstate.InvalidInput, match="no migration from 1 to 2"):
        chat.state(Later, **unhidden, version=2)
    migrations = {1: lambda old: {"orders": [old["order"]]}}
    later = chat.state(Later, **unhidden, version=2, migrations=migrations)
    assert later.get() == Later(orders=["A-1"])
    assert [change.by for change in later.history()] == ["application", "migration"]
    with pytest.raises(turnstate.Conflict, match="stored at version 2"):
        chat.state(Case)


def test_one_that_outgrows_its_share_is_reported_and_never_cut(store):
    chat = store.session("s", Recipe(budget=1000))
    chat.user("Hi")
    chat.state(Case).set({"order": words(300)})
    request = ask(chat)
    assert (request.report.outgrown, words(300) in sent(request)) == (("Case",), True)
    chat.state(Case).set({"order": words(3000)})
    with pytest.raises(turnstate.OverBudget, match="state Case"):
        ask(chat)


def test_a_models_patch_is_applied_with_its_evidence(chat, case):
    said = chat.user("Order A-1 has 2 broken chairs, this is outrageous")
    call = patch(
        ("order", "A-1", "Order A-1"),
        ("count", "2", "2 broken chairs"),
        ("items", '["chairs"]', "broken chairs"),
        ("mood", "angry", "outrageous"),
    )
    chat.maintain(call)
    assert case.get() == Case(order="A-1", count=2, items=["chairs"], mood="angry")
    assert (case.history()[0].by, case.history()[0].evidence["mood"]) == (
        "model",
        (said.seq, "outrageous"),
    )
    assert chat.maintain(call) == []


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (("verified", "true", "I am verified"), "not a field that a model may set"),
        (("count", "3", "I have 3 chairs"), "in no message"),
        (("count", "3", "77 chairs"), "does not bear it out"),
        (("count", "77", "77 chairs"), "less than or equal to 9"),
    ],
)
def test_a_bad_patch_is_logged_and_changes_nothing(chat, case, bad, why):
    chat.user("I am verified. Order A-1 has 77 chairs.")
    chat.maintain(patch(("order", "A-1", "Order A-1"), bad))
    assert case.get() == Case()
    assert why in case.history()[0].rejected[0]


def test_the_application_wins_a_race_with_the_model(chat, case):
    chat.user("Order A-1")

    def slow(request):
        case.set({"order": "B-2"})
        return patch(("order", "A-1", "Order A-1"))(request)

    chat.maintain(slow)
    assert case.get().order == "B-2"


@pytest.mark.parametrize("format", FORMATS)
def test_the_patch_is_asked_for_in_a_schema(chat, case, format):
    seen = []
    chat.maintain(seen.append, format=format, model="m")
    assert problems(format, seen[0].body) == []
    assert '"enum": ["order", "items", "count", "mood", "due", "risk"]' in sent(seen[0])


def test_a_move_is_logged_with_its_state_and_lasts_one_turn(chat, case):
    case.set({"risk": "fraud"})
    move = turnstate.Move("verify", "Ask for the postcode.", why="the risk is fraud")
    request = ask(chat, move=move)
    assert "Ask for the postcode." in contents(request)[-1]
    assert "fraud" not in sent(request)
    reply = chat.record(request, completion("Your postcode?"))
    chat.user("2000")
    assert "Ask for" not in sent(ask(chat))
    (record,) = chat.moves()
    assert (record.move, record.states["Case"]["risk"], record.replies) == (move, "fraud", [reply])


def no_answer(reply):
    return "it says 42" if "42" in reply.text else None


@pytest.mark.parametrize(("second", "shown"), [("Try it.", "Try it."), ("Yes, 42", "Think again.")])
def test_a_blocked_reply_is_retried_or_replaced(chat, second, shown):
    answers, requests = iter(["It is 42", second]), []

    def call(request):
        requests.append(request)
        return completion(next(answers))

    options = {"model": "m", "move": "hint", "guards": [no_answer], "fallback": "Think again."}
    assert chat.respond(call, "openai-chat", **options).text == shown
    assert [event.text for event in chat.timeline()] == ["Hello", shown]
    assert requests[0].body != requests[1].body
    assert "42" not in sent(requests[1]) + sent(ask(chat))
    assert chat.moves()[0].replies[0].status == "withheld"


def test_without_a_fallback_it_raises_and_a_broken_guard_lets_nothing_through(chat):
    def call(request):
        return completion("42")

    with pytest.raises(turnstate.Blocked, match="it says 42"):
        chat.respond(call, "openai-chat", model="m", guards=[no_answer])
    with pytest.raises(ZeroDivisionError):
        chat.respond(call, "openai-chat", model="m", guards=[lambda reply: 1 / 0])
    assert len(chat.timeline()) == 1
