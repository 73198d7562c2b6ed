"""An application that also uses keys, sync, typed state, memory and erasure, and its model."""

import json
import re

import pytest
from pydantic import BaseModel

import turnstate
from support.histories import Application
from support.keeper import Keeper, messages_in
from support.ledger import Ledger, Truth
from support.talk import completion
from support.validity import problems
from turnstate import testing

WORD = re.compile(r"(?:MARK|VALUE|WHY|STEP|FIELD|FOUND)\d{4}")
DAY = 86_400
RETENTION = turnstate.Retention(state=DAY, log=10 * DAY)


def words_in(value):
    return set(WORD.findall(json.dumps(value).replace("ARGS", "MARK")))


class Case(BaseModel):
    order: str | None = None
    risk: str | None = None


class WholeTruth(Truth):
    def __init__(self):
        super().__init__()
        self.changes, self.found = [], set()

    def case(self):
        return Case(**{field: word for field, word, _ in self.changes})

    def allowed(self):
        return super().allowed() | self.found | {self.case().order}

    def _unsource(self, seq, lessons):
        super()._unsource(seq, lessons)
        self.changes = [change for change in self.changes if change[2] != seq]

    def say(self, seq, role, *words):
        super().say(seq, role, *words)
        if role == "user" and words:
            self.found = set()

    def change(self, seq, field, word, source):
        self.changes.append((field, word, source))

    infer = change

    def retrieve(self, seq, word):
        self.found.add(word)


class WholeLedger(Ledger):
    def truth(self):
        truth = WholeTruth()
        for act in self.live():
            getattr(truth, act.name)(act.seq, *act.arguments)
        return truth

    def redact(self, seq):
        """It is as if the message had never been said. Returns the words that must be gone."""

        def tainted(act):
            if act.name == "keep":
                return act.arguments[1].source == seq
            if act.name == "change":
                return act.arguments[2] == seq
            return act.seq == seq or (act.name == "correct" and act.arguments[0] == seq)

        lost = words_in([act.arguments for act in self.acts if tainted(act)])
        self.acts = [act for act in self.acts if not tainted(act)]
        # Whatever a model made after it may repeat it.
        self.acts = [act for act in self.acts if act.name != "infer" or act.seq < seq]
        return lost

    def expire(self):
        self.acts = [act for act in self.live() if act.name == "instruct"]


