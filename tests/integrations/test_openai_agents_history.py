"""The items that the Agents SDK's session keeps are those that a fresh transcript has."""

import random

import pytest

import turnstate
from turnstate._assembly.assemble import UNFINISHED
from turnstate._formats.writer import USER_GLUE
from turnstate._integrations.openai_agents.history import History
from turnstate._integrations.openai_agents.ledger import Ledger
from turnstate._session.internals import journal_of
from turnstate._session.messages import reading

FORMAT = "openai-responses"


def change(rng, store, chat, n):
    said = [event for event in chat.timeline() if event.status is None]
    call = {"type": "function_call", "call_id": f"c{n}", "name": "f", "arguments": "{}"}
    roll = rng.randrange(14)
    if roll < 4 or not said:
        chat.add([{"role": "user", "content": f"q{n}"} | rng.choice([{}, {"name": "Ana"}])])
    elif roll < 7:
        chat.add([{"role": "assistant", "content": f"a{n}"}])
    elif roll < 9:
        chat.add([call], format=FORMAT)
        if roll == 8:
            chat.tool_result(f"c{n}", f"r{n}")
    elif roll == 9:
        chat.instruct(f"i{n}")
    else:
        event = rng.choice(said[-6:])
        amend = [chat.exclude, lambda e: chat.rewind(before=e), lambda e: chat.correct(e, f"x{n}")]
        [*amend, lambda e: store.redact("s", e.seq)][roll - 10](event)


@pytest.mark.parametrize("seed", range(8))
def test_kept_items_follow_every_change(seed):
    rng, store = random.Random(seed), turnstate.open(":memory:")
    chat = store.session("s")
    kept = History(journal_of(chat))
    for n in range(50):
        change(rng, store, chat, n)
        whole = chat.transcript(FORMAT)["input"]
        expected = [item for item in whole if item.get("output") != UNFINISHED]
        assert kept.items() == (
            [] if whole == [{"role": "user", "content": USER_GLUE}] else expected
        )
    store.erase(session="s")
    assert kept.items() == []


def test_a_read_writes_only_the_newest_turns_and_gives_a_copy(monkeypatch):
    chat = turnstate.open(":memory:").session("s")
    turn = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    chat.add(turn * 50)
    ledger, sizes, written = Ledger(chat), [], reading.written
    ledger.read(None, for_run=True)[0]["content"] = "changed"
    monkeypatch.setattr(reading, "written", lambda *a: sizes.append(len(a[2])) or written(*a))
    chat.add(turn)
    assert [item["content"] for item in ledger.read(None, for_run=True)] == ["Hi", "Hello"] * 51
    assert sum(sizes) == 4
