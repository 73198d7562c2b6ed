"""Writes a small store with every kind of event, and what its requests must replay to.

    PYTHONPATH=tests python tests/compatibility/write_store.py

Run it when the stored format gains something, and before a release. It writes a pair of files,
named for the release and the format's version. Once released, they are never written again.
"""

import gzip
import hashlib
import json
import tempfile
from importlib.metadata import version
from itertools import count
from pathlib import Path

from pydantic import BaseModel

import turnstate
from compatibility.second_format import SCENES, import_log
from support.keeper import Keeper
from support.lists import call, talk
from support.talk import FORMATS, calling, completion, thinking_reply, tool_steps, words
from turnstate import Recipe
from turnstate._stores.sqlite.schema import MIGRATIONS

KEY = "the key of this fixture's vault"
START = 1_798_000_000


class Case(BaseModel):
    order: str = ""


def converse(store):
    memory = {"summary": turnstate.Summary(every=300), "facts": True, "search": True}
    chat = store.session("main", Recipe(budget=2500, mask=True, **memory), subject="p")
    chat.instruct("Be brief.", version="1")
    said = chat.user("I live in Durban. Write to ada@mail.org, in blue.", key="first")
    chat.work.constrain("colour", "blue", source=said)
    chat.state(Case, scope="subject").set({"order": "A-1"})
    chat.plan.approve(chat.plan.propose(["Look", "Answer"]), by="p")
    chat.plan.complete(1)
    chat.handoff("clerk", "You look things up.")
    thought = thinking_reply("hmm", {"type": "text", "text": "Yes \0 \ud83d"})
    chat.record(chat.request("anthropic", model="m", move="greet"), thought)
    chat.add([{"role": "system", "content": "It is Monday."}, calling("big")])
    chat.tool_result("big", words(1200))
    thread = chat.thread("detour")
    tool_steps(chat, 6, size=150)
    thread.conclude("Nothing there")
    chat.work.constrain("colour", "red")
    chat.work.todo("call", "Call back")
    chat.work.done("call")
    for n in range(12):
        chat.user(f"Question {n} is this. {words(90)}")
        chat.retrieved("Returns are free.", cite="policy")
        chat.request(FORMATS[n % len(FORMATS)], model="m")
        chat.assistant(f"Answer {n}")
        chat.maintain(Keeper(), format="openai-chat", model="m")
    chat.correct(chat.user("Tpyo"), "Typo")
    chat.maintain(lambda request: completion(""), format="openai-chat", model="m")
    chat.exclude(chat.user("Noise"))
    chat.rewind(before=chat.user("Second thought"))
    chat.fail(chat.request("gemini", model="m"), TimeoutError("no answer"))
    chat.flag_miss("They live in Durban", source=said)
    chat.describe(title="Durban", metadata={"pinned": True})
    chat.fork("branch").user("Another way")


def follow(store):
    """A caller's own list, which is reworded, left for another and come back to."""
    chat = store.session("own-list")
    for messages in (
        talk("Context: none. Where is my table?"),
        talk("Where is my table?", "On its way.", "Thanks"),
        talk("Write a title"),
        talk("Where is my table?", "On its way.", "Thanks", "Welcome.", "Bye"),
    ):
        call(chat, "openai-chat", messages)
        if len(messages) == 1:
            chat.assistant("On its way.")


def write(path):
    import_log(path)
    seconds = count(START)
    with turnstate.open(path, vault_key=KEY, clock=lambda: next(seconds)) as store:
        brief = store.session("brief", Recipe(retention=turnstate.Retention(state=60)))
        brief.work.task("Soon gone")
        store.redact("brief", brief.user("A secret"))
        store.session("erased").user("Gone")
        store.erase(session="erased")
        converse(store)
        follow(store)
        for scene in SCENES:
            scene(store)
        store.expire()
        return holdings(store)


def holdings(store):
    """For each session: its events, and a fingerprint of the bytes of each request."""
    found = {}
    for session in store.sessions():
        chat = store.session(session.id)
        found[session.id] = [
            [
                event.kind,
                _mark(event.data),
                event.kind == "request" and _mark(chat.replay(event).body),
            ]
            for event in chat.events()
        ]
    return found


def _mark(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


if __name__ == "__main__":
    name = Path(__file__).with_name(f"store-{version('turnstate')}-format-{len(MIGRATIONS)}")
    with tempfile.TemporaryDirectory() as folder:
        held = write(Path(folder) / "store.db")
        data = (Path(folder) / "store.db").read_bytes()
    Path(f"{name}.sqlite.gz").write_bytes(gzip.compress(data, mtime=0))
    Path(f"{name}.json").write_text(json.dumps(held) + "\n")