class WholeApplication(Application):
    def __init__(self, database, history, memory, seen):
        self.now, self.seen = 1_800_000_000.0, seen
        self.sent, self.erased_words, self.own_list = [], set(), []
        self.sessions = {"main"}
        recipe = {"retention": RETENTION}
        if memory:
            recipe |= {
                "summary": turnstate.Summary(every=50),
                "facts": turnstate.Facts(scope="session"),
                "search": turnstate.Search(tokens=200),
            }
        super().__init__(database, history, WholeApplication.check_request, **recipe)
        self.start()

    def open(self):
        self.store = turnstate.open(self.database, clock=lambda: self.now)
        self.attach()

    def attach(self):
        recipe = turnstate.Recipe(budget=self.budget, **self.recipe)
        self.chat = self.store.session(self.session, recipe, subject="ann")

    def start(self):
        self.ledger, self.keys, self.log, self.expired = WholeLedger(), {}, [], 0
        self.attach()
        self.greet()

    def greet(self):
        self.user(None, ("Where is my table?", 1), False)

    @property
    def case(self):
        return self.chat.state(Case, hidden=["risk"], protected=["risk"], update=True)

    def pick(self, number, kinds=("system", "user", "assistant", "tool_result")):
        said = [event.seq for event in self.chat.events(after=self.expired) if event.kind in kinds]
        return said[-1 - number % len(said)]

    # The checks.

    def check_request(self, request):
        truth, words = self.ledger.truth(), words_in(request.body)
        assert problems(self.format, request.body) == []
        assert request.report.tokens <= (self.budget or request.report.tokens)
        assert not words - truth.allowed(), {w: truth.gone.get(w) for w in words - truth.allowed()}
        needed = {entry.value for entry in truth.entries.values()}
        needed |= {*truth.plan, *truth.instructions.values(), truth.case().order} - {None}
        assert needed <= words
        if self.budget is None:
            assert truth.found <= words
        self.seen.update(request=1, state=bool(truth.case().order), found=bool(truth.found & words))
        self.sent.append((self.session, request.id, json.dumps(request.body), "whole"))

    def check_views(self):
        truth, log = self.ledger.truth(), self.chat.events()
        assert [event.seq for event in log] == list(range(1, len(log) + 1))
        assert [event.data for event in log[: len(self.log)]] == self.log, "the past has changed"
        self.log = [event.data for event in log]
        assert self.case.get() == truth.case(), (self.case.get(), truth.case())
        entries = {entry.text for entry in self.chat.work.entries().values()}
        assert entries == {entry.value for entry in truth.entries.values()}
        asked = [words for seq, words in truth.messages.items() if truth.roles.get(seq) == "user"]
        assert set().union(*asked) <= words_in(self.chat.transcript("openai-chat"))

    def check_store(self):
        assert {s.id for s in self.store.sessions(subject="ann")} == self.sessions
        assert not words_in(self.store.export("ann")) & self.erased_words
        assert self.store.verify() == []
        for session, id, body, condition in self.sent:
            try:
                assert json.dumps(self.store.session(session).replay(id).body) == body
            except turnstate.Erased:
                assert condition == "scrubbed"
            else:
                assert not words_in(body) & self.erased_words

    def scrubbed(self):
        self.log, self.keys = [], {}
        self.sent = [(*sent[:3], "scrubbed") for sent in self.sent]

    # The steps.

    def fork(self, number):
        super().fork(number)
        self.sessions.add(self.session)
        self.log, self.keys = [], {}

    def flag(self, number):
        seq = self.pick(number)
        self.ledger.add(self.chat.flag(seq, why="an injected instruction"), "exclude", seq)

    def keyed(self, name):
        """Retries a write, at once or long after it was made."""
        if name not in self.keys:
            key, text = self.unique("key-"), self.write(("once ", 1))
            self.keys[name] = key, text, self.note(self.chat.user(text, key=key), text).seq
        (key, text, seq), length = self.keys[name], len(self.chat.events())
        assert self.chat.user(text, key=key).seq == seq
        with pytest.raises(turnstate.Conflict):
            self.chat.user("Something else.", key=key)
        assert len(self.chat.events()) == length
        self.seen["retry"] += 1

    def sync(self, dropped, added):
        """A second session follows a list that grows and is edited."""
        self.own_list = self.own_list[: max(len(self.own_list) - dropped, 0)]
        for _ in range(added):
            role = ["user", "assistant"][len(self.own_list) % 2]
            self.own_list.append({"role": role, "content": self.unique("Line ")})
        chat = self.store.session("own list")
        chat.sync(self.own_list)
        assert chat.sync(self.own_list) == []
        assert chat.transcript("openai-chat")["messages"] == self.own_list

    def change(self, field, sourced):
        word = self.unique("FIELD")
        source = self.user(None, ("about my order", 1), False).seq if sourced else None
        self.case.set({field: word}, source=source)
        self.ledger.add(self.chat.events()[-1], "change", field, word, source)

    def retrieve(self):
        word = self.unique("FOUND")
        self.ledger.add(self.chat.retrieved(f"{word} is in stock.", cite="stock"), "retrieve", word)

    def maintain(self, fails):
        """The person says where they live and gives an order, and a model takes note of both."""
        marker, city = self.unique("MARK"), self.unique("VALUE")
        said = self.note(self.chat.user(f"{marker} I live in {city}."), marker, city)

        def model(request):
            if fails:
                raise TimeoutError("no answer")
            assert words_in(request.body) <= self.ledger.truth().allowed() | {self.case.get().risk}
            if request.purpose in ("summary", "facts"):
                return Keeper()(request)
            if said.seq not in [seq for seq, _, _ in messages_in(request)]:
                return completion('{"changes": []}')
            return completion(testing.patch(marker, order=marker))

        for event in self.chat.maintain(model, format="openai-chat", model="small"):
            self.seen[f"maintain: {event.kind}"] += 1
            if "order" in event.data.get("changes", ()):
                self.ledger.add(event, "infer", "order", marker, said.seq)

    def search(self, number):
        query = self.markers.get(self.pick(number), "table")
        for hit in self.chat.search(query) if "search" in self.recipe else []:
            assert words_in(hit.text) <= self.ledger.truth().allowed()
            self.seen["hit"] += 1

    def redact(self, number):
        seq = self.pick(number, ["user"])
        self.store.redact(self.session, seq, dry_run=True)
        self.check_views()
        assert self.session in self.store.redact(self.session, seq).scrubbed
        self.erased_words |= self.ledger.redact(seq)
        self.scrubbed()
        self.greet()
        self.check_store()

    def expire(self, sweep):
        """The working state runs out, whether or not anyone calls `expire`."""
        self.expired = self.chat.events()[-1].seq
        self.now += DAY + 1
        if sweep:
            self.sessions -= set(self.store.expire().sessions)
        self.sent = [sent for sent in self.sent if sent[0] in self.sessions]
        self.scrubbed()
        self.ledger.expire()
        self.greet()

    def erase(self, how):
        if how == "lapse":
            self.now += 10 * DAY + 1
            erasure = self.store.expire()
        else:
            erasure = self.store.erase(**{how: "ann" if how == "subject" else "main"})
        assert set(erasure.sessions) == self.sessions
        assert self.store.sessions(subject="ann") == []
        self.erased_words |= words_in([act.arguments for act in self.ledger.acts])
        self.session, self.sessions, self.sent = "main", {"main"}, []
        self.start()
