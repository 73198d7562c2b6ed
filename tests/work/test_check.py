import pytest

from support.talk import FORMATS, ask, sent, tool_steps


def test_check_finds_a_replaced_constraint_that_a_message_repeats(store):
    chat = store.session("s")
    chat.work.constrain("budget", "$200", source=chat.user("Up to $200."))
    echo = chat.assistant("So $200 it is.")
    ask(chat)
    chat.work.constrain("budget", "$150", source=chat.user("Not $200: $150."))
    check = chat.check()
    assert (check.ok, check.constraints_current, check.artifacts_current) == (False, False, True)
    assert (check.stale, check.unsent) == ({"budget": (echo.seq,)}, ("budget",))
    chat.exclude(echo)
    ask(chat)
    assert (chat.check().ok, chat.check().unsent) == (True, ())


@pytest.mark.parametrize("sourced", [False, True])
def test_check_finds_an_old_artifact_unless_it_left_with_its_source(store, sourced):
    chat = store.session("s")
    chat.user("Write to Ann.")
    reply = chat.assistant("Here: Dear Ann, hello.")
    chat.work.artifact("letter", "Dear Ann, hello.", source=reply if sourced else None)
    chat.work.artifact("letter", "Dear Ann, goodbye.")
    assert chat.check().artifacts_current is sourced


@pytest.mark.parametrize("format", FORMATS)
def test_check_foretells_a_rebuild_that_the_person_does_not_see(store, format):
    chat = store.session("s")
    chat.user("Go")
    tool_steps(chat, 10, format=format)
    whole, timeline, events = ask(chat, format), chat.timeline(), chat.events()
    check = chat.check()
    assert chat.events() == events
    logged = chat.rebuild(why="a new phase").data
    assert (logged["why"], logged["by"]) == ("a new phase", "application")
    assert logged["before"] - logged["after"] == check.would_save > 0
    assert tuple(map(tuple, logged["dropped"])) == check.would_drop
    assert logged.get("cost", 0) == check.would_cost
    after = ask(chat, format)
    assert after.report.tokens == pytest.approx(check.tokens - check.would_save, rel=0.05)
    assert len(sent(after)) < len(sent(whole))
    assert chat.timeline() == timeline


def test_an_empty_session_has_nothing_to_check_or_rebuild(store):
    chat = store.session("s")
    assert (chat.check().ok, chat.check().would_save) == (True, 0)
    assert "dropped" not in chat.rebuild().data
