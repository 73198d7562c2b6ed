import pytest

import turnstate
from support.keeper import Keeper
from support.talk import ask, completion, sent
from turnstate._analysis.wording import DESCRIBE
from turnstate._events.kinds import KINDS, Said


@pytest.fixture
def chat(cli):
    with turnstate.open("s.db") as store:
        chat = store.session("a", turnstate.Recipe(facts=True), subject="p")
        chat.user("I live in Durban.")
        chat.record(ask(chat), completion("Lovely."))
        chat.maintain(Keeper())
        yield chat


def test_facts_are_listed_with_their_evidence(cli, chat):
    assert 'a #2: "I live in Durban"' in cli.text("facts", "s.db", "p")
    (fact,) = cli.json("facts", "s.db", "p")
    assert (fact["name"], fact["text"], fact["by"]) == ("city", "Durban", "model")


def test_a_correction_and_a_removal_reach_an_open_session(cli, chat):
    printed = cli.text("facts", "s.db", "p", "--correct", "city", "[red]Porto\x1b[2J")
    assert "[red]Porto\\u001b[2J" in printed
    chat.user("Hello")
    assert ("Porto" in sent(ask(chat)), "Durban" in sent(ask(chat))) == (True, False)
    assert cli.json("facts", "s.db", "p", "--remove", "city") == []
    assert "no facts" in cli.text("facts", "s.db", "p")
    assert "Porto" not in sent(ask(chat))


def test_facts_are_set_and_pinned(cli, chat):
    cli.text("facts", "s.db", "p", "--set", "Plan", "premium", "--pin")
    printed = cli.text("facts", "s.db", "p", "--set", "pet", "cat")
    assert ("pinned" in printed, "corrected" in printed) == (True, False)
    found = {fact["name"]: fact["pinned"] for fact in cli.json("facts", "s.db", "p")}
    assert found == {"city": False, "plan": True, "pet": False}
    assert [session["id"] for session in cli.json("sessions", "s.db")] == ["a"]
    assert cli.run("facts", "s.db", "p", "--pin").exit_code == 2


def test_search_reads_a_subject_and_names_the_sessions(cli, chat):
    with turnstate.open("s.db") as store:
        wide = turnstate.Recipe(search=turnstate.Search(scope="subject"))
        store.session("b", wide, subject="p").user("Hello.")
    for where in (["p", "--subject"], ["b"]):
        printed = cli.text("search", "s.db", *where, "Durban")
        assert printed.startswith("Session 'a'\n")
        assert "#2 user: I live in Durban." in printed
    assert "Session" not in cli.text("search", "s.db", "a", "Durban")
    assert "no subject 'a'" in cli.error("search", "s.db", "a", "Durban", "--subject")


def test_a_mistake_changes_nothing(cli, chat):
    before = cli.json("sessions", "s.db")
    assert "no subject 'q'" in cli.error("facts", "s.db", "q")
    assert "no fact 'town'" in cli.error("facts", "s.db", "p", "--remove", "town")
    assert "empty" in cli.error("facts", "s.db", "p", "--correct", "city", " ")
    both = cli.run("facts", "s.db", "p", "--correct", "city", "Porto", "--remove", "city")
    assert both.exit_code == 2
    assert cli.json("sessions", "s.db") == before


def test_show_defaults_to_the_latest_request_for_a_reply(cli, chat):
    reply, aside = (event.seq for event in chat.events() if event.kind == "request")
    assert cli.json("show", "s.db", "a")["request"] == reply
    assert "lasting facts" in cli.text("show", "s.db", "a", aside)


def test_every_kind_of_event_is_a_message_or_has_words():
    assert {k for k in KINDS.values() if not issubclass(k, Said)} == set(DESCRIBE)


def test_log_says_what_happened(cli, chat):
    with turnstate.open("s.db") as store:
        chat = store.session(
            "a", turnstate.Recipe(facts=True, summary=turnstate.Summary(every=1), recent=1)
        )
        chat.user("I moved to Porto.")
        chat.maintain(Keeper(also="- The assistant promised a refund."))
        chat.retrieved("Open at nine.", cite="hours.md")
        chat.fail(ask(chat), "timed out")
        chat.handoff("planner", "Plan.")
        chat.plan.approve(chat.plan.propose(["Look", "Leap"]), by="the lead")
        chat.plan.complete(1)
        chat.work.constrain("limit", "At most 100 EUR.")
        said = chat.user("Hullo")
        chat.maintain(lambda request: completion(""))
        chat.correct(said, "Hello")
        chat.exclude(said, why="a test")
        chat.rewind(before=said)
    printed = cli.text("log", "s.db", "a", "--full")
    for words in (
        "for facts: ",
        "city: Porto",
        '"Durban" in event 2 has been replaced',
        " (#2)",
        "): The assistant promised a refund.",
        "retrieved from hours.md: Open at nine.",
        "failed: timed out",
        "to planner:",
        "approved by the lead:",
        "step 1 of revision 1 done",
        "constraint limit: At most 100 EUR.",
        "facts: the answer was empty",
        f"event {said.seq} now reads:",
        f"event {said.seq} excluded: a test",
        f"to before event {said.seq}",
    ):
        assert words in printed
