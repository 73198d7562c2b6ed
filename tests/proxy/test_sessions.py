"""Which session a call through the proxy lands in."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import turnstate
from support.proxied import KEY
from turnstate._formats import wire_format
from turnstate._proxy import recognising
from turnstate._proxy.incoming import Incoming
from turnstate._proxy.sessions import Placed
from turnstate._proxy.settings import Settings
from turnstate._session.internals import journal_of, log_of


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def place(store, messages=(), headers=None, **settings):
    data = json.dumps({"model": "m", "messages": list(messages)}).encode()
    call = Incoming(wire_format("openai-chat"), "/", {"x-api-key": KEY, **(headers or {})}, data)
    return Placed(store, Settings(**settings), call)


def answer(placed, text):
    request = placed.chat.request("openai-chat", model="m")
    placed.chat.record(request, {"choices": [{"message": said(text), "finish_reason": "stop"}]})
    placed.answered(request.id, lambda shown: shown)


def talk(store, messages, reply, headers=None):
    placed = place(store, messages, headers)
    placed.chat.sync(messages)
    answer(placed, reply)
    return placed.chat.id


def rows(store, table):
    return log_of(store).database.run(f"SELECT * FROM {table}")


def test_clients_name_their_sessions_and_sub_agents(store):
    claude = {"x-claude-code-session-id": "c"}
    for headers, name in [
        (claude, "c"),
        (claude | {"x-claude-code-agent-id": "a"}, "c/a"),
        (claude | {"x-turnstate-session": "own"}, "own"),
        ({"session-id": "x", "thread-id": "x"}, "x"),
        ({"session-id": "x", "thread-id": "t"}, "x/t"),
        ({"x-session-id": "o"}, "o"),
        ({"x-session-id": "p", "x-parent-session-id": "o"}, "o/p"),
    ]:
        assert place(store, headers=headers).chat.id == name
    assert store.erase(session="c").sessions == ("c", "c/a")


def test_credentials_share_neither_session_nor_subject(store):
    headers = {"x-turnstate-session": "s", "x-turnstate-subject": "ann"}
    other = headers | {"x-api-key": "another"}
    with ThreadPoolExecutor(4) as pool:
        names = list(pool.map(lambda h: place(store, headers=h).chat.id, [headers, other] * 4))
    assert names == names[:2] * 4
    assert sorted(names[:2])[0] == "s" != sorted(names[:2])[1]
    assert len({info.subject for info in store.sessions()}) == 2
    third = {"x-api-key": "third", "x-turnstate-session": max(names)}
    assert place(store, headers=third).chat.id not in names
    assert KEY not in repr([rows(store, t) for t in ("callers", "sessions", "events")])
    store.erase(session="s")
    kept = [headers, other][names.index(max(names))]
    assert place(store, headers=kept).chat.id == max(names)


def test_one_caller_may_refresh_a_token(store):
    for key in "ab":
        headers = {"x-session-id": "s", "x-api-key": key}
        assert place(store, headers=headers, one_caller=True).chat.id == "s"


@pytest.mark.parametrize("name", ["plain", "it's $(here); now", "-x"])
def test_the_recall_command_names_its_own_session(store, name):
    headers = {"session-id": name, "thread-id": "t"}
    chat = place(store, headers=headers, recall_command="turnstate recall db").chat
    command = journal_of(chat).refresh().state.recipe.recall_command
    assert '"' not in command
    assert [w for w in shlex.split(command) if w != "--"][2:] == ["db", f"{name}/t"]


def test_conversations_that_open_alike_stay_apart(store):
    def converse(n):
        messages, names = [], set()
        for question in ("Hi", "Go on", f"I am {n}", "Go on", "Go on"):
            messages.append(user(question))
            name = talk(store, messages, "Yes")
            names |= {name} if len(messages) >= 5 else set()
            messages.append(said("Yes"))
        return names

    with ThreadPoolExecutor(6) as pool:
        names = list(pool.map(converse, range(6)))
    assert [len(own) for own in names] == [1] * 6
    assert len(set().union(*names)) == len(store.sessions()) == 6
    assert "rewind" not in {e.kind for s in store.sessions() for e in store.session(s.id).events()}


def test_retries_edits_and_windows_are_the_same_conversation(store):
    messages = [user("One"), said("1"), user("Two"), said("2"), user("Three")]
    (name,) = {talk(store, messages[:n], reply) for n, reply in ((1, "1"), (3, "2"), (5, "3"))}
    assert talk(store, messages, "3 again") == name
    assert talk(store, [*messages[:4], user("Drei")], "III") == name
    assert talk(store, [said("2"), user("Drei"), said("III"), user("Vier")], "IV") == name
    assert talk(store, [user("Other"), said("IV"), user("Five")], "V") != name
    assert talk(store, [*messages[:2], user("Another start")], "V") != name
    assert talk(store, messages, "3", {"x-api-key": "another"}) != name


@pytest.mark.parametrize("secret", ["Two", "2"])
def test_redaction_and_erasure_reach_the_index(store, secret):
    messages = [user("One"), said("1"), user("Two"), said("2"), user("Three")]
    talk(store, messages[:1], "1")
    chat = store.session(talk(store, messages[:3], "2"))
    store.redact(chat.id, next(event for event in chat.events() if event.text == secret))
    assert [row[-1] for row in sorted(rows(store, "clues"), key=lambda r: r[3])] == (
        ["1", "3"] if secret == "Two" else ["1"]
    )
    assert talk(store, messages, "3") == chat.id
    assert secret not in [event.text for event in chat.events()]
    store.erase(session=chat.id)
    assert rows(store, "clues") == rows(store, "callers") == []


def test_expiry_reaches_the_index(new_database, clock):
    with turnstate.open(new_database(), clock=clock) as store:
        recipe = turnstate.Recipe(retention=turnstate.Retention(log=timedelta(days=1)))
        placed = place(store, [user("One")], recipe=recipe)
        placed.chat.user("One")
        answer(placed, "1")
        assert rows(store, "clues")
        clock.now += 3 * 86_400
        store.expire()
        assert rows(store, "clues") == rows(store, "callers") == []


def test_only_a_few_items_of_a_long_list_are_read(store, monkeypatch):
    counts, split = [], recognising.split
    monkeypatch.setattr(recognising, "split", lambda *a: counts.append(1) or split(*a))
    place(store, [user("Q"), said("A")] * 2_000 + [user("Q")])
    assert 0 < len(counts) < 60
