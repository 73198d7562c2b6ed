import pytest

from support.talk import FORMATS, ask, calling, sent
from turnstate import Recipe


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("budget", [None, 4000])
def test_a_call_that_stated_a_replaced_value_is_told_and_not_sent_as_a_call(store, format, budget):
    chat = store.session("s", Recipe(budget=budget))
    chat.user("Book it.")
    (call,) = chat.add([calling("call_first", name="reserve", city="Durban", nights=2)])
    chat.tool_result("call_first", "Held as RES-771")
    chat.work.constrain("city", "Durban", source=call)
    chat.user("Somewhere else, please.")
    chat.work.constrain("city", "Lagos")
    request = ask(chat, format)
    assert "Durban" not in sent(request)
    assert "RES-771" in sent(request)
    assert request.explain(call).reason == "digest"
    assert not any(key in sent(request) for key in ("tool_calls", "tool_use", "functionCall"))
    assert ask(chat, format).body == request.body


def test_old_pages_do_not_keep_out_what_was_said_since(store):
    chat = store.session("s", Recipe(budget=1200))
    for day in range(80):
        chat.user(f"On day {day} the weather was mild, and nothing else happened at all.")
        body = sent(ask(chat))
        assert all(f"On day {recent} " in body for recent in range(max(day - 8, 0), day))
        chat.assistant("I see.")
