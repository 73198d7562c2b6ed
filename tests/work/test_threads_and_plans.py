import pytest

import turnstate
from support.talk import FORMATS, ask, calling, sent, tool_steps
from turnstate import Conflict, InvalidInput, NotFound, Recipe
from turnstate._session.work.plans import Revision

pytestmark = pytest.mark.sqlite_alone


@pytest.fixture
def chat(store):
    chat = store.session("s")
    chat.user("Find the fault.")
    return chat


@pytest.mark.parametrize("format", FORMATS)
def test_a_thread_collapses_into_its_conclusion(chat, format):
    thread = chat.thread("logs")
    tool_steps(chat, 2, size=9, format=format)
    result = chat.events()[-1]
    chat.thread("logs").conclude("The disk is full.")
    request = ask(chat, format)
    assert "Finding logs: The disk is full." in sent(request)
    assert "page" not in sent(request)
    assert request.explain(result).reason == "concluded"
    assert chat.recall(result) == result.text
    with pytest.raises(Conflict, match="no longer open"):
        thread.abandon()


@pytest.mark.parametrize("format", FORMATS)
def test_an_abandoned_thread_leaves_only_its_lesson(chat, format):
    thread = chat.thread("cache")
    tool_steps(chat, 6, format=format)
    result = chat.events()[-1]
    chat.work.decide("cause", "page5", source=result)
    chat.thread("inner").conclude("page of an inner finding")
    chat.rebuild()
    assert "<digest" in sent(ask(chat, format))
    thread.abandon(lesson="It is not the cache.")
    text = sent(ask(chat, format))
    assert "Lesson cache: It is not the cache." in text
    assert "page" not in text
    with pytest.raises(NotFound, match="abandoned"):
        chat.recall(result)


def test_a_threads_own_question_stays_only_until_the_next(chat):
    thread = chat.thread("dns")
    chat.user("Try DNS.")
    chat.assistant("Nothing there.")
    thread.abandon()
    assert "Try DNS." in sent(ask(chat))
    chat.user("Go on.")
    assert "DNS" not in sent(ask(chat))


def test_an_unanswered_message_outlives_the_thread(chat):
    thread = chat.thread("dns")
    chat.assistant("Nothing there.")
    chat.user("Try the disk.")
    thread.abandon()
    chat.assistant("Yes.")
    chat.user("Go on.")
    assert "Try the disk." in sent(ask(chat))


@pytest.mark.parametrize("format", FORMATS)
def test_a_thread_can_end_while_a_call_is_waiting(chat, format):
    thread = chat.thread("logs")
    chat.add([calling("a")])
    thread.conclude("The disk is full.")
    assert chat.pending_calls() == []
    assert "look_up" not in sent(ask(chat, format))


def test_a_thread_tried_twice_keeps_both_lessons(chat):
    chat.thread("fix").abandon(lesson="Not A.")
    chat.thread("fix").abandon(lesson="Not B.")
    assert [entry.text for entry in chat.work.entries().values()] == ["Not A.", "Not B."]


def test_a_retried_thread_is_not_opened_again(chat):
    first = chat.thread("logs", key="open").conclude("Full.", key="end")
    before = chat.events()
    assert chat.thread("logs", key="open").conclude("Full.", key="end") == first
    assert chat.events() == before


def test_rewinding_a_threads_end_opens_it_again(chat):
    thread = chat.thread("logs")
    chat.assistant("Looking.")
    chat.rewind(before=thread.abandon(lesson="LESSON"))
    assert "Looking." in sent(ask(chat))
    assert "LESSON" not in sent(ask(chat))
    assert chat.thread("logs").seq == thread.seq


