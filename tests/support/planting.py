"""Every kind of write, each with words that occur nowhere else, to search the disk for."""

import hashlib
import re

from pydantic import BaseModel

from support.keeper import Keeper
from support.talk import FORMATS, ask, calling, completion, words
from turnstate import Move, Recipe, Search, Summary, testing

MARKER = re.compile(r"[bcdfghjkmnpqrtvwxz]{11}q", re.IGNORECASE)


class Case(BaseModel):
    note: str = ""
    heard: str = ""


def embed(texts):
    return [[byte - 128 for byte in hashlib.sha256(text.encode()).digest()] for text in texts]


def keeper(request):
    if request.purpose.startswith("state"):
        found = re.findall(r"I live in (\w+)", testing.text_of(request))
        return completion(testing.patch(found[-1], heard=found[-1]) if found else '{"changes": []}')
    return Keeper()(request)


class Planter:
    """One subject's sessions. `working` has the markers that are only in working state."""

    def __init__(self, store, random, retention=None):
        self.store, self.random = store, random
        self.markers, self.working, self.requests, self.chats = set(), set(), [], []
        memory = {"summary": Summary(every=60), "facts": True, "search": Search(embed=embed)}
        self.recipe = Recipe(budget=8_000, recent=2, mask=True, retention=retention, **memory)
        self.subject = self.mark()
        self.session()

    def mark(self, *, working=False):
        marker = "".join(self.random.choices("bcdfghjkmnpqrtvwxz", k=11)) + "q"
        self.markers.add(marker)
        if working:
            self.working.add(marker)
        return marker

    def work(self):
        return self.mark(working=True)

    def plant(self, writes=None):
        """Each kind of write once, in some order."""
        for write in self.random.sample(WRITES, writes or len(WRITES)):
            write(self)
            self.ask()
        return self

    def ask(self, format=None, **options):
        request = ask(self.chat, format or self.random.choice(FORMATS), **options)
        self.requests.append((self.chat, request))
        return request

    def say(self, more=""):
        return self.chat.user(f"It is {self.mark()}. {more}", key=self.mark())

    def session(self):
        self.chat = self.store.session(self.mark(), self.recipe, subject=self.subject)
        self.chats.append(self.chat)
        self.chat.instruct(f"Be {self.mark()}.")
        self.case = self.chat.state(Case, scope="subject", update=True)
        self.say()

    def fork(self):
        self.chat = self.store.session(self.chat.fork(self.mark()).id, self.recipe)
        self.chats.append(self.chat)
        self.case = self.chat.state(Case)

    def replies(self):
        self.say()
        self.chat.record(self.ask("openai-chat"), completion(self.mark()), withheld=self.mark())
        self.chat.fail(self.ask(), ValueError(self.mark()))
        chunks = [{"choices": [{"delta": {"content": self.mark()}}]}]
        list(self.chat.stream(self.ask("openai-chat"), chunks))

    def blob(self):
        self.say(f"{'long ' * 900} {self.mark()}")
        self.chat.assistant("shared " * 700)  # One blob for all subjects.

    def tools(self):
        first, second = (f"call{self.random.getrandbits(40)}" for _ in range(2))
        self.chat.add([calling(first, second, query=self.mark())])
        self.chat.tool_result(first, {"found": self.mark(), "more": words(200)})
        self.chat.tool_denied(second, why=self.mark())

    def recall(self):
        said = self.say()
        id = f"call{self.random.getrandbits(40)}"
        self.chat.add([calling(id, name="memory_recall", handle=f"#{said.seq}")])
        self.chat.run_tool(self.chat.pending_calls()[0])

    def entries(self):
        said, name = self.say(), self.work()
        quote = MARKER.search(said.text)[0]
        self.chat.work.constrain(name, quote, source=said, quote=quote, why=self.work())
        self.ask()
        self.chat.work.constrain(name, self.work())
        self.chat.work.decide("choice", self.work(), why=self.work())
        self.ask()
        self.chat.work.remove("choice", why=self.work())

    def thread(self):
        thread = self.chat.thread(self.work())
        self.chat.assistant(self.mark())
        self.ask()
        if self.random.random() < 0.5:
            thread.conclude(self.work())
        else:
            thread.abandon(lesson=self.work())

    def plan(self):
        revision = self.chat.plan.propose([self.work(), self.work()])
        self.ask()
        self.chat.plan.approve(revision, by=self.work())
        self.chat.plan.complete(1)
        self.chat.handoff("clerk", f"Act as {self.mark()}.")

    def state(self):
        self.case.set({"note": self.work()}, why=self.work())
        self.ask(move=Move(self.work(), self.work(), why=self.work()))

    def retrieved(self):
        self.say()
        self.chat.retrieved(self.work(), cite=self.work())

    def memory(self):
        self.chat.user(f"I live in {self.mark().title()}. {words(60)}")
        for _ in range(2):
            self.chat.assistant("Go on.")
            self.say(words(30))
        self.chat.maintain(keeper, format="openai-chat")

    def search(self):
        said = self.say()
        for _ in range(3):
            self.chat.assistant("Go on.")
            self.say()
        self.chat.rebuild(why=self.mark())
        self.chat.user("What is it?")
        assert self.chat.search(said.text)

    def vault(self):
        # The marker is on disk only as ciphertext, which the test looks for separately.
        self.say(f"Write to {self.random.getrandbits(40)}@mail.org")

    def amendments(self):
        said = self.say()
        self.ask()
        self.chat.correct(
            said, f"{self.mark()} {self.random.getrandbits(40)}@x.org", why=self.mark()
        )
        self.ask()
        self.chat.exclude(self.say(), why=self.mark())
        self.chat.flag(self.say(), why=self.mark())
        self.chat.rewind(before=self.say(), why=self.mark())


WRITES = [
    *(Planter.session, Planter.fork, Planter.replies, Planter.blob, Planter.tools, Planter.recall),
    *(Planter.entries, Planter.thread, Planter.plan, Planter.state, Planter.retrieved),
    *(Planter.memory, Planter.search, Planter.vault, Planter.amendments),
]
