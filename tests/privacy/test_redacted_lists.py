"""A caller's own list still has the message that was redacted from the log."""

import pytest

from support.talk import ask, calling, sent


def conversation():
    return [
        {"role": "user", "content": "First words"},
        {"role": "assistant", "content": "Second words"},
        {"role": "user", "content": "Third words"},
        calling("a", text="Fourth words"),
        {"role": "tool", "tool_call_id": "a", "content": "Fifth words"},
        {"role": "assistant", "content": "Sixth words"},
        {"role": "user", "content": "Seventh words"},
    ]


def held(chat):
    return str([event.data for event in chat.events()]) + sent(ask(chat))


@pytest.mark.parametrize("kept", [True, False], ids=["kept", "removed"])
@pytest.mark.parametrize("place", range(7))
def test_it_stays_out_and_nothing_is_rewound(store, place, kept):
    chat, messages = store.session("s"), conversation()
    secret = messages[place]["content"]
    store.redact("s", chat.sync(messages)[place])
    ask(chat)
    if not kept:
        del messages[place]
    messages.append({"role": "user", "content": "More"})
    assert [event.text for event in chat.sync(messages)] == ["More"]
    assert chat.sync(messages) == []
    assert secret not in held(chat)


def test_it_stays_out_through_an_earlier_edit(store):
    chat, messages = store.session("s"), conversation()
    store.redact("s", chat.sync(messages)[2])
    for edit in ("Other words", "Yet other words"):
        messages[1] = {"role": "assistant", "content": edit}
        assert "tombstone" in [event.kind for event in chat.sync(messages)]
        assert chat.sync(messages) == []
    assert "Third" not in held(chat)
    assert all(words in sent(ask(chat)) for words in ("Yet other", "Fifth", "Seventh"))
    assert store.verify() == []


def test_an_edit_of_the_message_itself_is_logged(store, monkeypatch):
    monkeypatch.setattr("os.urandom", bytes)  # The store's secret: one in 65,536 would collide.
    chat, messages = store.session("s"), conversation()
    store.redact("s", chat.sync(messages)[6])
    messages[6] = {"role": "user", "content": "Better words"}
    assert [event.text for event in chat.sync(messages)] == ["Better words"]


def test_it_stays_out_when_a_message_is_put_before_it(store):
    chat, messages = store.session("s"), conversation()
    store.redact("s", chat.sync(messages)[2])
    messages.insert(2, {"role": "user", "content": "Inserted words"})
    chat.sync(messages)
    assert chat.sync(messages) == []
    assert "Third" not in held(chat)
