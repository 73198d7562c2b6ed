"""A read that answers only "unchanged" brings back what was cut."""

import json

import pytest

import turnstate
from support.talk import FORMATS, ask, calling, sent, words
from support.validity import problems

POINTER = "File unchanged since last read."
TEXT = "\n".join(f"the kiln is warm and line {n} says so" for n in range(60))
WHOLE = json.dumps(TEXT)[1:-1]


def read(chat, path, text, name="read_file", **more):
    id = f"c{len(chat.events())}"
    chat.add([calling(id, name=name, path=path, **more)])
    return chat.tool_result(id, text)


def cut_read(store, text=TEXT, name="read_file"):
    chat = store.session("s", turnstate.Recipe(budget=4_000))
    chat.user("Fix the kiln.")
    first = read(chat, "kiln.txt", text, name)
    for n in range(8):
        read(chat, f"other{n}.txt", words(200, f"w{n}"))
    assert not ask(chat).explain(first).whole
    return chat, first


@pytest.fixture
def memory():
    with turnstate.open(":memory:") as store:
        yield store
        assert store.verify() == []


@pytest.mark.parametrize("format", FORMATS)
def test_it_comes_back_once_and_replays(memory, format):
    chat, first = cut_read(memory)
    pointer = read(chat, "kiln.txt", POINTER)
    request = ask(chat, format)
    assert problems(format, request.body) == []
    assert WHOLE in sent(request)
    assert [request.explain(e).reason for e in (first, pointer)] == ["copied", "restored"]
    assert chat.replay(request.id).body == request.body
    read(chat, "kiln.txt", POINTER)
    assert sent(ask(chat, format)).count(WHOLE) == 1


def test_it_comes_back_when_it_leaves_at_this_rebuild(memory):
    chat = memory.session("s", turnstate.Recipe(budget=4_000))
    chat.user("Fix the kiln.")
    first = read(chat, "kiln.txt", TEXT)
    read(chat, "other.txt", words(50))
    read(chat, "kiln.txt", POINTER)
    assert POINTER in sent(ask(chat))
    read(chat, "last.txt", "ok")
    chat.rebuild()
    request = ask(chat)
    assert request.explain(first).reason == "copied"
    assert WHOLE in sent(request)


def test_a_large_one_comes_back_in_part(memory):
    chat, _ = cut_read(memory, TEXT * 50)
    pointer = read(chat, "kiln.txt", POINTER)
    request = ask(chat)
    assert request.explain(pointer).reason == "restored_in_part"
    assert request.report.tokens <= 4_000


@pytest.mark.parametrize("before", [True, False])
@pytest.mark.parametrize("how", ["exclude", "correct", "redact"])
def test_the_copy_goes_with_the_original(memory, how, before):
    chat, first = cut_read(memory)
    read(chat, "kiln.txt", POINTER)
    if not before:
        assert WHOLE in sent(ask(chat))
    if how == "redact":
        memory.redact("s", first.seq)
        assert "kiln is warm" not in json.dumps([event.data for event in chat.events()])
    else:
        getattr(chat, how)(first, *["It is cold."] * (how == "correct"))
    assert "kiln is warm" not in sent(ask(chat))


def test_nothing_comes_back_across_an_edit(memory):
    chat, _ = cut_read(memory)
    read(chat, "kiln.txt", "Done.", "write_file", content="cold")
    pointer = read(chat, "kiln.txt", POINTER)
    assert ask(chat).explain(pointer).whole


def test_nothing_comes_back_for_a_tool_that_acts(memory):
    chat, _ = cut_read(memory, name="publish")
    pointer = read(chat, "kiln.txt", POINTER, "publish")
    assert ask(chat).explain(pointer).whole
