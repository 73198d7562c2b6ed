import asyncio
import json
from datetime import timedelta

import pytest

import turnstate
from support.keeper import Keeper
from turnstate import InvalidInput, NotFound, Recipe, Retention, WrongKey
from turnstate._analysis.transfer import import_runs
from turnstate._events.fingerprints import fact_sessions
from turnstate._transcripts.reading import read_runs

KEY = "0123456789abcdefg"
CALL = {"id": "c", "type": "function", "function": {"name": "track", "arguments": "{}"}}


def ask(chat):
    return chat.request("openai-chat", model="m")


def answer(chat, text, request=None, calls=None, **options):
    message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    response = {"choices": [{"message": message, "finish_reason": "stop"}]}
    return chat.record(request or ask(chat), response, **options)


def described(store):
    return [(info.title, info.metadata) for info in store.sessions()]


@pytest.mark.parametrize("subject", ["u", "u" * 500, "u" * 510], ids=["short", "middling", "long"])
def test_the_session_for_facts_is_not_listed_but_is_erased(store, subject):
    own = fact_sessions(subject)
    for name in own:
        store.session(name, subject=subject).user("Hi")
    store.session("subject:maths").user("Hi")
    assert [info.id for info in store.sessions(limit=1)] == ["subject:maths"]
    assert store.erase(subject=subject).sessions == own


def test_housekeeping_leaves_the_time_of_the_last_write(new_database, clock):
    retention = Retention(state=timedelta(days=1), log=timedelta(days=30))
    with turnstate.open(new_database(), clock=clock) as store:
        chat = store.session("a", Recipe(retention=retention))
        said = chat.user("Hi")
        chat.work.task("Greet")
        chat.describe(title="Hello")
        (before,) = store.sessions()
        clock.now += 3 * 86_400
        assert store.expire().events
        assert described(store) == [("Hello", {})]
        store.redact("a", said)
        store.session("a", Recipe(budget=4_000, retention=retention))
        assert store.sessions()[0].updated == before.updated
        chat.user("Again")
        assert store.sessions()[0].updated > before.updated
        clock.now += 31 * 86_400
        store.expire()
        assert store.sessions() == []


def test_pages_hold_while_sessions_are_written_and_erased(store):
    for name in "abcd":
        store.session(name).user("Hi")
    page = store.sessions(limit=2)
    store.erase(session="b")
    for name in "ade":
        store.session(name).user("More")
    assert [info.id for info in page + store.sessions(after=page[-1].cursor)] == list("abcde")
    for bad in ({"limit": 0}, {"limit": "2"}, {"after": "12"}, {"after": 1}):
        with pytest.raises(InvalidInput, match=next(iter(bad))):
            store.sessions(**bad)


@pytest.mark.parametrize("subject", ["u", None])
def test_the_latest_come_first_and_only_a_message_moves_one(new_database, clock, subject):
    def listed(**page):
        return store.sessions(subject=subject, latest_first=True, **page)

    with turnstate.open(new_database(), clock=clock) as store:
        chats = {name: store.session(name, Recipe(facts=True), subject="u") for name in "abcde"}
        for name in "edabc":
            clock.now += name != "b"  # Two share one moment.
            chats[name].user("I live in Durban.")
        clock.now += 1
        assert chats["e"].maintain(Keeper())
        chats["e"].describe(title="Renamed")
        chats["e"].instruct("Be brief.")
        store.facts("u").correct("city", "Porto")
        store.facts("u").set("plan", "premium")
        assert [info.id for info in listed()] == list("cbade")
        page = listed(limit=2)
        store.erase(session="b")
        chats["d"].assistant("Lovely.")
        assert [info.id for info in listed(after=page[-1].cursor)] == list("ae")
        assert listed(limit=1)[0].id == "d"
        with pytest.raises(InvalidInput, match="latest_first"):
            store.sessions(latest_first="yes")


def test_a_message_can_be_shown_after_its_masked_values_have_expired(new_database, clock):
    with turnstate.open(new_database(), clock=clock, vault_key=KEY) as store:
        chat = store.session("a", Recipe(mask=True, retention=Retention(state=60)), subject="u")
        masked = chat.user("Mail ana@example.com").text
        clock.now += 120
        store.expire()
        assert chat.unmask(masked) == chat.unmasker().feed(masked) == masked
        assert store.export("u")["sessions"][0]["vault"] == {}
        with pytest.raises(NotFound):
            store.session("b", subject="v").unmask(masked)
        chat.user("It is still ana@example.com")
        assert chat.unmask(masked) == "Mail ana@example.com"


