"""What a release stored opens whole, replays and carries on in every later one, on both stores."""

import gzip
import json
import re
from pathlib import Path

import pytest

import turnstate
from compatibility.second_format import ADDED, PATH, chatting
from compatibility.write_store import KEY, START, Case, holdings, write
from support.lists import call, talk
from support.provider import Say
from support.proxied import proxied
from support.talk import ask, sent
from turnstate._events.kinds import KINDS
from turnstate._session.admin.to_postgres import move

EXPECTED = sorted(Path(__file__).parent.glob("store-*.json"))
SECOND = Path(__file__).with_name("store-0.1.0-format-2.json")


@pytest.fixture
def reopen(store_kind, new_database, tmp_path):
    """Opens a stored file, or its copy in Postgres, soon after it was written."""

    def reopen(expected):
        where = tmp_path / "store.db"
        where.write_bytes(gzip.decompress(expected.with_suffix(".sqlite.gz").read_bytes()))
        if store_kind == "postgres":
            move(str(where), where := new_database())
        return turnstate.open(where, vault_key=KEY, clock=lambda: START + 3600)

    return reopen


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda path: path.stem)
def test_it_opens_replays_and_carries_on(expected, reopen):
    with reopen(expected) as store:
        assert holdings(store) == json.loads(expected.read_text())
        assert store.verify() == []
        chat = store.session("main")
        assert chat.state(Case).get() == Case(order="A-1")
        assert [fact.text for fact in store.facts("p")] == ["Durban"]
        assert "ada@mail.org" in chat.unmask(chat.timeline()[0].text)
        chat.user("And now?")
        assert "colour: red" in sent(ask(chat))


@pytest.mark.sqlite_alone
def test_the_second_store_uses_all_that_its_format_added(reopen):
    with reopen(SECOND) as store:
        names = [*(info.id for info in store.sessions()), "subject-facts:q"]
        events = [event for name in names for event in store.session(name).events()]
        used = {(e.kind, key) for e in events for key in re.findall(r"'(\w+)':", repr(e.data))}
        added = {(kind, key) for kind, keys in ADDED.items() for key in keys.split()}
        assert added - used == set()
        *_, hits, request = (
            e for e in store.session("borrower").events() if e.kind in ("context", "request")
        )
        assert f"@{hits.seq}.0" in repr(request.data)


def kinds(chat):
    return [event.kind for event in chat.events()]


def test_a_persons_memory_carries_on(reopen):
    with reopen(SECOND) as store:
        lender, borrower = store.sessions(subject="q")
        assert (lender.title, lender.metadata) == ("Glazes", {"folder": "pots"})
        facts = [(fact.text, fact.pinned, fact.vital) for fact in store.facts("q")]
        assert facts == [('"It is only soy now."', False, True), ("premium", True, False)]
        chat = store.session("borrower")
        assert chat.regenerate(key="again").seq == borrower.events == len(chat.events())

        new = store.session("new", turnstate.Recipe(mask=True), subject="q")
        masked = new.user("Ada King here").text
        assert ("Ada" in masked, new.unmask(masked)) == (False, "Ada King here")
        (hit,) = (hit for hit in store.search("chose", subject="q") if hit.matched)
        borrowed = [event for event in chat.events() if event.kind == "request"][-1]
        assert hit.text in sent(chat.replay(borrowed))
        store.redact("lender", hit.event)
        with pytest.raises(turnstate.Erased):
            chat.replay(borrowed)
        assert hit.text not in sent(ask(chat))
        assert store.verify() == []


def test_agents_lists_and_proxied_conversations_carry_on(reopen):
    with reopen(SECOND) as store, proxied(store, recall=True) as rig:
        agent = store.session("agent")
        agent.assistant("Read.")
        agent.user("Next.")
        agent.rebuild()
        assert all(text in sent(ask(agent)) for text in ("invoice.py", "TX-48813"))

        own = store.session("own-list")
        before = kinds(own)
        texts = ("Where is my table?", "On its way.", "Thanks", "Welcome.", "Bye", "Bye.", "Wait")
        call(own, "openai-chat", talk(*texts))
        assert kinds(own) == [*before, "assistant", "user", "request"]

        (unnamed,) = (info.id for info in store.sessions() if info.id.startswith("chat-"))
        rig.provider.script(Say("3"), Say("Hello."), Say("Hello."))
        answers = [
            rig.post(PATH, chatting("One", "1", "Two", "2", "Three")),
            rig.post(PATH, chatting("Hello", "Hi.", "Again"), "named"),
            rig.post(PATH, chatting("Hello"), "named", {"authorization": "Bearer another"}),
        ]
        names = [answer.headers["x-turnstate-session"] for answer in answers]
        assert (names[:2], names[2][:6]) == ([unnamed, "named"], "named~")
        assert "rewind" not in kinds(store.session(unnamed))
        assert store.verify() == []


def kinds_in(held):
    return {event[0] for events in held.values() for event in events}


def test_every_kind_of_event_is_in_some_store_or_will_be_in_the_next(tmp_path):
    stored = set().union(*(kinds_in(json.loads(path.read_text())) for path in EXPECTED))
    assert stored <= set(KINDS)
    assert kinds_in(write(tmp_path / "store.db")) == set(KINDS)
