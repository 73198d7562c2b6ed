"""A request says when things were said, and how much time has passed."""

from datetime import UTC, datetime, timedelta

import pytest

import turnstate
from turnstate.testing import ScriptedModel

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
FILLER = "I see. " + "The weather is mild and the road is dry. " * 4


class Clock:
    now = START

    def __call__(self):
        return self.now


def opened(recipe):
    clock = Clock()
    return turnstate.open(":memory:", clock=clock).session("s", recipe), clock


def sent(chat):
    return chat.request("openai-chat", model="m").body["messages"]


@pytest.mark.parametrize(
    ("recipe", "hours", "note"),
    [
        (turnstate.Recipe(facts=True), 5.9, None),
        (turnstate.Recipe(facts=True), 6, "Mon 2026-03-02, 6 hours after"),
        (turnstate.Recipe(budget=4000, search=True), 720, "Wed 2026-04-01, 30 days after"),
        (turnstate.Recipe(budget=4000), 720, None),
    ],
)
def test_a_long_gap_shows_in_sessions_with_memory_and_never_changes(recipe, hours, note):
    chat, clock = opened(recipe)
    own = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]
    chat.sync(own, format="openai-chat")
    clock.now += timedelta(hours=hours)
    own.append({"role": "user", "content": "Back again."})
    chat.sync(own, format="openai-chat")
    request = chat.request("openai-chat", model="m")
    first = request.body["messages"]
    if note:
        assert str(first).index("Hi.") < str(first).index(note) < str(first).index("Back again.")
    else:
        assert first == own

    clock.now += timedelta(days=3)
    own += [{"role": "assistant", "content": "Welcome."}, {"role": "user", "content": "Thanks."}]
    chat.sync(own, format="openai-chat")
    assert sent(chat)[: len(first)] == first
    assert "rewind" not in {event.kind for event in chat.events()}
    assert chat.replay(request.id).body == request.body


def test_a_gap_does_not_part_a_call_from_its_result():
    chat, clock = opened(turnstate.Recipe(facts=True))
    chat.user("Book it.")
    call = {"id": "c", "type": "function", "function": {"name": "book", "arguments": "{}"}}
    chat.add([{"role": "assistant", "tool_calls": [call]}], format="openai-chat")
    clock.now += timedelta(days=2)
    chat.user("Well?")
    chat.tool_result("c", "booked")
    messages = sent(chat)
    assert [m["role"] for m in messages[:3]] == ["user", "assistant", "tool"]
    assert "2 days after" in str(messages[3])


def test_tomorrow_is_readable_a_month_later_when_the_note_of_the_gap_has_left():
    chat, clock = opened(turnstate.Recipe(budget=1200, summary=True))
    said = chat.user("My driving test is tomorrow.")
    clock.now += timedelta(days=30)
    for _ in range(30):
        chat.assistant(FILLER)
        chat.user("Go on.")
    chat.maintain(ScriptedModel(*[f"- The user's driving test is tomorrow. [#{said.seq}]"] * 20))
    text = "\n".join(m["content"] for m in sent(chat))
    assert "Said on Mon 2026-03-02:\n- The user's driving test is tomorrow." in text
    assert "<sent-on" not in text
    assert "Last updated on Wed 2026-04-01." in text

    for _ in range(4):  # No gap is long, but midnight passes.
        clock.now += timedelta(hours=4)
        chat.assistant("Yes.")
        chat.user("Go on.")
    assert "Thu 2026-04-02" in str(sent(chat))
