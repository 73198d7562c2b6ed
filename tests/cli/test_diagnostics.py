import json

import pytest

import turnstate
from support.keeper import Keeper
from support.provider import Provider, Refuse, Say
from support.talk import FORMATS, ask, sent
from turnstate._events.kinds import Line, Summarised

FILLER = "The weather was dull again, and the traffic was slow all the way home. " * 3
FACTS = ["Their sister is Mirela", "The dentist is Okafor", "locker code 48213"]
TOLD = "My sister is called Mirela. My dentist is Doctor Okafor. My locker code is 48213."


@pytest.fixture
def store(cli):
    with turnstate.open("s.db") as store:
        yield store


def turn(chat, text, format="openai-chat"):
    said = chat.user(text)
    request = ask(chat, format)
    chat.assistant("I see.")
    return said, request


def forgetful(store, name="s", subject=None):
    chat = store.session(name, turnstate.Recipe(budget=250), subject=subject)
    turn(chat, "Good evening.")
    said, _ = turn(chat, TOLD)
    for n in range(30):
        _, last = turn(chat, f"Bus {4_100 + n} was late again, and the traffic was slow.")
    assert "Mirela" not in sent(last)
    return chat, said


def test_a_flag_is_only_a_masked_record(cli, store):
    chat = store.session("s", turnstate.Recipe(mask=True))
    said, request = turn(chat, "Hello.")
    flag = chat.flag_miss("writes from ana@example.com", source=said, key="k")
    assert chat.flag_miss("writes from ana@example.com", source=said, key="k").seq == flag.seq
    assert "ana@" not in json.dumps(flag.data)
    assert "forgotten from event 2: writes from [EMAIL_" in cli.text("log", "s.db", "s")
    assert "writes from" not in sent(turn(chat, "Again.")[1])
    for fact, source in [(" ", None), (7, None), ("x" * 2_001, None), ("x", request), ("x", 99)]:
        with pytest.raises((turnstate.InvalidInput, turnstate.NotFound)):
            chat.flag_miss(fact, source=source)


def test_it_takes_three_misses_to_name_the_window(cli, store):
    chat, said = forgetful(store)
    assert "no miss has been flagged" in cli.text("diagnose", "s.db")
    for fact in FACTS:
        assert cli.json("diagnose", "s.db")["verdict"] == "too_thin"
        chat.flag_miss(fact)
    chat.fork("copy")
    found = cli.json("diagnose", "s.db")
    assert [(f["mechanism"], f["cases"]) for f in found["findings"]] == [("window", 3)]
    assert {(c["source"], c["distance"]) for c in found["cases"]} == {(said.seq, 30)}
    assert "raise Recipe.budget from 250" in cli.text("diagnose", "s.db", "copy")
    assert "no session 'other'" in cli.error("diagnose", "s.db", "other")


def test_a_complaint_does_not_make_the_fact_look_sent(cli, store):
    chat, _ = forgetful(store)
    _, failed = turn(chat, "What is my sister called?")
    turn(chat, "I told you, my sister is Mirela!")
    chat.flag_miss(FACTS[0])
    (case,) = cli.json("diagnose", "s.db")["cases"]
    assert (case["outcome"], case["request"]) == ("never_sent", failed.id)


@pytest.mark.parametrize("format", FORMATS)
def test_what_was_sent_is_put_down_to_the_model(cli, store, format):
    chat = store.session("s")
    turn(chat, TOLD, format)
    turn(chat, "Well?", format)
    for fact in FACTS:
        chat.flag_miss(fact)
    found = cli.json("diagnose", "s.db")
    assert (found["verdict"], found["findings"][0]["mechanism"]) == ("no_fault", "model")


def test_what_was_taken_out_or_never_said_blames_no_memory(cli, store):
    chat, said = forgetful(store)
    chat.exclude(said)
    turn(chat, "Well?")
    chat.flag_miss(FACTS[0])
    chat.flag_miss("They keep a tortoise named Bruno")
    cases = cli.json("diagnose", "s.db")["cases"]
    assert [(c["outcome"], c["mechanism"]) for c in cases] == [
        ("taken_out", None),
        ("unknown", None),
    ]
    store.redact("s", said)
    assert "Mirela" not in cli.text("export", "s.db", "s", "--events")
    assert cli.json("diagnose", "s.db")["outcomes"]["unknown"] == 2
    assert cli.json("diagnose", "s.db", "--probe")["verdict"] == "too_thin"


def test_a_fact_from_another_session_is_a_matter_for_facts(cli, store):
    turn(store.session("first", subject="p"), TOLD)
    chat = store.session("second", subject="p")
    turn(chat, "What is my sister called?")
    chat.flag_miss(FACTS[0])
    assert cli.json("diagnose", "s.db", "second")["cases"][0]["mechanism"] == "facts"


def summarised(store, first="I am allergic to peanuts."):
    chat = store.session("s", turnstate.Recipe(recent=1, summary=turnstate.Summary(every=20)))
    said, _ = turn(chat, first)
    turn(chat, FILLER)
    (summary,) = chat.maintain(Keeper())
    assert summary.kind == "summary"
    return chat, said, summary


def test_a_sound_summary_passes_and_nothing_is_written(cli, store):
    chat, said, _ = summarised(store)
    before = store.sessions()
    assert "Read 1 of 1 summaries" in cli.text("audit", "s.db", "--since", "1h")
    assert store.sessions() == before
    chat.correct(said, "I am allergic to nothing.")
    assert cli.json("audit", "s.db")["skipped"] == 1
    for wrong in (["absent.db"], ["s.db", "--since", "soon"], ["s.db", "--model", "m"]):
        assert cli.run("audit", *wrong).exit_code == 2


def test_the_check_finds_inventions_and_omissions(cli, store):
    asks = "cancel order 1042,book room 17,send invoice 88,refund ticket 301,fix lamp 5,move desk 9"
    chat, said, summary = summarised(
        store, "Hi. " + " ".join(f"Please {a}." for a in asks.split(","))
    )
    # As a release with a weaker check might have logged it.
    line = Line(text="The user lives in Lisbon", cites=(said.seq,), tokens=9)
    chat._journal.append(
        Summarised(request=summary.data["request"], lines=[line]), key=None, time=None
    )
    result = cli.run("audit", "s.db", "--json")
    kinds = {(f["event"], f["kind"]) for f in json.loads(result.stdout)["findings"]}
    assert result.exit_code == 1
    assert kinds == {(summary.seq, "omission"), (summary.seq + 1, "invention")}
    assert json.loads(cli.run("audit", "s.db", "--sample", 1, "--json").stdout)["sampled"] == 1


@pytest.mark.parametrize(
    ("answer", "status", "logged"),
    [
        (Say('{"unsupported_lines": [], "omitted_messages": []}'), 0, ["answer"]),
        (Say('{"unsupported_lines": [1], "omitted_messages": []}'), 1, ["answer"]),
        (Say('{"unsupported_lines": [40], "omitted_messages": []}'), 2, ["answer"]),
        (Refuse(401, {"error": {"message": "bad key"}}), 2, ["setback"]),
    ],
)
def test_a_second_reader_is_logged(cli, store, monkeypatch, answer, status, logged):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    chat, _, summary = summarised(store)
    with Provider() as provider:
        provider.script(answer)
        result = cli.run("audit", "s.db", "--base-url", f"{provider.url}/v1", "--model", "m")
    assert result.exit_code == status
    assert ("peanuts" in result.stdout) == (status == 1)
    request, *rest = chat.events(after=summary)
    assert [chat.replay(request).body] == provider.bodies
    assert [event.kind for event in rest] == logged
    assert store.verify() == []