@pytest.mark.parametrize("format", FORMATS)
def test_lessons_and_the_approved_plan_outlive_rebuilds_and_reopening(new_database, format):
    database, rebuilds = new_database(), 0
    with turnstate.open(database) as store:
        chat = store.session("s", Recipe(budget=1_500))
        chat.user("Go")
        chat.thread("a").abandon(lesson="LESSON")
        chat.plan.approve(chat.plan.propose(["STEP-A", "STEP-B"]), by="Ann")
        chat.plan.complete(1)
        chat.plan.propose(["DRAFT"])
    for start in (0, 10, 20):
        with turnstate.open(database) as store:
            chat = store.session("s")
            chat.handoff(f"role {start}", "Carry on.")
            chat.user("Go on")
            for request in tool_steps(chat, 10, start=start, format=format):
                rebuilds += request.report.rebuild is not None
                for words in ("LESSON", "2. STEP-B", "Step 1 of the approved plan is done"):
                    assert sent(request).count(words) == 1
            assert store.verify() == []
    assert rebuilds >= 5


def test_a_draft_displaces_only_the_draft_before_it(chat):
    chat.plan.approve(chat.plan.propose(["FIRST", "more"]))
    chat.plan.complete(2)
    chat.plan.propose(["SECOND"])
    third = chat.plan.propose(["THIRD"])
    text = sent(ask(chat))
    assert ["FIRST" in text, "SECOND" in text, "not approved" in text] == [True, False, True]
    assert chat.plan.approved() == Revision(revision=1, steps=("FIRST", "more"), done={2})
    assert chat.plan.draft() == Revision(revision=3, steps=("THIRD",))
    chat.plan.approve(third, by="Ann")
    text = sent(ask(chat))
    assert "approved by Ann" in text
    assert text.count("THIRD") == 1
    assert not any(words in text for words in ("FIRST", "is done", "not approved"))
    assert chat.plan.draft() is None


def test_a_finished_plan_leaves_and_a_rewind_brings_it_back(chat):
    chat.plan.approve(chat.plan.propose(["ONLY"]))
    branch = chat.fork("branch")
    done = chat.plan.complete(1)
    assert "ONLY" not in sent(ask(chat))
    assert "ONLY" in sent(ask(branch))
    chat.rewind(before=done)
    assert "ONLY" in sent(ask(chat))


def test_a_rewound_revision_cannot_be_approved_in_place_of_another(chat):
    old = chat.plan.propose(["old"])
    chat.rewind(before=chat.events()[-1])
    assert chat.plan.propose(["new"]) != old
    with pytest.raises(NotFound, match="no revision 1"):
        chat.plan.approve(old)


def test_a_hand_off_replaces_the_role_and_nothing_else(chat):
    chat.instruct("Be brief.")
    chat.handoff("planner", "Only plan.")
    event = chat.handoff("fixer", "Fix it.")
    system, said = ask(chat).body["messages"]
    assert system["content"] == "Be brief.\n\nYour role is now: fixer\nFix it."
    assert said["content"] == "Find the fault."
    assert event.data["to"] == "fixer"


@pytest.mark.parametrize(
    ("error", "words", "write"),
    [
        (InvalidInput, "list", lambda chat: chat.plan.propose("one step")),
        (InvalidInput, "list", lambda chat: chat.plan.propose([])),
        (InvalidInput, "list", lambda chat: chat.plan.propose(["a", 2])),
        (InvalidInput, "revision", lambda chat: chat.plan.approve(True)),
        (NotFound, "no revision 2", lambda chat: chat.plan.approve(2)),
        (NotFound, "steps 1 to 1", lambda chat: chat.plan.complete(0)),
        (InvalidInput, "role", lambda chat: chat.handoff("", "x")),
        (InvalidInput, "name", lambda chat: chat.thread(None)),
        (InvalidInput, "thread 'open' is empty", lambda chat: chat.thread("open").conclude(" ")),
    ],
)
def test_bad_input_is_named_and_writes_nothing(chat, error, words, write):
    chat.plan.approve(chat.plan.propose(["a"]))
    chat.thread("open")
    before = chat.events()
    with pytest.raises(error, match=words):
        write(chat)
    assert chat.events() == before


def test_a_draft_has_no_steps_to_complete(chat):
    chat.plan.propose(["a"])
    with pytest.raises(Conflict, match="approved"):
        chat.plan.complete(1)
