"""What a release stored opens whole, and replays, in every later one."""

import gzip
import json
from pathlib import Path

import pytest

import turnstate
from compatibility.write_store import KEY, Case, holdings, write
from support.talk import ask, sent
from turnstate._events.kinds import KINDS

EXPECTED = sorted(Path(__file__).parent.glob("store-*.json"))


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda path: path.stem)
def test_it_opens_replays_and_carries_on(expected, tmp_path):
    path = tmp_path / "store.db"
    path.write_bytes(gzip.decompress(expected.with_suffix(".sqlite.gz").read_bytes()))
    with turnstate.open(path, vault_key=KEY) as store:
        assert holdings(store) == json.loads(expected.read_text())
        assert store.verify() == []
        chat = store.session("main")
        assert chat.state(Case).get() == Case(order="A-1")
        assert [fact.text for fact in store.facts("p")] == ["Durban"]
        assert "ada@mail.org" in chat.unmask(chat.timeline()[0].text)
        chat.user("And now?")
        assert "colour: red" in sent(ask(chat))


def kinds_in(held):
    return {event[0] for events in held.values() for event in events}


def test_every_kind_of_event_is_in_some_store_or_will_be_in_the_next(tmp_path):
    stored = set().union(*(kinds_in(json.loads(path.read_text())) for path in EXPECTED))
    assert stored <= set(KINDS)
    assert kinds_in(write(tmp_path / "store.db")) == set(KINDS)
