"""Following a caller's list and logging its request happen together or not at all."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import turnstate
from support.talk import words
from turnstate import Recipe, Retention, Search
from turnstate._session.messages.intake import read_messages
from turnstate._session.requests.exchange import Submission, exchange


def submit(chat, text, **more):
    history = read_messages([{"role": "user", "content": text}], "openai-chat")
    return exchange(chat, Submission(format="openai-chat", model="m", history=history, **more))


@pytest.mark.parametrize("search", [None, Search(embed=lambda texts: [[1.0] for _ in texts])])
def test_calls_at_the_same_time_each_get_their_own_message(store, search):
    chat = store.session("s", Recipe(search=search))
    tasks = [f"task {n}" for n in range(24)]
    with ThreadPoolExecutor(4) as pool:
        requests = list(pool.map(lambda task: submit(chat, task), tasks))
    assert [request.body["messages"][-1]["content"] for request in requests] == tasks


def test_a_call_that_is_refused_leaves_the_log_as_it_was(store):
    chat = store.session("s", Recipe(budget=200))
    submit(chat, "Hello")
    before = chat.events()
    with pytest.raises(turnstate.OverBudget):
        submit(chat, words(1000))
    assert chat.events() == before
    assert submit(chat, "Hello").body["messages"] == [{"role": "user", "content": "Hello"}]


def test_a_preview_of_a_later_time_shows_the_expiry_and_does_not_log_it(new_database, clock):
    with turnstate.open(new_database(), clock=clock) as store:
        chat = store.session("s", Recipe(retention=Retention(state=3600)))
        chat.instruct("Be brief.")
        chat.user("My order is 1042.")
        before = chat.events()
        later = chat.preview("openai-chat", model="m", time=clock.now + 3 * 86_400)
        assert "1042" not in str(later.body)
        assert chat.events() == before
        assert "1042" in str(chat.request("openai-chat", model="m").body)


def test_new_instructions_may_come_with_an_edited_list(store):
    chat = store.session("s")
    submit(chat, "Hello", instructions=("agent", "Be brief."))
    request = submit(chat, "Good day", instructions=("agent", "Be formal."))
    assert [message["content"] for message in request.body["messages"]] == [
        "Be formal.",
        "Good day",
    ]


def test_text_that_is_retrieved_twice_is_sent_once(store):
    request = submit(store.session("s"), "Hello", retrieved=["Open at nine."] * 2)
    assert str(request.body).count("Open at nine.") == 1