def test_a_description_outlasts_rewinds_and_reaches_no_model(store):
    chat = store.session("a")
    chat.user("Hi")
    first = chat.describe(title="Zebra", metadata={"okapi": 1})
    assert chat.describe(title="Zebra") == first
    chat.regenerate()
    chat.describe(metadata={"okapi": 2})
    assert described(store) == [("Zebra", {"okapi": 2})]
    assert ask(chat).body["messages"] == [{"role": "user", "content": "Hi"}]
    chat.describe(title="")
    for bad in ({"title": "x" * 1001}, {"metadata": []}, {"metadata": {"a": "x" * 16_384}}):
        with pytest.raises(InvalidInput, match=next(iter(bad))):
            chat.describe(**bad)
    assert described(store) == [(None, {"okapi": 2})]
    assert store.verify() == []


def test_a_description_is_masked_and_redacted(store):
    chat = store.session("a", Recipe(mask=True))
    chat.describe(title="Old")
    said = chat.user("I have gout")
    event = chat.describe(title="Gout, ana@example.com", metadata={"to": "bo@example.com"})
    chat.fork("b")
    assert "example.com" not in str(described(store))
    store.redact("a", said)
    assert [(title, list(data)) for title, data in described(store)] == [(None, ["to"])] * 2
    chat.describe(title="New")
    store.redact("a", event)
    assert described(store) == [(None, {})] * 2
    assert store.verify() == []


def test_regenerate_asks_again_as_often_as_it_is_called(store):
    chat = store.session("a")
    with pytest.raises(NotFound, match="no user message"):
        chat.regenerate()
    chat.user("One")
    answer(chat, "1")
    question = chat.user("Two")
    assert chat.regenerate() is None
    wanted = ask(chat).body
    for key in "xy":
        answer(chat, None, calls=[CALL])
        chat.tool_result("c", "Friday")
        answer(chat, key)
        assert chat.regenerate(key=key) == chat.regenerate(key=key)
        assert ask(chat).body == wanted
    store.redact("a", question)
    with pytest.raises(NotFound, match="erased"):
        chat.regenerate()


def test_only_a_finished_reply_answers_a_message(store):
    chat = store.session("a")
    question = chat.user("Where?", key="k")
    answer(chat, "Rude", withheld=True)
    assert chat.reply_to(question) is None
    answer(chat, "Looking", calls=[CALL])
    assert chat.reply_to(question) is None
    chat.tool_result("c", "Friday")
    request = ask(chat)
    late = chat.user("And when?")
    reply = answer(chat, "Here", request)
    assert chat.reply_to(late) is None
    chat.user("Well?")
    second = answer(chat, "Friday")
    assert chat.reply_to(chat.user("Where?", key="k")) == reply
    assert chat.reply_to(late) == second
    chat.regenerate()
    assert chat.reply_to(late) is None
    with pytest.raises(InvalidInput, match="not a user message"):
        chat.reply_to(reply)


def test_a_stream_is_unmasked_wherever_it_is_cut(new_database):
    where, text = new_database(), "Mail ana@example.com [or not] ["
    with turnstate.open(where, vault_key=KEY) as store:
        masked = store.session("a", Recipe(mask=True), subject="u").user(text).text
        assert masked != text
        for cut in range(len(masked)):
            unmasker = store.session("b", subject="u").unmasker()
            assert (
                unmasker.feed(masked[:cut]) + unmasker.feed(masked[cut:]) + unmasker.end() == text
            )
        stranger = store.session("c", subject="v").unmasker(json=True)
        assert json.loads(stranger.feed(json.dumps(masked))) == masked

    async def main():
        async with await turnstate.aopen(where, vault_key=KEY) as store:
            unmasker = await (await store.session("a")).unmasker()
            return "".join(map(unmasker.feed, masked)) + unmasker.end()

    assert asyncio.run(main()) == text
    with turnstate.open(where) as store, pytest.raises(WrongKey):
        store.session("a").unmasker()


def test_an_import_keeps_the_title_until_it_is_changed(tmp_path):
    said = [{"sender": "human", "text": "Hi"}, {"sender": "assistant", "text": "Hello"}]
    export, path = tmp_path / "conversations.json", tmp_path / "chats.db"
    export.write_text(json.dumps([{"uuid": "a", "name": "Greeting", "chat_messages": said}]))
    for expected in ("Greeting", "Renamed"):
        import_runs(path, read_runs([str(export)]))
        with turnstate.open(path) as store:
            assert described(store) == [(expected, {})]
            store.session(store.sessions()[0].id).describe(title="Renamed")
