import pytest

from support.keeper import Keeper, messages_in
from support.talk import FORMATS, ask, completion, contents, sent
from turnstate import Recipe, Summary

pytestmark = pytest.mark.sqlite_alone

PADDING = " It was a long and rather ordinary day, with little else to report about it." * 6


def talk(chat, turns, keeper=None, start=0):
    events = []
    for n in range(start, start + turns):
        events.append(chat.user(f"Parcel P{n:03}X weighs {n + 11} kilos.{PADDING}"))
        chat.record(ask(chat), completion(f"Thank you for that.{PADDING}"))
        if keeper:
            chat.maintain(keeper)
    return events


def summary(chat):
    return next((text for text in contents(ask(chat)) if text.startswith("<summary")), "")


def kinds(chat, kind):
    return [event for event in chat.events() if event.kind == kind]


@pytest.fixture
def chat(store):
    return store.session("s", Recipe(budget=2400, recent=2, summary=Summary(every=500)))


def test_lines_cite_their_events_and_stand_in_for_them(chat):
    first, *_ = talk(chat, 8, Keeper())
    assert f"- User said Parcel P000X weighs 11 kilos (#{first.seq})" in summary(chat)
    request = ask(chat)
    assert request.explain(first).reason == "summarised"
    assert request.report.layers["summary"] > 0
    assert request.report.unsummarised is None


def test_the_summarisers_requests_replies_and_costs_are_logged(store, chat):
    keeper = Keeper()
    talk(chat, 6, keeper)
    assert [chat.replay(r.id).body for r in keeper.requests] == [r.body for r in keeper.requests]
    assert [e.data["usage"]["input"] for e in kinds(chat, "answer")] == [100] * len(keeper.requests)
    assert len(chat.timeline()) == 12
    assert chat.maintain(keeper) == store.verify() == []


@pytest.mark.parametrize("format", FORMATS)
def test_it_asks_in_any_format(chat, format):
    from support.validity import problems

    talk(chat, 6)
    seen = []
    chat.maintain(lambda request: seen.append(request) or {}, format=format, model="small")
    assert [(problems(format, r.body), r.model) for r in seen] == [([], "small")]


def test_without_a_budget_only_what_is_summarised_leaves(store):
    chat = store.session("s", Recipe(summary=True))
    talk(chat, 12)
    assert ask(chat).report.left_out == ()
    chat.maintain(Keeper())
    assert "P000X" in summary(chat)
    assert len(contents(ask(chat))) == 3


def test_an_invention_is_rejected_and_logged(chat):
    talk(chat, 8, Keeper(also="- The assistant promised a refund of 500 euros."))
    assert "P000X" in summary(chat)
    assert "refund" not in sent(ask(chat))
    assert "refund" in kinds(chat, "summary")[0].data["rejected"][0]["text"]


def test_consent_that_nobody_gave_is_rejected(chat):
    chat.user("Tidy up the archive.")
    chat.assistant("Shall I delete the old records?")
    talk(chat, 8, Keeper(also="- The user agreed to delete the old records. [#3]"))
    assert "agreed" not in sent(ask(chat))


def test_the_applications_check_has_the_last_word(store):
    def check(line):
        return not any("P001X" in text for text in line.sources.values())

    chat = store.session("s", Recipe(recent=2, summary=Summary(every=500, check=check)))
    talk(chat, 8, Keeper())
    assert ("P000X" in summary(chat), "P001X" in summary(chat)) == (True, False)


def test_a_request_that_the_model_left_out_is_quoted(chat):
    chat.user("Hello there. Can I change the delivery address to my office?")
    talk(chat, 8, Keeper())
    assert "Can I change the delivery address to my office?" in summary(chat)


def raises(request):
    raise TimeoutError("no answer")


@pytest.mark.parametrize(
    "bad",
    [
        raises,
        lambda request: None,
        lambda request: completion(""),
        lambda request: completion("I'm sorry, but I can't help with that."),
        lambda request: completion("- User said Parcel P008X weighs", finish="length"),
        lambda request: completion("- User said Parcel P008X weighs 19 kilos\n" * 900),
    ],
)
def test_a_bad_answer_replaces_nothing_and_is_not_asked_for_on_every_turn(chat, bad):
    talk(chat, 8, Keeper())
    before, calls = summary(chat).removesuffix("\n</summary>"), []
    talk(chat, 20, lambda request: calls.append(request) or bad(request), start=8)
    assert summary(chat).startswith(before)
    assert 0 < len(calls) == len(kinds(chat, "setback")) <= 3
    assert ask(chat).report.unsummarised is not None


def test_a_late_summary_catches_up(chat):
    talk(chat, 20)
    assert summary(chat) == ""
    chat.maintain(Keeper())
    assert "P000X" in summary(chat)
    assert ask(chat).report.unsummarised is None


def test_it_covers_only_what_it_read_if_the_user_writes_meanwhile(chat):
    talk(chat, 4)
    keeper, late = Keeper(), []

    def slow(request):
        late.append(chat.user("One more thing"))
        return keeper(request)

    (event,) = chat.maintain(slow)
    assert event.data["through"] < late[0].seq
    assert contents(ask(chat))[-1] == "One more thing"


@pytest.mark.parametrize("meanwhile", ["exclude", "other worker"])
def test_an_answer_that_was_overtaken_is_discarded(chat, meanwhile):
    first, *_ = talk(chat, 4)
    keeper, done = Keeper(), []

    def slow(request):
        if not done:
            done.append(chat.exclude(first) if meanwhile == "exclude" else chat.maintain(keeper))
        return keeper(request)

    assert chat.maintain(slow)[0].kind == "setback"
    assert sent(ask(chat)).count("P000X") == (meanwhile == "other worker")


@pytest.mark.parametrize("how", ["exclude", "correct", "rewind"])
def test_a_line_goes_with_its_source(chat, how):
    _, second, *_ = talk(chat, 8, Keeper())
    assert "P001X" in summary(chat)
    if how == "exclude":
        chat.exclude(second)
    elif how == "correct":
        chat.correct(second, "Nothing much")
    else:
        chat.rewind(before=second)
    assert "P001X" not in sent(ask(chat))
    assert "P000X" in sent(ask(chat))


def test_the_oldest_history_stays_and_no_summary_is_summarised(store):
    chat = store.session("s", Recipe(budget=2400, recent=2, summary=Summary(tokens=200, every=500)))
    keeper = Keeper()
    talk(chat, 80, keeper)
    assert "P000X weighs 11 kilos" in summary(chat)
    assert ask(chat).report.layers["summary"] <= 230
    assert any(
        line.get("level") for e in kinds(chat, "summary") for line in e.data.get("lines", [])
    )
    assert not any("User said" in text for r in keeper.requests for _, _, text in messages_in(r))


def test_the_summary_gives_way_to_the_users_message(chat):
    talk(chat, 16, Keeper())
    chat.user("word " * 1800)
    assert summary(chat) == ""
    talk(chat, 1, start=16)
    assert "P000X" in summary(chat)
