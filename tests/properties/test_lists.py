"""Several callers share a session, each with its own list and its own habits."""

import os
import random
import re
from dataclasses import dataclass, field
from itertools import count

import pytest
from msgspec import Struct
from msgspec.structs import asdict

import turnstate
from support.lists import SHAPES, Said, call, listed, response
from support.talk import sent
from turnstate import Recipe, Retention
from turnstate._session.internals import journal_of
from turnstate._session.journal import Journal

SEEDS = int(os.environ.get("TURNSTATE_TEST_LIST_SEEDS", "12"))
HABITS = ("whole", "trimmed", "windowed", "blanked", "context", "appended", "reminder")
MAIN = "You keep the ledger of a small pottery."
NAME = re.compile(r"zq[a-z]+\d+x\b")
"""Every message has a word of its own, which also says whose it is."""
HOUR = 3600


def folded(journal):
    """Its state, without what assembling a request has cached in it."""
    return without_memos(journal.refresh().state)


def without_memos(value):
    if isinstance(value, Struct):
        return {k: without_memos(v) for k, v in asdict(value).items() if k != "memo"}
    if isinstance(value, dict):
        return {key: without_memos(item) for key, item in value.items()}
    return list(map(without_memos, value)) if isinstance(value, list | tuple) else value


@dataclass
class Play:
    stores: list
    clock: object
    random: random.Random
    history: list = field(default_factory=list)
    removed: set = field(default_factory=set)
    """Words that no request may hold again."""
    undone: set = field(default_factory=set)
    """Words that an edit took out of the main list."""
    requests: dict = field(default_factory=dict)
    constraint: str | None = None

    def __post_init__(self):
        choose = self.random.choice
        self.format, self.habit = choose(SHAPES), choose(HABITS)
        self.ways = choose([["exchange"], ["sync"], ["exchange", "sync"]])
        self.budget = choose([None, 900, 1500])
        recipe = Recipe(
            budget=self.budget, mask=choose([True, None]), retention=Retention(state=HOUR)
        )
        self.chats = [store.session("s", recipe) for store in self.stores]
        self.numbers = count()
        print(self.format, self.habit, self.ways, self.budget)

    @property
    def chat(self):
        chat = self.chats[self.random.random() < 0.25]
        if chat is self.chats[1] and self.random.random() < 0.5:
            journal_of(chat).forget()
        return chat

    def say(self, role, owner="main", id=None):
        n = next(self.numbers)
        padding = " ".join(f"clay{n}n{k}" for k in range(self.random.randrange(4, 20)))
        return Said(role, f"zq{owner}{n}x for ada{n}@mail.org {padding}.", id)

    def ask(self, messages, system, owner):
        request = call(self.chat, self.format, messages, system, way=self.random.choice(self.ways))
        body = sent(request)
        names, newest = NAME.findall(body), NAME.findall(messages[-1].text)[0]
        print(" ", request.id, [NAME.findall(m.text) for m in messages], "->", names)
        last = next(request.body[k] for k in ("messages", "input", "contents") if k in request.body)
        assert newest in str(last[-1])
        assert all(name.startswith(f"zq{owner}") for name in names)
        assert not set(names) & (self.removed | self.undone)
        assert system in body
        assert (MAIN in body) == (owner == "main")
        assert self.budget is None or request.report.tokens <= self.budget
        self.requests[request.id] = request
        return request

    def shown(self):
        """The main list, as this caller sends it."""
        messages = list(self.history)
        starts = [n for n, said in enumerate(messages) if said.role == "user"]
        if self.habit in ("trimmed", "windowed"):
            cut = max((n for n in starts if n <= len(messages) - 11), default=0)
            return messages[: min(cut, 2) * (self.habit == "windowed")] + messages[cut:]
        if self.habit == "blanked":
            old = [m._replace(text="(cleared)") if m.role == "result" else m for m in messages[:-4]]
            return old + messages[-4:]
        if self.habit == "appended":
            return [
                m._replace(text=f"{m.text}<end>") if m.role == "assistant" else m for m in messages
            ]
        if self.habit == "context" and messages[-1].role == "user":
            messages[-1] = Said("user", f"Context: kilns are hot.\n{messages[-1].text}")
        if self.habit == "reminder" and messages[-1].role == "user":
            messages.insert(-1, Said("user", "<system-reminder>Be brief.</system-reminder>"))
        return messages

    def start_main(self):
        if self.history and self.history[-1].role == "call":
            self.history.append(self.say("result", id=self.history[-1].id))
        else:
            self.history.append(self.say("user"))
        request = self.ask(self.shown(), MAIN, "main")
        body = sent(request)
        assert self.constraint is None or self.constraint in body
        if self.budget is None:
            kept = self.shown() if self.habit == "windowed" else self.history
            spoken = [m for m in kept if m.role in ("user", "assistant")]
            assert {NAME.findall(m.text)[0] for m in spoken} - self.removed <= set(
                NAME.findall(body)
            )
        role, id = self.random.choice([("assistant", None)] * 2 + [("call", f"c{request.id}")])
        self.history.append(self.say(role, id=id))
        return request, self.history[-1]

    def start_other(self):
        owner = "side" + "".join(self.random.choices("abcdefgh", k=6))
        system = self.random.choice(["Write a short title.", "Is this a new topic?"])
        return self.ask([self.say("user", owner)], system, owner), self.say("assistant", owner)

    def finish(self, request, reply):
        self.chat.record(request, response(self.format, reply))

    def main(self):
        self.finish(*self.start_main())

    def side(self):
        """Afterwards the main list finds its rebuilds and all else as they were."""
        self.main()
        self.chats[0].sync(listed(self.format, self.shown(), MAIN), format=self.format)
        before = self.chat.preview(self.format, model="m").body
        self.finish(*self.start_other())
        self.chats[0].sync(listed(self.format, self.shown(), MAIN), format=self.format)
        assert self.chat.preview(self.format, model="m").body == before

    def parallel(self):
        starts = [self.start_main, self.start_other, self.start_other]
        calls = [start() for start in self.random.sample(starts, 3)]
        for waiting in self.random.sample(calls, 3):
            self.finish(*waiting)

    def edit(self):
        """It changes a question that is still in its list, with the first answer left as it was."""
        recent = range(max(2, len(self.history) - 5), len(self.history))
        if places := [n for n in recent if self.history[n].role == "user"]:
            place = self.random.choice(places)
            self.undone.update(NAME.findall(str(self.history[place:])))
            del self.history[place:]
            self.constraint = None
            self.main()

    def constrain(self):
        self.main()
        if self.history[-1].role == "assistant":
            self.constraint = f"glaze{next(self.numbers)}y"
            self.chat.work.constrain("glaze", self.constraint)

    def remove(self):
        spoken = [m for m in self.history if m.role != "call"]
        names = [name for name in NAME.findall(str(spoken)) if name not in self.removed]
        if not names:
            return
        name, chat = self.random.choice(names), self.chat
        holders = (e for e in chat.events() if name in (e.text or ""))
        event = next(e for e in holders if e.kind in ("user", "assistant", "tool_result"))
        act = self.random.choice(["exclude", "correct", "redact"])
        print(" ", act, name, event.seq)
        if act == "redact":
            self.random.choice(self.stores).redact("s", event)
            assert not any(name in str(e.data) for e in chat.events())
        elif act == "correct":
            chat.correct(event, f"Put right, number {next(self.numbers)}.")
        else:
            chat.exclude(event)
        self.removed.add(name)

    def expire(self):
        if self.history and self.history[-1].role == "assistant":
            self.clock.now += 2 * HOUR
            self.removed.update(NAME.findall(str(self.history)))
            self.constraint = None
            if self.random.random() < 0.5:
                self.stores[0].expire()

    def check_folds(self):
        warm = journal_of(self.chats[0])
        cold = Journal(warm.log, warm.name, warm.clock)
        assert folded(cold) == folded(warm)

    def check_log(self):
        chat = self.chats[1]
        events = chat.events()
        for seq, request in self.requests.items():
            try:
                assert chat.replay(seq).body == request.body
            except turnstate.Erased:
                assert any(e.kind in ("expiry", "erasure") and e.seq > seq for e in events)
        self.main()
        last = self.requests[max(self.requests)]
        assert all(str(last.explain(event)) for event in chat.events() if event.seq < last.id)
        assert self.stores[0].verify() == []


STEPS = {
    "main": 10,
    "side": 3,
    "parallel": 2,
    "edit": 2,
    "constrain": 1,
    "remove": 3,
    "expire": 0.5,
}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_caller_gets_its_own_list_and_nothing_removed_returns(
    new_database, store_kind, clock, seed
):
    if store_kind == "postgres" and seed % 4:
        pytest.skip("the logic is the same on both stores, so a few seeds show that they agree")
    database, chance = new_database(), random.Random(seed)
    with turnstate.open(database, clock=clock) as one, turnstate.open(database, clock=clock) as two:
        play = Play([one, two], clock, chance)
        for name in ["main", *chance.choices(list(STEPS), list(STEPS.values()), k=24)]:
            print(name)
            clock.now += 1
            getattr(play, name)()
            play.check_folds()
        play.check_log()
